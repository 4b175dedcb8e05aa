"""The controls of trial targets, which are laid over the brief and never rewrite it."""

from collections.abc import Mapping

import streamlit as st

from pages.widgets.brief import state
from pages.widgets.common import fields
from pages.widgets.generate import sliders
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.fields import Field, Metric
from rdd_core.workflow.requests import Trial

_CONDITIONS_SHOWN = 2


def edit(domain: Domain) -> float:
    """Set the tab's trial from its controls, and return the guidance scale."""
    request, key = state.current().request, state.key("trial")
    brief, before = request.brief, request.trial or Trial()
    held = before.all_targets(brief)
    metrics = {name: domain.metrics.get(name, Metric(name)) for name in brief.targets | held}
    offered = {name: Field(metric.label, metric.unit) for name, metric in metrics.items()}
    offered |= domain.rules.target_fields
    names = st.multiselect(
        "Aim at",
        list(offered),
        list(held),
        format_func=lambda name: offered[name].label,
        key=key,
        placeholder="No target",
        help="Any of these can be given a value to hit. A design must be within a small tolerance "
        "of each to meet the brief.",
    )
    values = {
        name: fields.slider(offered[name], f"{key}:{name}", held.get(name), brief.targets.get(name))
        for name in names
    }
    added = [domain.metrics.get(name) for name in names if name not in brief.targets]
    at_point = any(metric and metric.per_point for metric in added)
    trial = Trial(
        targets={name: value for name, value in values.items() if value != brief.targets.get(name)},
        dropped=tuple(name for name in brief.targets if name not in values),
        point=_point(domain, brief, before.point, key) if at_point else None,
        alone=bool(values) and not _combine(not before.alone, key),
    )
    state.amend(trial=None if trial == Trial() else trial)
    return _guidance_scale() if values else 1.0


def _point(
    domain: Domain, brief: Brief, before: Mapping[str, float] | None, key: str
) -> dict[str, float]:
    st.caption("At this operating point, in place of the brief's:")
    given = before or (brief.points[0].conditions if brief.points else {})
    free = [name for name in domain.rules.point_fields if name not in domain.rules.target_fields]
    point = {name: given[name] for name in free if name in given}
    for name in free[:_CONDITIONS_SHOWN]:
        field = domain.rules.point_fields[name]
        usual = min(max(0.0, field.low), field.high) if field.default is None else field.default
        value = fields.number(field, f"{key}:at:{name}", given.get(name, usual))
        point[name] = usual if value is None else value
    return point


def _combine(before: bool, key: str) -> bool:
    return st.toggle(
        "Combine with the objective",
        before,
        key=f"{key}:combine",
        help="On: the best designs that hit the targets. Off: any designs that hit them, with the "
        "brief's objective and its own limits set aside.",
    )


def _guidance_scale() -> float:
    return st.slider(
        "Guidance scale",
        0.0,
        5.0,
        1.0,
        0.1,
        format="%.1f",
        key="guidance_scale",
        **sliders.LINKED,
        help="How hard the model is pushed towards the targets (classifier-free guidance). "
        "0 ignores them, 1 is as it was trained, and more exaggerates them.",
    )

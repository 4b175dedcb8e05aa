"""Changes to a brief made beside the sliders: targets, and a design to start from."""

import streamlit as st

from pages.widgets.asking import picker
from pages.widgets.generating import sliders
from pages.widgets.shell import fields, memo
from pages.widgets.shell.text import escaped
from rdd_core.briefs.editing import with_targets
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.fields import Field, Metric
from rdd_core.reports.words import with_unit
from rdd_core.workflow import briefs

_CONDITIONS_SHOWN = 2


def start_key(domain: Domain) -> str:
    return f"start:{domain.name}"


def targets(domain: Domain, brief: Brief) -> tuple[Brief, float]:
    """The brief with the user's targets, and the guidance scale."""
    own = {name: domain.metrics.get(name, Metric(name)) for name in brief.targets}
    offered = {name: Field(metric.label, metric.unit) for name, metric in own.items()}
    offered, key = offered | dict(domain.rules.target_fields), f"target:{memo.token(brief)}"
    names = st.multiselect(
        "Aim at",
        list(offered),
        list(own),
        format_func=lambda name: offered[name].label,
        key=key,
        persist_state="session",
        placeholder="No target",
        help="Any of these can be given a value to hit. A design must be within a small tolerance "
        "of each to meet the brief.",
    )
    values = {n: fields.slider(offered[n], f"{key}:{n}", brief.targets.get(n)) for n in names}
    if not values:
        return with_targets(brief, values), 1.0
    added = [name for name in names if name not in brief.targets]
    at_point = any(name in domain.metrics and domain.metrics[name].per_point for name in added)
    point = _point(domain, brief, key) if at_point else None
    combine = st.toggle(
        "Combine with the objective",
        True,
        key=f"{key}:combine",
        persist_state="session",
        help="On: the best designs that hit the targets. Off: any designs that hit them, with the "
        "brief's objective and its own limits set aside.",
    )
    scale = st.slider(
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
    return with_targets(brief, values, point, alone=not combine), scale


def _point(domain: Domain, brief: Brief, key: str) -> dict[str, float]:
    st.caption("At this operating point, in place of the brief's:")
    given = brief.points[0].conditions if brief.points else {}
    free = [name for name in domain.rules.point_fields if name not in domain.rules.target_fields]
    point = {name: given[name] for name in free if name in given}
    for name in free[:_CONDITIONS_SHOWN]:
        field = domain.rules.point_fields[name]
        usual = min(max(0.0, field.low), field.high) if field.default is None else field.default
        value = fields.number(field, f"{key}:at:{name}", given.get(name, usual))
        point[name] = usual if value is None else value
    return point


def start(domain: Domain, brief: Brief) -> Brief:
    """The brief of improving on the design that the user picks; unchanged if there is none."""
    key = start_key(domain)
    design = picker.one(domain, key)
    if design is None:
        held = brief.start and f"The brief starts from {brief.start.name}; Brief can undo that."
        st.caption(escaped(held or "Pick a design to get better ones that stay close to it."))
        return brief
    for note in design.notes[-4:]:
        st.caption(escaped(note))
    distance = st.select_slider(
        escaped(with_unit("How far results may stray", domain.distance.unit)),
        [domain.distinct * times for times in (0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16)],
        domain.distinct * 4,
        format_func="{:.3g}".format,
        key=f"{key}:distance",
        persist_state="session",
        help=escaped(f"{domain.distance.label}. Shapes over {domain.distinct:g} apart differ."),
    )
    hold = st.toggle(
        "Hold its size and duty",
        True,
        key=f"{key}:hold",
        persist_state="session",
        help="Keep what the design is for, so that the gain is like for like. The line under the "
        "page's title shows what is held. Targets that are set above still come first.",
    )
    lock = st.multiselect(
        "Lock parameters",
        domain.parameters,
        key=f"{key}:lock",
        persist_state="session",
        placeholder="None",
        help="These keep the starting design's values exactly.",
    )
    return memo.remembered(
        memo.token("started", brief, design, distance, hold, lock),
        lambda: briefs.started(brief, design, distance, hold=hold, lock=lock),
    )

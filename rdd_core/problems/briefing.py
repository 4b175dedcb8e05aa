"""Making a brief from what the user gave: a name or a file, and changes to it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from rdd_core import brief as briefs
from rdd_core import registry
from rdd_core.brief import Brief
from rdd_core.domain import Domain, Fidelity
from rdd_core.errors import InputError, unknown
from rdd_core.formats.files import gather
from rdd_core.formats.tabular import SUFFIXES
from rdd_core.problems.problem import Problem
from rdd_core.views import Designs

BriefLike = Brief | str | Path
"""A brief, a preset's name, a TOML file, or a domain's name for its defaults."""

_REQUIREMENT = re.compile(r"(.+?)\s*(<=|>=|≤|≥)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


def as_brief(brief: BriefLike) -> Brief:
    if isinstance(brief, Brief):
        return brief
    if Path(brief).suffix.lower() in SUFFIXES:
        raise InputError(f"{brief} is a table, not a brief: make one of it with `from_data`.")
    if registry.is_own(str(brief)) and not Path(brief).exists():
        from rdd_core.table import store

        return store.remembered().get(str(brief)) or Brief(domain=str(brief))
    return Brief(domain=str(brief)) if brief in registry.BUILT_IN else briefs.load(brief)


def is_name(brief: str) -> bool:
    """Whether it names a preset or a built-in domain."""
    return brief in (*briefs.presets(), *registry.BUILT_IN)


def as_problem(brief: BriefLike) -> Problem:
    brief = as_brief(brief)
    return Problem(registry.find(brief.domain), brief)


def amended(
    brief: BriefLike,
    *,
    minimize: Sequence[str] = (),
    maximize: Sequence[str] = (),
    require: Sequence[str] = (),
    targets: Mapping[str, float] | None = None,
    conditions: Mapping[str, float] | None = None,
    locked: Mapping[str, float | str] | None = None,
) -> Brief:
    """The brief with other objectives (two are traded), more limits such as "cm>=-0.1", and so on.

    `conditions` are settings of the brief, or entries to set at each of its operating points.
    """
    brief = as_brief(brief)
    domain, conditions = registry.find(brief.domain), conditions or {}
    for name in conditions:
        if name not in {**domain.setting_fields, **domain.point_fields}:
            raise unknown("condition", name, {**domain.setting_fields, **domain.point_fields})
    at_points = {name: v for name, v in conditions.items() if name in domain.point_fields}
    points = brief.points or (domain.default_brief().points if at_points else ())
    goals = [{"metric": metric, "goal": "minimize"} for metric in minimize]
    goals += [{"metric": metric, "goal": "maximize"} for metric in maximize]
    return brief.changed(
        objectives=goals or brief.objectives,
        pareto=len(goals) == 2 if goals else brief.pareto,
        limits=[*brief.limits, *map(_limit, require)],
        targets=brief.targets | dict(targets or {}),
        locked=brief.locked | dict(locked or {}),
        settings=brief.settings | {k: v for k, v in conditions.items() if k not in at_points},
        points=[point.model_dump() | at_points for point in points],
    )


def started(
    brief: BriefLike,
    design: Designs | str | Path,
    distance: float | None = None,
    *,
    hold: bool = True,
    lock: Sequence[str] = (),
) -> Brief:
    """The brief of improving on a design: the first of a file, or a library design by name.

    Args:
        distance: how far results may stray; by default four times what makes designs distinct.
        hold: keep the design's size and duty, such as thickness and lift.
        lock: parameters to keep at the design's values.
    """
    brief = as_brief(brief)
    domain = registry.find(brief.domain)
    design = design if isinstance(design, Designs) else find_design(domain, design)
    parameters = dict(zip(domain.parameters, design.parameters[0].tolist(), strict=True))
    for name in lock:
        if name not in parameters:
            raise unknown("parameter", name, parameters)
    kept = parameters | {n: labels[round(parameters[n])] for n, labels in domain.choices().items()}
    own_limits, x = len(brief.limits), torch.tensor(design.parameters[:1], dtype=torch.float32)
    brief = domain.complete(brief).changed(
        start={
            "name": design.names[0],
            "distance": 4 * domain.distinct if distance is None else distance,
            "parameters": parameters,
        },
        locked=brief.locked | {name: kept[name] for name in lock},
    )
    problem = Problem(domain, domain.holding(brief, x) if hold else brief)
    return problem.brief.changed(limits=_eased(problem, x, own_limits))


def find_design(domain: Domain, name: str | Path) -> Designs:
    """The designs in a file, or the one of this name in the domain's library."""
    views = domain.views()
    if Path(name).exists() or not (library := views.library()):
        return views.read(gather([name])[0])
    wanted = str(name) if name in library else re.sub(r"[\s-]", "", str(name)).lower()
    if wanted not in library:
        raise unknown("file or library design", str(name), library)
    return views.read(library[wanted]())


def _eased(problem: Problem, x: torch.Tensor, own_limits: int) -> list[briefs.Limit]:
    """The limits, with those that came by default widened to take in the starting design."""
    limits = list(problem.brief.limits)
    for index, limit in enumerate(limits[own_limits:], own_limits):
        if limit.metric in problem.domain.guards:
            continue
        value = problem.measure(x, Fidelity.FINAL, [limit.metric])[limit.metric].item()
        low = limit.min if limit.min is None else min(limit.min, value)
        high = limit.max if limit.max is None else max(limit.max, value)
        limits[index] = briefs.Limit(metric=limit.metric, min=low, max=high)
    return limits


def _limit(requirement: str) -> dict[str, str | float]:
    match = _REQUIREMENT.fullmatch(requirement.strip())
    if not match:
        raise InputError(f'Cannot read the limit {requirement!r}: write "NAME<=1.5" or "NAME>=0".')
    return {"metric": match[1], "max" if match[2] in ("<=", "≤") else "min": float(match[3])}

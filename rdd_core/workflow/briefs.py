"""Making a brief from what the user gave: a name or a file, and changes to it."""

import contextlib
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rdd_core import registry
from rdd_core.briefs import editing
from rdd_core.briefs.loading import load_brief, preset_names
from rdd_core.briefs.schema import Brief, Start
from rdd_core.domain import Domain, complete_brief
from rdd_core.errors import InputError, unknown
from rdd_core.formats.files import gather
from rdd_core.formats.tabular import SUFFIXES, column_key
from rdd_core.problems.checking import check_problem
from rdd_core.problems.problem import Problem, bind
from rdd_core.problems.starting import start_from
from rdd_core.views import Designs
from rdd_core.workflow.options import BriefLike


def as_brief(brief: BriefLike) -> Brief:
    if isinstance(brief, Brief):
        return brief
    if Path(brief).suffix.lower() in SUFFIXES:
        raise InputError(f"{brief} is a table, not a brief: make one of it with `from_data`.")
    if registry.is_own(str(brief)) and not Path(brief).exists():
        from rdd_core.own_data import store

        return store.remembered().get(str(brief)) or Brief(domain=str(brief))
    return Brief(domain=str(brief)) if brief in registry.BUILT_IN else load_brief(brief)


def is_name(brief: str) -> bool:
    """Whether it names a preset or a built-in domain."""
    return brief in (*preset_names(), *registry.BUILT_IN)


def as_problem(brief: BriefLike) -> Problem:
    """The problem for new work. A brief that no design could meet raises InputError."""
    brief = as_brief(brief)
    problem = bind(brief)
    check_problem(problem, brief)
    return problem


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
    rules = domain.rules
    for name in conditions:
        if name not in {**rules.setting_fields, **rules.point_fields}:
            raise unknown("condition", name, {**rules.setting_fields, **rules.point_fields})
    at_points = {name: v for name, v in conditions.items() if name in rules.point_fields}
    if at_points and not brief.points:
        brief = brief.changed(points=domain.default_brief().points)
    brief = editing.with_point_conditions(brief, at_points, rules.alternatives)
    brief = editing.with_requirements(editing.with_objectives(brief, minimize, maximize), require)
    targets = dict(targets or {})
    replaced = {name for group in rules.alternatives if targets.keys() & group for name in group}
    return brief.changed(
        targets={k: v for k, v in brief.targets.items() if k not in replaced} | targets,
        locked=brief.locked | {k: _locked(domain, k, v) for k, v in (locked or {}).items()},
        settings=brief.settings | {k: v for k, v in conditions.items() if k not in at_points},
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

    It takes the place of any earlier start. A design of another size than the brief asks for is
    scaled to that size, and `start.note` says so.

    Args:
        distance: how far results may stray; by default the domain's usual distance.
        hold: keep what the brief leaves open of the design's size and duty, such as its thickness.
        lock: parameters to keep at the design's values.
    """
    brief = as_brief(brief)
    domain = registry.find(brief.domain)
    design = design if isinstance(design, Designs) else find_design(domain, design, brief)
    start = Start(
        name=design.names[0],
        distance=_checked_distance(domain, design, distance),
        parameters=dict(zip(domain.parameters, design.parameters[0].tolist(), strict=True)),
    )
    domain.rules.check(complete_brief(domain, editing.without_start(brief).changed(start=start)))
    return start_from(domain, brief, start, hold, lock)


def find_design(domain: Domain, name: str | Path, brief: Brief | None = None) -> Designs:
    """The designs in a file, as any brief says to read it, or one of the domain's library."""
    views = domain.views()
    if Path(name).exists() or not (library := views.library()):
        upload = gather([name])[0]
        return views.read_for(upload, brief) if brief else views.read(upload)
    wanted = str(name) if name in library else re.sub(r"[\s-]", "", str(name)).lower()
    if wanted not in library:
        raise unknown("file or library design", str(name), library)
    return views.read(library[wanted]())


def _locked(domain: Domain, name: str, value: float | str) -> float | str:
    """Text stays text for a category, in which 1.10 is not 1.1. Elsewhere it is a number."""
    if isinstance(value, bool):
        return str(value)
    if column_key(name) not in map(column_key, domain.own_data.choices):
        with contextlib.suppress(ValueError):
            return float(value)
    return value


def _checked_distance(domain: Domain, design: Designs, distance: float | None) -> float:
    if distance is not None and not 0 < distance < math.inf:
        raise InputError(f"The distance from the start must be over 0, not {distance:g}.")
    return domain.usual_distance(design.parameters[0]) if distance is None else distance

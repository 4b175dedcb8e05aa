"""From a user's files and their choice of columns to a brief that every verb takes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rdd_core import registry
from rdd_core.briefs import editing
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError, notify
from rdd_core.formats.files import Upload, gather, unpack
from rdd_core.formats.tabular import Kinds, Table, column_key, from_frame, read_table
from rdd_core.own_data import doubts, importing, shapes, store
from rdd_core.own_data.domain import in_own_terms, measured_domain
from rdd_core.own_data.results import corrected, with_results
from rdd_core.own_data.roles import Roles
from rdd_core.own_data.store import TABLE, Data
from rdd_core.problems.problem import bind
from rdd_core.workflow import briefs
from rdd_core.workflow.options import BriefLike

File = str | Path | Upload | Sequence[Upload]
type Source = File | pd.DataFrame


def from_data(
    source: Source,
    *,
    domain: str = TABLE,
    values: File | None = None,
    minimize: Sequence[str] | str = (),
    maximize: Sequence[str] | str = (),
    outputs: Sequence[str] = (),
    design: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categories: Sequence[str] = (),
    ranges: Mapping[str, tuple[float, float]] | None = None,
    group: str | None = None,
    unmeasured: bool = False,
    keep: Sequence[str] = (),
    ties: bool = True,
    **changes: Any,
) -> Brief:
    """Store the data, and return the brief on it. See docs/own-data.md.

    Args:
        source: a table; or, with `domain` "airfoil" or "hull", a file, folder or zip of those.
        values: a table of what was measured on the airfoils or hulls.
        outputs: measured columns besides the objectives. The rest are as in `roles.Roles`.
        ties: whether designs keep the ties that are found between a table's columns.
        changes: `require`, `locked`, `targets` and `conditions`, as in `briefs.amended`.
    """
    minimize, maximize = (
        [goal] if isinstance(goal, str) else goal for goal in (minimize, maximize)
    )
    goals = [*minimize, *maximize]
    limits = editing.with_requirements(Brief(domain=domain), changes.get("require", ())).limits
    limited = [*(limit.metric for limit in limits), *(changes.get("targets") or ())]
    roles = Roles(
        *([*goals, *outputs], design, ignore, categories, ranges or {}, group, unmeasured, keep),
        limited=limited,
        fixed=list(changes.get("locked") or ()),
    )
    if domain == TABLE:
        if not goals and not (outputs and changes.get("targets")):
            raise InputError("Name the table's objective: --minimize COLUMN or --maximize COLUMN.")
        if values:
            raise InputError("--values goes with --domain; a table holds its own values.")
        data = importing.from_table(*_table(source, roles.kinds), roles)
    else:
        if isinstance(source, pd.DataFrame):
            raise InputError(f"Give {domain} designs as a file, a folder or a zip.")
        title = _title(source)
        found = shapes.read(
            domain, title, _uploads(source), _uploads(values)[0] if values else None
        )
        data = shapes.as_data(domain, title, found, _measured(roles, domain, found.values, outputs))
    data = store.keep(data)
    brief = Brief(domain=data.name, name=data.card.title)
    brief = briefs.amended(brief, minimize=minimize, maximize=maximize, **changes)
    brief = in_own_terms(brief, data)
    if not ties and data.card.ties:
        whole, tied = bind(brief).brief, measured_domain(brief).own_data.ties
        brief = whole.changed(limits=[limit for limit in whole.limits if limit not in tied])
    return _remember(brief)


def preview(
    kind: str,
    uploads: Sequence[Upload],
    values: Upload | None = None,
    categories: Sequence[str] = (),
) -> Table:
    """The columns to choose among: a table's own, or the values that come with shapes."""
    if kind == TABLE:
        return _table(uploads, Roles(categories=categories).kinds)[1]
    found = shapes.read(kind, _title(uploads), _uploads(uploads), values)
    dropped = importing.dropped_note(len(found.dropped), found.dropped)
    return Table(found.values, (*found.notes, *dropped))


def findings(
    source: Source, outputs: Sequence[str], design: Sequence[str], categories: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The notes on a table with these columns, and its ties in words. Nothing is stored."""
    roles = Roles(outputs, design, categories=categories)
    card = importing.from_table(*_table(source, roles.kinds), roles).card
    return list(card.notes), [tie.describe() for tie in card.ties]


def add_results(brief: BriefLike, results: Source, keep: Sequence[str] = ()) -> Brief:
    """The same brief on its data and these results: candidates with their outputs filled in.

    A `Notice` names any value that is left out as doubtful.

    Args:
        keep: outputs whose values are all true, however odd they look.
    """
    brief = briefs.as_brief(brief)
    before = measured_domain(brief).own_data.data
    data = with_results(before, *_table(results, before.card.kinds), keep)
    for note in filter(doubts.is_warning, data.card.notes[len(before.card.notes) :]):
        notify(note)
    return _moved(brief, data, f"{len(data.rows):,} rows")


def correct_results(
    brief: BriefLike,
    values: Mapping[int, Mapping[str, float | None]] | None = None,
    remove: Sequence[int] = (),
) -> Brief:
    """The same brief on its data with some results put right. Rows are counted from 1.

    Args:
        values: by row, the true value of some outputs; None clears one.
        remove: the rows to take out.
    """
    brief = briefs.as_brief(brief)
    data = corrected(measured_domain(brief).own_data.data, values or {}, remove)
    return _moved(brief, data, f"{len(data.rows):,} rows, corrected")


def _moved(brief: Brief, data: Data, version: str) -> Brief:
    """Store a new version of the data, beside the old one, and give it the brief."""
    data = store.keep(data)
    return _remember(brief.changed(domain=data.name, name=f"{data.card.title}, {version}"))


def _remember(brief: Brief) -> Brief:
    briefs.as_problem(brief)
    return store.remember(brief)


def _measured(roles: Roles, domain: str, values: pd.DataFrame, asked: Sequence[str]) -> Roles:
    """An objective that the user has no values of is left to the domain's physics, if it has it."""
    present, physics = set(map(column_key, values)), registry.find(domain).metrics
    own = [
        name
        for name in roles.outputs
        if roles.unmeasured
        or name in asked
        or column_key(name) in present
        or split_place(name).name not in physics
    ]
    return replace(roles, outputs=own)


def _title(source: File) -> str:
    if isinstance(source, str | Path):
        return Path(source).absolute().name
    first, *others = [source] if isinstance(source, Upload) else source
    return f"{first.name} and {len(others)} more" if others else first.name


def _uploads(source: File) -> list[Upload]:
    if isinstance(source, str | Path):
        return gather([source])
    given = [source] if isinstance(source, Upload) else source
    return [file for upload in given for file in unpack(upload)]


def _table(source: Source, kinds: Kinds) -> tuple[str, Table]:
    if isinstance(source, pd.DataFrame):
        return "the table", from_frame(source, kinds)
    first, *others = _uploads(source)
    if others:
        raise InputError(
            f"{_title(source)} holds several files: give one table, or say what they are with "
            f"--domain {' or '.join(registry.BUILT_IN)}."
        )
    return first.name, read_table(first, kinds)

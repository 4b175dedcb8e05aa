"""From a user's files and their choice of columns to a brief that every verb takes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rdd_core import registry
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload, gather, unpack
from rdd_core.formats.tabular import Table, column_key, from_frame, read_table
from rdd_core.own_data import importing, shapes, store
from rdd_core.own_data.domain import in_own_terms, measured_domain
from rdd_core.own_data.importing import Roles
from rdd_core.own_data.store import TABLE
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
    **changes: Any,
) -> Brief:
    """Store the data, and return the brief on it. See docs/own-data.md.

    Args:
        source: a table; or, with `domain` "airfoil" or "hull", a file, folder or zip of those.
        values: a table of what was measured on the airfoils or hulls.
        outputs: measured columns besides the objectives. The rest are as in `importing.Roles`.
        changes: `require`, `locked`, `targets` and `conditions`, as in `briefs.amended`.
    """
    minimize, maximize = (
        [goal] if isinstance(goal, str) else goal for goal in (minimize, maximize)
    )
    goals = [*minimize, *maximize]
    roles = Roles([*goals, *outputs], design, ignore, categories, ranges or {}, group, unmeasured)
    if domain == TABLE:
        if not goals and not (outputs and changes.get("targets")):
            raise InputError("Name the table's objective: --minimize COLUMN or --maximize COLUMN.")
        if values:
            raise InputError("--values goes with --domain; a table holds its own values.")
        data = importing.from_table(*_table(source), roles)
    else:
        if isinstance(source, pd.DataFrame):
            raise InputError(f"Give {domain} designs as a file, a folder or a zip.")
        title = _title(source)
        found = shapes.read(
            domain, title, _uploads(source), _uploads(values)[0] if values else None
        )
        data = shapes.as_data(domain, title, found, _measured(roles, domain, found.values, outputs))
    store.keep(data)
    brief = Brief(domain=data.name, name=data.card.title)
    brief = briefs.amended(brief, minimize=minimize, maximize=maximize, **changes)
    return _remember(in_own_terms(brief, data))


def preview(kind: str, uploads: Sequence[Upload], values: Upload | None = None) -> Table:
    """The columns to choose among: a table's own, or the values that come with shapes."""
    if kind == TABLE:
        return _table(uploads)[1]
    found = shapes.read(kind, _title(uploads), _uploads(uploads), values)
    dropped = importing.dropped_note(len(found.dropped), found.dropped)
    return Table(found.values, (*found.notes, *dropped))


def add_results(brief: BriefLike, results: Source) -> Brief:
    """The same brief on its data and these results: candidates with their outputs filled in."""
    brief = briefs.as_brief(brief)
    data = importing.with_results(measured_domain(brief).own_data.data, *_table(results))
    store.keep(data)
    return _remember(
        brief.changed(domain=data.name, name=f"{data.card.title}, {len(data.rows):,} rows")
    )


def _remember(brief: Brief) -> Brief:
    briefs.as_problem(brief)
    store.remember(brief)
    return brief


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


def _table(source: Source) -> tuple[str, Table]:
    if isinstance(source, pd.DataFrame):
        return "the table", from_frame(source)
    first, *others = _uploads(source)
    if others:
        raise InputError(
            f"{_title(source)} holds several files: give one table, or say what they are with "
            f"--domain {' or '.join(registry.BUILT_IN)}."
        )
    return first.name, read_table(first)

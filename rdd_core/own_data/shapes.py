"""From a user's airfoils or hulls, and any values measured on them, to `Data`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import torch

from rdd_core import registry
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Objective
from rdd_core.domain import complete_brief
from rdd_core.errors import InputError, unknown
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import SUFFIXES, column_key, find_column, read_table
from rdd_core.own_data import importing
from rdd_core.own_data.columns import Column, spelled
from rdd_core.own_data.groups import shared_shapes
from rdd_core.own_data.roles import Roles
from rdd_core.own_data.store import TABLE, Card, Data
from rdd_core.views import Examples


def read(
    kind: str, title: str, uploads: Sequence[Upload], values: Upload | None = None
) -> Examples:
    """Read all the usable designs in the files. One named "values" is the table of values."""
    if kind not in registry.BUILT_IN:
        raise unknown("kind of design", kind, [TABLE, *registry.BUILT_IN])
    parts, dropped = [], []
    for upload in uploads:
        if PurePath(upload.name).stem.lower() == "values" and upload.suffix in SUFFIXES:
            values = values or upload
            continue
        try:
            parts.append(registry.find(kind).views().read_examples(upload))
            dropped += parts[-1].dropped
        except InputError as error:
            dropped.append(str(error).rstrip("."))
    names = [name for part in parts for name in part.names]
    if len(names) < importing.MIN_ROWS:
        raise importing.too_few(title, len(names), importing.dropped_note(len(dropped), dropped))
    frame = pd.concat([part.values for part in parts])
    notes = [note for part in parts for note in part.notes]
    if values:
        frame, matched = _matched(names, frame.index if len(parts) == 1 else None, values)
        notes += matched
    return Examples(
        np.vstack([part.designs for part in parts]), frame, names, dropped, tuple(notes)
    )


def as_data(
    kind: str, title: str, shapes: Examples, roles: Roles, conditions: Brief | None = None
) -> Data:
    """`conditions` are those of the values, if known; by default the domain's usual ones."""
    domain, x = registry.find(kind), shapes.designs
    if roles.design or roles.ignore or roles.categories or roles.ranges:
        raise InputError(f"The design columns of {domain.title.lower()} cannot be chosen.")
    columns = tuple(
        Column(name, "choice", 0, len(labels) - 1, labels)
        if (labels := domain.own_data.choices.get(name))
        else Column(name, "number", float(cells.min()), float(cells.max()))
        for name, cells in zip(domain.parameters, x.T, strict=True)
    )
    some = x[:: max(len(x) // 256, 1)]
    conformed = domain.conform(torch.tensor(some).float(), domain.default_brief()).numpy()
    reset = (
        (np.ptp(conformed, axis=0) == 0) & (conformed[0] != 0) & ~np.isclose(some, conformed).all(0)
    )
    held = {domain.parameters[i]: float(np.median(x[:, i])) for i in np.flatnonzero(reset)}
    notes = (*shapes.notes, *importing.dropped_note(len(shapes.dropped), shapes.dropped))
    values = importing.output_values(shapes.values, roles)
    groups = shared_shapes(x)[0]
    if roles.group:
        labels = shapes.values[find_column(shapes.values, roles.group)]
        groups = pd.factorize(labels, use_na_sentinel=False)[0]
    card, taken = (
        Card(kind, title, columns, (), {}, held, notes),
        [*domain.metrics, *domain.parameters],
    )
    taken += (alike := [name for name in values if split_place(name).name in domain.metrics])
    if len(values.columns):
        hints = complete_brief(domain, conditions or Brief(domain=kind))
        goals = [Objective(metric=name, goal="minimize") for name in alike[:8]]
        hints = hints.changed(
            objectives=goals or domain.default_brief().objectives, pareto=False, limits=(), name=""
        )
        card = replace(card, hints=hints.content())
    return importing.assemble(card, x, values, groups, roles, taken)


def _name_key(name: str) -> str:
    """A file's name in any case. A spreadsheet drops the zeros of a name such as 0012."""
    return column_key(name).lstrip("0") or "0" if name.isdecimal() else column_key(name)


def _matched(
    names: list[tuple[str, ...]], rows: pd.Index | None, upload: Upload
) -> tuple[pd.DataFrame, list[str]]:
    """A row of values for each design: by the column that names most of them, or else in order."""
    table = read_table(upload)
    frame, best, most = table.frame, np.empty(0, int), 0
    for name in frame:
        keys = pd.Index([_name_key(spelled(cell)) for cell in frame[name]])
        places = {key: place for place, key in enumerate(keys)}
        found = np.array([max(places.get(_name_key(n), -1) for n in each) for each in names])
        if (found >= 0).sum() > most:
            best, most, twice = found, int((found >= 0).sum()), keys[keys.duplicated()]
    if not most:
        if rows is None or len(frame) != len(names):
            raise InputError(
                f"{upload.name} needs a column with each design's file name; or, for a table of "
                f"designs, one row for each of its {len(names):,} usable ones."
            )
        return frame, [*table.notes, f"The rows of {upload.name} were matched in order."]
    if len(twice):
        raise InputError(f"{upload.name} names {twice[0]!r} twice; give each design one row.")
    values = frame.reindex(np.where(best >= 0, frame.index[best], 0))
    return values, [*table.notes, f"{upload.name} has values for {most:,} of the designs."]

"""What each column of a table is for: what the user says, and for the rest a guess."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rdd_core.briefs.formulas import parse_formula
from rdd_core.errors import InputError
from rdd_core.formats.cells import PLACEHOLDERS, Kind, numbers
from rdd_core.formats.tabular import Kinds, find_column
from rdd_core.own_data import columns as kinds
from rdd_core.own_data.columns import MAX_CHOICES, Column

EXTRAPOLATION, SAFETY, ODD_MIX = "extrapolation", "safety_margin", "odd_proportions"
UNCERTAINTY, PREDICTED, READING = "_uncertainty", "_predicted", "_reading"

_COUNTER = re.compile(
    r"(.*[\W_])?(#|i|id|idx|index|n[or]\.?|num|number|row|run|case|test|trial|sample|specimen|"
    r"exp|experiment|design|point|order|iter|iteration|mix|column 1)",
    re.IGNORECASE,
)
_LONGEST_SWEEP = 32  # rows; a column that counts further numbers them, whatever its name


@dataclass(frozen=True)
class Roles:
    """What the columns are for, by name in any letter case. It overrules every guess.

    Attributes:
        design: by default all the others, but for labels and row numbers.
        categories: columns that hold codes rather than amounts or names.
        ranges: where a design column may go, if not just where it has been.
        group: rows that share this column's value are held out together.
        unmeasured: a simulator will give the outputs, so the data need not hold them.
        keep: columns whose values are all true, however odd they look.
        limited: the columns and formulas that have a limit or a target, and so are amounts.
        fixed: the columns that are held at one value.
    """

    outputs: Sequence[str] = ()
    design: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categories: Sequence[str] = ()
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    group: str | None = None
    unmeasured: bool = False
    keep: Sequence[str] = ()
    limited: Sequence[str] = ()
    fixed: Sequence[str] = ()

    @property
    def kinds(self) -> Kinds:
        """How the file's columns are to be read."""
        amounts = dict.fromkeys([*self.outputs, *self.ranges], Kind.AMOUNTS)
        return amounts | dict.fromkeys(self.categories, Kind.CODES)


def unfit_reason(cells: pd.Series) -> str:
    """Why a column is no design variable unless the user says so; empty if it is one."""
    filled = cells.dropna()
    if len(filled) < len(cells) / 2:
        return "it is mostly empty"
    if cells.dtype.kind in "mM":
        return "it holds dates or times"
    if kinds.is_choice(cells):
        labels = filled[~filled.isin(PLACEHOLDERS)]
        if len(labels) < len(cells) / 2 and labels.nunique() > len(labels) / 3:
            return "it is mostly empty"
        if filled.nunique() > max(len(filled) / 2, 2):
            return "it holds names rather than categories"
        return f"it has over {MAX_CHOICES} categories" if filled.nunique() > MAX_CHOICES else ""
    counts = cells.dtype.kind == "i" and cells.iloc[0] in (0, 1) and (np.diff(cells) == 1).all()
    is_counter = len(cells) > _LONGEST_SWEEP or _COUNTER.fullmatch(str(cells.name))
    return "it numbers the rows" if counts and is_counter else ""


def design_columns(
    frame: pd.DataFrame, outputs: list[str], roles: Roles
) -> tuple[list[str], list[str]]:
    """The design columns in the table's order, and notes on those that were left out by a guess."""
    chosen = {find_column(frame, name) for name in (*roles.design, *roles.categories)}
    if both := chosen.intersection(outputs):
        raise InputError(f"{both.pop()!r} cannot be both a design column and an output.")
    others = {*outputs, *(find_column(frame, name) for name in roles.ignore)}
    others |= {find_column(frame, roles.group)} if roles.group else set()
    chosen = {find_column(frame, name) for name in roles.design} | (chosen - others)
    if roles.design:
        return [name for name in frame if name in chosen], []
    chosen |= named_in([*roles.ranges, *roles.limited, *roles.fixed], frame) - others
    reasons = {name: unfit_reason(frame[name]) for name in frame if name not in chosen | others}
    if any(name + PREDICTED in frame for name in outputs):  # a sheet of proposals, filled in
        ours = [name + end for name in outputs for end in (PREDICTED, UNCERTAINTY)]
        reasons |= {n: "RDD wrote it" for n in [*ours, EXTRAPOLATION, "unmet"] if n in reasons}
    notes = [f"Left out column {name!r}: {why}." for name, why in reasons.items() if why]
    return [name for name in frame if name not in others and not reasons.get(name)], notes


def named_in(texts: Sequence[str], frame: pd.DataFrame) -> set[str]:
    """The columns that these names and formulas use. Faults in them are left to the brief."""
    found = set()
    for text in texts:
        try:
            found.add(find_column(frame, text))
        except InputError:
            with contextlib.suppress(InputError):
                found.update(parse_formula(text, list(frame)).names)
    return found


def guessed_columns(frame: pd.DataFrame, truth: tuple[str, str], roles: Roles) -> list[Column]:
    """Each column as a choice, or as a number whose range is still to be found."""
    coded = named_in(roles.categories, frame)
    amounts = named_in([*roles.ranges, *roles.limited], frame) - coded
    columns = []
    for name, cells in frame.items():
        is_amount = name in amounts and cells.dtype.kind != "b"
        is_amount = is_amount and np.isfinite(numbers(cells.to_frame())).mean() > 0.5
        if name in coded or (kinds.is_choice(cells) and not is_amount):
            columns.append(kinds.choice(name, cells, truth))
        else:
            columns.append(Column(name, "number", 0, 0))
        if len(columns[-1].labels) > MAX_CHOICES:
            raise InputError(
                f"Column {name!r} has {len(columns[-1].labels):,} categories; the limit is "
                f"{MAX_CHOICES}. Leave it out."
            )
    return columns

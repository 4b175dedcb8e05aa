"""Whole polars by XFOIL: which to run, and what to say of them."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from rdd_core.airfoil import figures, polar_files, suction, sweeps, xfoil
from rdd_core.airfoil.aerodynamics import flap_angles
from rdd_core.airfoil.neuralfoil import Flow
from rdd_core.airfoil.outline import flapped
from rdd_core.airfoil.points import FIELDS, SETTINGS, operating_points
from rdd_core.airfoil.polars import own_outlines
from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.runtime import parallel
from rdd_core.runtime.progress import OnProgress, Progress
from rdd_core.views import Designs, Panel, Polar, Polars

MOST_POLARS = 1000

_FLOW = tuple(each.name for each in fields(Flow))
_CONDITIONS = {name: FIELDS[name] for name in (*_FLOW, "flap")} | {"hinge": SETTINGS["hinge"]}
_RANGE = {
    "angle_min": Field("First angle", "°", -8, -25, 25),
    "angle_max": Field("Last angle", "°", 18, -25, 30),
    "angle_step": Field("Step", "°", 0.5, 0.05, 5),
}
_LABELS = {
    "mach": "Mach {:g}",
    "ncrit": "Ncrit {:g}",
    "trip_upper": "upper trip {:g}",
    "trip_lower": "lower trip {:g}",
    "flap": "flap {:g}",
    "hinge": "hinge {:g}",
}
_TABLE = ("angle", "cl", "cd", "cm", "ld", "cd_pressure", "cp_min", "mach_critical")


@dataclass(frozen=True)
class _Case:
    name: str
    outline: NDArray
    conditions: Mapping[str, float]


class XfoilPolars(Polars):
    fields = {
        name: replace(field, default=None, help="Else the brief's")
        for name, field in _CONDITIONS.items()
    } | _RANGE
    formats = polar_files.FORMATS

    def sweep(
        self,
        designs: Designs,
        brief: Brief,
        conditions: Mapping[str, Sequence[float]],
        on_progress: OnProgress,
    ) -> list[Polar]:
        for name, values in conditions.items():
            if not values:
                raise InputError(f"The polar's {name} needs a value.")
            for value in values:
                fill_in(self.fields, {name: value}, "the polar")
        angles = _angles({name: v for name, v in conditions.items() if name in _RANGE})
        given = {name: values for name, values in conditions.items() if name not in _RANGE}
        cases = list(itertools.islice(_cases(designs, brief, given), MOST_POLARS + 1))
        if len(cases) > MOST_POLARS:
            raise InputError(f"That is more than the limit of {MOST_POLARS:,} polars at once.")
        if not xfoil.installed():
            raise InputError("Polars need XFOIL, which is not on PATH: install it.")
        rows: dict[int, NDArray] = {}
        with parallel.pool() as pool, contextlib.ExitStack() as stack:
            program = None if pool.remote else stack.enter_context(xfoil.started())
            for index, found in pool.finishing(partial(_solve, program, angles), cases):
                if isinstance(found, str):
                    raise InputError(f"{found}.")
                rows[index] = found
                on_progress(Progress(len(rows) / len(cases), f"{len(rows)} of {len(cases)} polars"))
        polars = [_polar(case, rows[index], angles) for index, case in enumerate(cases)]
        if all(each.table.empty for each in polars):
            raise InputError(f"XFOIL did not converge at any angle for {polars[0].name}.")
        return polars

    def write(self, polars: Sequence[Polar], format: str) -> dict[str, bytes]:
        return polar_files.write([each for each in polars if len(each.table)], format)

    def draw(self, polars: Sequence[Polar]) -> Iterator[Panel]:
        solved = [each for each in polars if len(each.table)]
        for title, x, y in figures.POLAR_PLOTS:
            yield Panel(title, figures.swept(solved, x, y), f"By {xfoil.NAME}, where it converged.")


def _angles(given: Mapping[str, Sequence[float]]) -> list[float]:
    if several := [name for name, values in given.items() if len(values) > 1]:
        raise InputError(f"A polar takes one {several[0]}, not several.")
    values = fill_in(_RANGE, {name: values[0] for name, values in given.items()}, "the polar")
    first, last, step = (values[name] for name in _RANGE)
    if first > last:
        raise InputError(f"The polar's angle_min, {first:g}, is over its angle_max, {last:g}.")
    return (np.arange(first, last + step / 1000, step).round(3) + 0.0).tolist()


def _cases(designs: Designs, brief: Brief, given: Mapping[str, Sequence[float]]) -> Iterator[_Case]:
    """Each design at each different set of conditions: a point's own, and then the given ones."""
    points = operating_points(brief)
    flaps = flap_angles(torch.tensor(designs.parameters).float(), points).double().numpy().round(1)
    for name, outline, angles in zip(designs.names, own_outlines(designs), flaps, strict=True):
        seen = set()
        for point, flap in zip(points, angles.tolist(), strict=True):
            own = asdict(point.flow) | {"flap": flap, "hinge": point.hinge}
            for values in itertools.product(*given.values()):
                conditions = own | dict(zip(given, values, strict=True))
                if (key := tuple(conditions.values())) not in seen:
                    seen.add(key)
                    yield _Case(name, outline, conditions)


def _solve(program: xfoil.Xfoil | None, angles: Sequence[float], case: _Case) -> NDArray | str:
    """The rows, or why XFOIL cannot run. A cluster's worker starts a `program` of its own."""
    if not xfoil.installed():
        return "XFOIL is not installed on the worker"
    outline = flapped(case.outline, case.conditions["flap"], case.conditions["hinge"])
    flow = Flow(**{name: case.conditions[name] for name in _FLOW})
    with contextlib.nullcontext(program) if program else xfoil.started() as running:
        rows = sweeps.sweep(running, outline, flow, angles)
        return rows if len(rows) else running.fault or rows


def _polar(case: _Case, rows: NDArray, angles: Sequence[float]) -> Polar:
    table, mach = pd.DataFrame(rows, columns=list(xfoil.COLUMNS)), case.conditions["mach"]
    critical = suction.critical_mach(torch.tensor(table["cp_min"]).float(), torch.tensor(mach))
    table["ld"] = (table["cl"] / table["cd"]).round(2)
    table["mach_critical"] = critical.double().numpy().round(3)
    label, notes = _label(case.conditions), []
    if missed := _stretches(angles, ~np.isin(angles, table["angle"])):
        notes.append(f"XFOIL did not converge at {missed}.")
    supersonic = table["angle"][table["mach_critical"] < mach]
    if len(table) and len(supersonic) == len(table):
        raise InputError(
            f"At Mach {mach:g} the flow over {case.name} is supersonic at every angle, and XFOIL "
            f"models no shocks. Its critical Mach number is {table['mach_critical'].max():.2f}."
        )
    if doubtful := _stretches(angles, np.isin(angles, supersonic)):
        notes.append(f"The flow is supersonic at {doubtful}, and XFOIL models no shocks.")
    table = table[[*_TABLE, "transition_upper", "transition_lower"]]
    return Polar(case.name, xfoil.NAME, case.conditions, label, table, notes)


def _label(conditions: Mapping[str, float]) -> str:
    """The Reynolds number, and whatever else is not as usual."""
    unusual = [name for name in _LABELS if conditions[name] != (_CONDITIONS[name].default or 0)]
    words = [_LABELS[name].format(conditions[name]) for name in unusual]
    return ", ".join([f"Re {conditions['reynolds']:.0f}", *words])


def _stretches(angles: Sequence[float], chosen: NDArray) -> str:
    """The chosen angles in words, such as "3°, 15.5° to 18°"."""
    ends = np.flatnonzero(np.diff(np.r_[0, chosen, 0])).reshape(-1, 2) - [0, 1]
    spans = (dict.fromkeys(f"{angles[index]:g}°" for index in pair) for pair in ends)
    return ", ".join(" to ".join(span) for span in spans)

"""Polars as files: CSV, XFOIL's own format, and the airfoil tables of OpenFAST's AeroDyn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core.airfoil import geometry
from rdd_core.airfoil.export import flapped_name
from rdd_core.errors import InputError
from rdd_core.formats.files import csv_bytes, safe_name, safe_names
from rdd_core.views import Polar

FORMATS = {
    "csv": "Table (.csv)",
    "xfoil": "XFOIL's format, for XFLR5 (.txt)",
    "aerodyn": "AeroDyn, to ±180° (.dat)",
}

BROADSIDE_DRAG = 1.11 + 0.018 * 17
"""CD at 90°, by Viterna and Corrigan's rule for a blade with an aspect ratio of 17."""

_REVERSED_LIFT = 0.7  # the share that is left when the tail leads, as in NREL's AirfoilPrep
_CIRCLE_STEP = 5  # [deg]
_NAME_LENGTH = 24  # in a file's name, so that the conditions after it are not cut off


def write(polars: Sequence[Polar], format: str) -> dict[str, bytes]:
    """The files, by name. AeroDyn takes all of a section's Reynolds numbers in one."""
    if format == "aerodyn":
        files, suffix = list(_aerodyn_files(polars)), ".dat"
    else:
        writer, suffix = (_csv, ".csv") if format == "csv" else (_xfoil, ".txt")
        files = [(_stem(each.name, each.label), writer(each)) for each in polars]
    names = safe_names(stem for stem, _ in files)
    return {name + suffix: data for name, (_, data) in zip(names, files, strict=True)}


def _stem(name: str, label: str) -> str:
    return f"{safe_name(name)[:_NAME_LENGTH]} {label.replace(' ', '')}"


def _title(polar: Polar) -> str:
    """The name line of the section's exported .dat file."""
    name = flapped_name(polar.name, polar.conditions["flap"])
    return geometry.selig(name, np.empty((0, 2))).decode().strip()


def _csv(polar: Polar) -> bytes:
    return csv_bytes(polar.table.assign(**polar.conditions, solver=polar.solver))


def _xfoil(polar: Polar) -> bytes:
    """XFLR5 reads the header by character position, and an eighth and ninth column as its own."""
    air = polar.conditions
    millions = np.format_float_positional(air["reynolds"] / 1e6, precision=6, min_digits=3)
    columns = ["angle", "cl", "cd", "cd_pressure", "cm", "transition_upper", "transition_lower"]
    row = "{:8.3f}{:9.4f}{:10.5f}{:10.5f}{:9.4f}{:9.4f}{:9.4f}"
    lines = [
        "",
        "       XFOIL         Version 6.99",
        "",
        f" Calculated polar for: {_title(polar)}",
        "",
        " 1 1 Reynolds number fixed          Mach number fixed",
        "",
        f" xtrf = {air['trip_upper']:7.3f} (top)    {air['trip_lower']:9.3f} (bottom)",
        f" Mach = {air['mach']:7.3f}     Re ={millions:>10} e 6     Ncrit = {air['ncrit']:7.3f}",
        "",
        "   alpha    CL        CD       CDp       CM     Top_Xtr  Bot_Xtr",
        "  ------ -------- --------- --------- -------- -------- --------",
        *(row.format(*values) for values in polar.table[columns].to_numpy()),
    ]
    return "\n".join([*lines, ""]).encode()


def _aerodyn_files(polars: Sequence[Polar]) -> Iterator[tuple[str, bytes]]:
    sets: dict[tuple[str, str, int], dict[float, Polar]] = defaultdict(dict)
    for each in polars:
        others, reynolds = each.label.partition(", ")[2], each.conditions["reynolds"]
        namesakes = sum(key[:2] == (each.name, others) and reynolds in sets[key] for key in sets)
        sets[each.name, others, namesakes][reynolds] = each
    for (name, others, _), by_reynolds in sets.items():
        tables = [by_reynolds[reynolds] for reynolds in sorted(by_reynolds)]
        yield _stem(name, others), _aerodyn(tables)


def _aerodyn(polars: Sequence[Polar]) -> bytes:
    """An AirfoilInfo file of AeroDyn 15, whose tables must rise in Reynolds number."""
    lines = [
        "! AirfoilInfo v1.01 input file",
        f"! {_title(polars[0])}",
        _entry(1, "InterpOrd", "linear"),
        _entry(1, "NonDimArea", "not used"),
        _entry(0, "NumCoords", "no shape is given"),
        _entry('"unused"', "BL_file", "only for aeroacoustics"),
        _entry(len(polars), "NumTabs", "one a Reynolds number"),
    ]
    for each in polars:
        table, (first, *_, last) = full_circle(each.table), each.table["angle"]
        lines += [
            f"! {each.label}. {each.solver} from {first:g} to {last:g} deg; beyond, extrapolated",
            f"! by Viterna's method, with a drag coefficient of {BROADSIDE_DRAG:.3f} at 90 deg.",
            _entry(f"{each.conditions['reynolds'] / 1e6:.6f}", "Re", "in millions"),
            _entry(0, "UserProp", "no control setting"),
            _entry(False, "InclUAdata", "no unsteady data is given"),
            _entry(len(table), "NumAlf", "rows of alpha [deg], Cl, Cd and Cm"),
            *("{:9.3f} {:9.4f} {:9.5f} {:9.4f}".format(*row) for row in table),
        ]
    return "\n".join([*lines, ""]).encode("ascii", "replace")


def _entry(value: object, name: str, remark: str) -> str:
    return f"{value!s:<12} {name:<11} ! {remark}"


def full_circle(table: pd.DataFrame) -> NDArray:
    """(k, 4) angle [deg], CL, CD and CM from −180° to 180°: the table's rows, and an estimate."""
    rows = table[["angle", "cl", "cd", "cm"]].to_numpy()
    if not rows[0, 0] < 0 < rows[-1, 0]:
        raise InputError(
            "AeroDyn's table is extrapolated from both ends of the polar, so that must reach from "
            f"below 0° to above it, and not from {rows[0, 0]:g}° to {rows[-1, 0]:g}°."
        )
    mirror, least_drag = np.array([-1, -1, 1, -1]), rows[:, 2].min()
    below = _beyond(rows[0] * mirror, least_drag)[::-1] * mirror
    return np.vstack([below, rows, _beyond(rows[-1], least_drag)]).round(5) + 0.0


def _beyond(last: NDArray, least_drag: float) -> NDArray:
    """The rows from past a last one, at a positive angle, to 180°.

    Up to 90° they are Viterna and Corrigan's (1982) flat plate, with terms that make it meet that
    row. Further on the same curves run backwards, and lift and drag fade towards 180°. The centre
    of pressure moves evenly from the quarter chord, by mid-chord at 90°, to three quarters.
    """
    end_deg, end_cl, end_cd, end_cm = last
    degrees = np.arange(180, end_deg + 1, -_CIRCLE_STEP)[::-1]
    angle, end = np.radians(degrees), np.radians(end_deg)
    acute = np.minimum(angle, np.pi - angle)
    sin, cos = np.sin(acute.clip(min=end)), np.cos(acute.clip(min=end))
    end_sin, end_cos = np.sin(end), np.cos(end)
    extra_lift = (end_cl - BROADSIDE_DRAG * end_sin * end_cos) * end_sin / end_cos**2
    extra_drag = (end_cd - BROADSIDE_DRAG * end_sin**2) / end_cos
    fade = (acute / end).clip(max=1)
    cl = (BROADSIDE_DRAG * sin * cos + extra_lift * cos**2 / sin) * fade
    cl = np.where(degrees > 90, -_REVERSED_LIFT * cl, cl)
    cd = BROADSIDE_DRAG * sin**2 + extra_drag * cos
    cd = (least_drag + (cd - least_drag) * fade**2).clip(min=least_drag)
    share = (degrees - end_deg) / (90 - end_deg)
    arm = np.interp(degrees, [end_deg, 90, 180], [0, 0.25, 0.5])
    cm = end_cm * (1 - share).clip(min=0) - arm * (cl * np.cos(angle) + cd * np.sin(angle))
    return np.c_[degrees, cl, cd, cm]

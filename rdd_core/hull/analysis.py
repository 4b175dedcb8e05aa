"""Plain data on the rows of a Ship-D table: what `rdd analyze` gives for one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdd_core.errors import InputError
from rdd_core.fields import Field, fill_in
from rdd_core.hull import estimate, metrics
from rdd_core.hull.feasibility import broken_rules, is_fair
from rdd_core.hull.hydrostatics import FAST, hydrostatics
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import DD, LOA
from rdd_core.hull.reading import Hulls
from rdd_core.hull.resistance import PAPER_DRAFTS, PAPER_FROUDE, resistance
from rdd_core.hydro.analysis import LOADING_FIELDS
from rdd_core.hydro.conditions import POINT_FIELDS, SETTING_FIELDS, Service, check_speed
from rdd_core.hydro.resistance import SOLVER
from rdd_core.hydro.towing_tank import tow
from rdd_core.hydro.vessel import Vessel

MOST_SOLVED = 100
"""Cases, each a hull at a draft and a speed, that go to the panel method: about a minute's work."""

_FIELDS = (
    POINT_FIELDS
    | SETTING_FIELDS
    | {"draft": LOADING_FIELDS["draft"], "draft_ratio": Field("Draft over depth", low=0.01, high=1)}
)


@np.errstate(all="ignore")
def analyze_vectors(name: str, hulls: Hulls, conditions: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each row at the paper's 4 drafts and 8 speeds, or at the one draft or speed that is given.

    With a speed, and up to MOST_SOLVED cases, resistance is the panel method's. Otherwise it is the
    estimate of that. `solver` says which.
    """
    given = fill_in(_FIELDS, conditions, "the conditions")
    v, service = np.where(hulls.usable[:, None], hulls.vectors, np.nan), Service.of(given)
    depth = v[:, [DD]] * v[:, [LOA]]
    if {"draft", "draft_ratio"} <= given.keys():
        raise InputError("Give one of draft and draft_ratio, not both.")
    drafts = given["draft"] / depth if "draft" in given else given.get("draft_ratio", PAPER_DRAFTS)
    ratios = np.ones_like(depth) * drafts
    afloat, has_speed = hydrostatics(v, ratios), bool(given.keys() & POINT_FIELDS)
    if has_speed and hulls.usable.any():
        check_speed(given, float(np.nanmedian(v[:, LOA])))

    points = [given] if has_speed else [{"froude": froude} for froude in PAPER_FROUDE]
    described = [estimate.describe(v, each, metrics.speeds_at(points), FAST) for each in ratios.T]
    speed = np.stack([metrics.speeds_at(points)(lwl) for lwl in afloat.lwl.T], axis=1)
    estimates = [estimate.estimate(each, service) for each in described]
    flows = {key: np.stack([each[key] for each in estimates], axis=1) for key in estimates[0]}
    solver = estimate.NAME
    failures: dict[int, str] = {}
    if has_speed and np.isfinite(speed).sum() <= MOST_SOLVED:
        solver, (flows, failures) = SOLVER, _solve(v, afloat.draft, speed, service)

    columns = {
        key: getattr(afloat, key) for key in ("draft", "volume", "wetted_area", "lcb", "vcb")
    }
    columns |= {"gm": afloat.gm(given.get("kg", depth / 2)), "speed": speed} | flows
    if not (has_speed or given.keys() & {"draft", "draft_ratio"}):
        columns["resistance_sum"] = resistance(v, **vars(service.water)).total.sum((1, 2))
        solver += f"; resistance_sum by {metrics.THIN_SHIP}"
    fair, faults = is_fair(v) & hulls.usable, broken_rules(v)
    return [
        {"name": f"{name} row {row}", "row": row}
        | {"feasible": row not in hulls.problems, "fair": bool(fair[index])}
        | {"problem": hulls.problems.get(row) or "; ".join(faults[index]) or failures.get(index)}
        | {
            k: c[index].tolist() if np.isfinite(c[index]).all() else None
            for k, c in columns.items()
        }
        | {"solver": solver}
        for index, row in enumerate(hulls.rows.tolist())
    ]


def _solve(
    v: NDArray, drafts: NDArray, speed: NDArray, service: Service
) -> tuple[dict[str, NDArray], dict[int, str]]:
    """The panel method's (n, k, 1) figures at (n, k) drafts [m], and by row why it failed."""
    cases = np.argwhere(np.isfinite(speed[..., 0])).tolist()
    meshes = {row: hull_mesh(v[row]) for row, _ in cases}
    jobs = [(Vessel("", meshes[row], drafts[row, k]), speed[row, k].tolist()) for row, k in cases]
    forces, failures = np.full((3, *speed.shape), np.nan), {}
    for (row, k), (flow,) in zip(cases, tow(jobs, service), strict=True):
        forces[:, row, k, 0] = flow.total, flow.wave, flow.friction
        if flow.failure:
            failures[row] = flow.failure
    return service.figures(speed, *forces), failures

"""Many hulls through the panel method at once, with the latest results remembered."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from rdd_core.hydro.conditions import Service
from rdd_core.hydro.resistance import SOLVER, Resistance, resistance
from rdd_core.hydro.vessel import Vessel
from rdd_core.runtime import parallel

_REMEMBERED = 256  # results of about 100 kB, so that a table, a curve and a picture share a solve

_Key = tuple[bytes, Service, float]
_results: OrderedDict[_Key, Resistance] = OrderedDict()
_remembering = threading.Lock()


def tow(jobs: Sequence[tuple[Vessel, Sequence[float]]], service: Service) -> list[list[Resistance]]:
    """The panel method's results for vessels, each at its own speeds [m/s], on all the workers."""
    keys = [[(_fingerprint(vessel), service, speed) for speed in speeds] for vessel, speeds in jobs]
    with _remembering:
        known = {key: _results[key] for row in keys for key in row if key in _results}
    missing = [[key for key in row if key not in known] for row in keys]
    with parallel.pool() as pool:
        parts = -(-pool.size // max(sum(map(bool, missing)), 1))  # to keep every worker busy
        batches = [
            (vessel, row[start::parts])
            for (vessel, _), row in zip(jobs, missing, strict=True)
            for start in range(min(parts, len(row)))
        ]
        for index, flows in pool.finishing(_tow_one, batches):
            wanted = batches[index][1]
            if isinstance(flows, str):  # the cluster lost it
                known |= {key: Resistance(key[2], np.nan, SOLVER, failure=flows) for key in wanted}
            else:
                known |= dict(zip(wanted, flows, strict=True))
    with _remembering:
        _results.update({key: flow for key, flow in known.items() if not flow.failure})
        while len(_results) > _REMEMBERED:
            _results.popitem(last=False)
    return [[known[key] for key in row] for row in keys]


def _tow_one(batch: tuple[Vessel, list[_Key]]) -> list[Resistance]:
    vessel, keys = batch
    service, speeds = keys[0][1], [speed for _, _, speed in keys]
    return resistance(
        vessel.mesh,
        vessel.draft,
        speeds,
        trim=vessel.trim,
        water=service.water,
        allowance=service.allowance,
    )


def _fingerprint(vessel: Vessel) -> bytes:
    arrays = vessel.mesh.vertices, vessel.mesh.faces, np.array([vessel.draft, vessel.trim])
    return hashlib.blake2b(b"".join(array.tobytes() for array in arrays)).digest()

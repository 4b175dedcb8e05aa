"""The verb `simulate`."""

import contextlib
import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdd_core import registry
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, complete_brief
from rdd_core.errors import InputError, unknown
from rdd_core.own_data import shapes, store
from rdd_core.own_data.domain import in_own_terms, measured_domain
from rdd_core.own_data.outputs import GUARDS, SETTINGS
from rdd_core.own_data.roles import Roles
from rdd_core.results.run import Run
from rdd_core.results.store import renew_run
from rdd_core.runtime import parallel, storage
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import OnProgress
from rdd_core.simulation import journal as journals
from rdd_core.simulation.isolation import Isolated
from rdd_core.simulation.loop import BATCH, Loop
from rdd_core.simulation.simulators import BuiltIn, Named, name_of
from rdd_core.views import Designs, Examples
from rdd_core.workflow.briefs import as_brief
from rdd_core.workflow.export import export_designs
from rdd_core.workflow.generate import generate
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import SimulateOptions

_GEOMETRY = "geometry"  # the folder of the files that a simulator is given
_STARTS = 64  # designs generated for a brief that comes with no data


@verb(SimulateOptions)
def simulate(options: SimulateOptions) -> Run:
    """Spend a budget of calls on the brief, and return the run of the designs that were simulated.

    Called again with the same `out`, it goes on from the journal there. See docs/own-data.md.
    """
    folder, device, began = Path(options.out), pick_device(options.device), time.perf_counter()
    if not (folder / journals.TASK).is_file():
        storage.require_free(folder)
    asked = as_brief(options.brief)
    brief = _on_data(asked, options.outputs, options.report)
    domain, simulator = measured_domain(brief), options.simulator
    if isinstance(simulator, str):
        simulator = Named(simulator) if ":" in simulator else _built_in(simulator, brief)
    name, isolated = name_of(simulator), Isolated(simulator, options.timeout)
    write = _writer(domain, options.geometry, folder) if options.geometry else None
    physical_settings = {k: v for k, v in asked.settings.items() if k not in SETTINGS}
    task = {
        "data": asked.domain,
        "outputs": list(domain.own_data.outputs),
        "simulator": name,
        "conditions": [asked.content().get("points"), physical_settings],
    }
    with parallel.pool() as pool, journals.opened(folder, task) as journal:
        loop = Loop(domain, brief, journal, device, options.seed, options.report)
        batch = options.batch or max(BATCH, pool.size)
        with contextlib.closing(isolated):
            loop.spend(options.budget, batch, pool, isolated, write)
        run = loop.run(name, options.settings() | {"batch": batch}, time.perf_counter() - began)
        renew_run(folder, run)
    return run


def _writer(domain: Domain, format: str, folder: Path) -> Callable[[NDArray], Path]:
    """Saves a design in the loop's folder, under a name that comes from its parameters."""
    if format not in (formats := domain.views().exporters):
        raise unknown("format of geometry", format, formats)

    def write(design: NDArray) -> Path:
        name = hashlib.sha256(design.tobytes()).hexdigest()[:12]
        designs = Designs([name], design[None].astype(float))
        ((file, data),) = export_designs(domain.name, designs, format).items()
        storage.write_file(path := folder.resolve() / _GEOMETRY / file, data)
        return path

    return write


def _on_data(brief: Brief, outputs: Sequence[str], on_progress: OnProgress) -> Brief:
    """The brief as one on the user's data.

    For a built-in domain, that data is a set of generated designs with no results yet. The
    objectives and `outputs` then come from the simulator, and the rest from the domain's physics.
    """
    if registry.is_own(brief.domain):
        return brief
    domain = registry.find(brief.domain)
    whole = complete_brief(domain, brief)
    goals = [goal.metric for goal in whole.objectives]
    if not goals:
        raise InputError("A loop needs an objective: add --minimize or --maximize.")
    known = [goal for goal in whole.objectives if split_place(goal.metric).name in domain.metrics]
    physical = whole.changed(
        objectives=known,
        pareto=False,
        limits=[
            limit
            for limit in whole.limits
            if limit.metric not in [*goals, *outputs]
            or split_place(limit.metric).name in domain.metrics
        ],
    )
    run = generate(physical, count=_STARTS, device="cpu", verify=0, report=on_progress)
    x = run.designs().parameters
    found = Examples(x, pd.DataFrame(index=np.arange(len(x))), [], [])
    roles = Roles([*goals, *outputs], unmeasured=True)
    title = brief.name or domain.title
    data = shapes.as_data(brief.domain, title, found, roles, physical)
    store.keep(data)
    return in_own_terms(whole.changed(name=title, limits=[*whole.limits, *GUARDS]), data)


def _built_in(name: str, brief: Brief) -> BuiltIn:
    """The domain's own verifier, such as XFOIL, as a simulator."""
    domain = measured_domain(brief)
    kind = domain.own_data.card.kind
    verifier = registry.find(kind).verifier if kind in registry.BUILT_IN else None
    if not verifier or verifier.name.casefold() != name.casefold():
        raise InputError(
            f"No simulator {name!r} is installed for these designs: name yours as "
            "FILE.py:FUNCTION or MODULE:FUNCTION."
        )
    theirs = domain.own_data.card.original
    conditions = Brief(domain=kind, points=brief.points)
    return BuiltIn(
        verifier.name,
        conditions.content(),
        tuple(theirs.get(n, n) for n in domain.own_data.outputs),
    )

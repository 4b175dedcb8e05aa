"""What a loop starts from when the brief is on a built-in domain, and its built-in simulator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rdd_core import registry, workflow
from rdd_core.brief import Brief
from rdd_core.errors import InputError
from rdd_core.runtime.progress import Report
from rdd_core.simulation.simulators import Verifier
from rdd_core.table import shapes, store
from rdd_core.table.briefing import in_own_terms, measured_domain
from rdd_core.table.domain import GUARDS
from rdd_core.table.importing import Roles

_STARTS = 64


def on_data(brief: Brief, outputs: Sequence[str], report: Report) -> Brief:
    """A brief on the user's data as it is; another on designs generated for it, yet unmeasured.

    Its objectives and `outputs` are then the simulator's. The rest stays with the domain's physics.
    """
    if registry.is_own(brief.domain):
        return brief
    domain = registry.find(brief.domain)
    whole = domain.complete(brief)
    goals = [goal.metric for goal in whole.objectives]
    if not goals:
        raise InputError("A loop needs an objective: add --minimize or --maximize.")
    known = [goal for goal in whole.objectives if goal.metric.partition("@")[0] in domain.metrics]
    physical = whole.changed(
        objectives=known,
        pareto=False,
        limits=[
            limit
            for limit in whole.limits
            if limit.metric not in [*goals, *outputs]
            or limit.metric.partition("@")[0] in domain.metrics
        ],
    )
    run = workflow.generate(physical, count=_STARTS, device="cpu", verify=0, report=report)
    x = run.designs().parameters
    found = shapes.Shapes(x, pd.DataFrame(index=np.arange(len(x))), [], [])
    roles = Roles([*goals, *outputs], unmeasured=True)
    title = brief.name or domain.title
    data = shapes.as_data(brief.domain, title, found, roles, physical)
    store.keep(data)
    return in_own_terms(whole.changed(name=title, limits=[*whole.limits, *GUARDS]), data)


def built_in_simulator(name: str, brief: Brief) -> Verifier | None:
    """The domain's own verifier, such as XFOIL, if that is what a name without a colon means."""
    if ":" in name:
        return None
    domain = measured_domain(brief)
    kind = domain.card.kind
    verifier = registry.find(kind).verifier() if kind in registry.BUILT_IN else None
    if not verifier or verifier.casefold() != name.casefold():
        raise InputError(
            f"No simulator {name!r} is installed for these designs: name yours as "
            "FILE.py:FUNCTION or MODULE:FUNCTION."
        )
    theirs = domain.card.original
    conditions = Brief(domain=kind, points=brief.points)
    return Verifier(verifier, conditions.content(), tuple(theirs.get(n, n) for n in domain.outputs))

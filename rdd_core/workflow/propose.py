"""The verb `propose`: one round of the simulator loop, to run by hand."""

from pathlib import Path

import numpy as np
import pandas as pd

from rdd_core.domain import Fidelity, design_tensor, parameter_table
from rdd_core.errors import InputError
from rdd_core.formats.files import csv_bytes
from rdd_core.formats.precision import shortest_decimals
from rdd_core.own_data.domain import measured_domain
from rdd_core.own_data.roles import EXTRAPOLATION, PREDICTED, UNCERTAINTY
from rdd_core.problems.problem import Problem
from rdd_core.results import scoring
from rdd_core.runtime import storage
from rdd_core.runtime.progress import Progress
from rdd_core.simulation.proposing import BY_HAND, propose_designs
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_brief
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import ProposeOptions, SamplingOptions
from rdd_core.workflow.setup import set_up

_UNCERTAINTY_DIGITS = 3


@verb(ProposeOptions)
def propose(options: ProposeOptions) -> Designs:
    """Return the designs to test next. `out` gets them as CSV; see `worksheet`."""
    if options.out is not None:
        storage.require_new(Path(options.out))
    brief, count = as_brief(options.brief), options.count
    domain = measured_domain(brief)
    setup = set_up(brief, SamplingOptions(seed=options.seed, device=options.device), options.report)
    options.report(Progress(0.9, "Choosing the next designs"))
    x = propose_designs(domain, brief, setup.model, count, setup.generator, BY_HAND)
    if not len(x):
        raise InputError("Every design within reach of the data has been tested already.")
    names = [f"candidate-{row + 1:0{len(str(count))}}" for row in range(len(x))]
    designs = Designs(names, x if domain.own_data.tabulated else shortest_decimals(x))
    sheet, about = worksheet(setup.problem, designs), domain.own_data.provenance()
    warnings = list(about["warnings"])
    if "unmet" in sheet:
        warnings.append(
            "Some candidates are not predicted to meet the brief: see the column unmet."
        )
    if len(x) < count:
        warnings.append(f"Only {len(x):,} new designs that differ were found within the brief.")
    if options.out is not None:
        storage.write_new(Path(options.out), csv_bytes(sheet))
    return Designs(names, designs.parameters, [*about["notes"], *warnings], warnings=warnings)


def worksheet(problem: Problem, designs: Designs) -> pd.DataFrame:
    """The candidates, what is predicted of each, and last an empty column for each result."""
    domain, outputs = problem.domain, problem.domain.own_data.outputs
    table = parameter_table(domain, designs.parameters)
    if not domain.own_data.tabulated:  # their exported shapes go by these names
        table.insert(0, "name", list(designs.names))
    wanted = [*outputs, *(name + UNCERTAINTY for name in outputs), EXTRAPOLATION]
    x = design_tensor(domain, designs.parameters)
    found, figures = scoring.as_frame(problem.measure(x, Fidelity.FINAL, wanted)), {}
    for name in outputs:
        spreads = found[name + UNCERTAINTY]
        decimals = _UNCERTAINTY_DIGITS - 1 - int(np.log10(max(spreads.min(), 1e-200)) // 1)
        figures[name + PREDICTED] = found[name].round(decimals)
        figures[name + UNCERTAINTY] = spreads.round(decimals)
    figures[EXTRAPOLATION] = found[EXTRAPOLATION].round(_UNCERTAINTY_DIGITS)
    if (unmet := scoring.score_as_given(problem, designs).table["unmet"]).any():
        figures["unmet"] = unmet
    return table.assign(**figures, **dict.fromkeys(outputs, np.nan))

"""The verb `propose`: one round of the simulator loop, to run by hand."""

from pathlib import Path

import numpy as np
import pandas as pd

from rdd_core.domain import Domain, parameter_table
from rdd_core.errors import InputError
from rdd_core.formats.files import csv_bytes
from rdd_core.formats.precision import shortest_decimals
from rdd_core.own_data.domain import measured_domain
from rdd_core.runtime import storage
from rdd_core.runtime.progress import Progress
from rdd_core.simulation.proposing import propose_designs
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_brief
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import ProposeOptions, SamplingOptions
from rdd_core.workflow.setup import set_up

_CLOSEST = 1.0  # niche radii: tests are noisy, so near copies would tell nothing


@verb(ProposeOptions)
def propose(options: ProposeOptions) -> Designs:
    """Return the designs to test next. `out` gets them as CSV, with empty columns for results."""
    if options.out is not None:
        storage.require_new(Path(options.out))
    brief, count = as_brief(options.brief), options.count
    domain = measured_domain(brief)
    setup = set_up(brief, SamplingOptions(seed=options.seed, device=options.device), options.report)
    options.report(Progress(0.9, "Choosing the next designs"))
    x = propose_designs(domain, brief, setup.model.copy(), count, setup.generator, _CLOSEST)
    if not len(x):
        raise InputError("Every design within reach of the data has been tested already.")
    about = domain.own_data.provenance()
    names = [f"candidate-{row + 1:0{len(str(count))}}" for row in range(len(x))]
    designs = Designs(names, shortest_decimals(x), [*about["notes"], *about["warnings"]])
    if options.out is not None:
        storage.write_new(Path(options.out), csv_bytes(worksheet(domain, designs)))
    return designs


def worksheet(domain: Domain, designs: Designs) -> pd.DataFrame:
    """The candidates, and an empty column for each result."""
    table = parameter_table(domain, designs.parameters).assign(
        **dict.fromkeys(domain.own_data.outputs, np.nan)
    )
    if not domain.own_data.tabulated:  # their exported shapes go by these names
        table.insert(0, "name", list(designs.names))
    return table

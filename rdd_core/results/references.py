"""A run's reference: a design that the user knows, judged under the same brief as it is."""

import numpy as np
import pandas as pd

from rdd_core.domain import Domain
from rdd_core.problems.problem import DISTANCE, Problem
from rdd_core.results import scoring
from rdd_core.results.record import GivenDesign, ReferenceResult
from rdd_core.results.run import Run
from rdd_core.views import Designs


def first_design(domain: Domain, designs: Designs, source: str) -> GivenDesign:
    outline = designs.outline(0)
    return GivenDesign(
        name=designs.names[0],
        source=source,
        parameters=dict(zip(domain.parameters, designs.parameters[0].tolist(), strict=True)),
        outline=None if outline is None else outline.tolist(),
    )


def score(problem: Problem, design: GivenDesign) -> Run:
    """The run of this one design, by the domain's final solver."""
    nothing = Designs([], np.empty((0, len(design.parameters))))
    return scoring.score_as_given(problem, with_reference(nothing, design))


def result(design: GivenDesign, scored: Run) -> ReferenceResult:
    """The record's entry. A reference need not be near the brief's start."""
    row = scored.table.iloc[0]
    far = {bound.label for bound in scored.problem.bounds if bound.column == DISTANCE}
    columns = (*scored.columns, "objective", "estimate")
    return ReferenceResult(
        design=design,
        solver=row["solver"],
        verification=row["verification"],
        unmet="; ".join(label for label in row["unmet"].split("; ") if label not in far),
        figures={name: float(row[name]) for name in columns if np.isfinite(row[name])},
    )


def with_reference(designs: Designs, design: GivenDesign) -> Designs:
    """The designs, and after them the reference."""
    outlines = [designs.outline(row) for row in range(len(designs.names))]
    return Designs(
        [*designs.names, f"Reference: {design.name}"],
        np.vstack([designs.parameters, list(design.parameters.values())]),
        outlines=[*outlines, np.array(design.outline) if design.outline else None],
    )


def appended(run: Run) -> Run:
    """The run with its reference as a last row."""
    reference = run.record.reference
    assert reference
    words = reference.model_dump(include={"solver", "verification", "unmet"})
    row = reference.design.parameters | reference.figures | words
    row["feasible"] = not reference.unmet and "objective" in reference.figures
    return Run(pd.concat([run.table, pd.DataFrame([row])], ignore_index=True), run.record)

"""Whether a simulator's results are noisy, and the best estimates of them if they are.

A rough function looks noisy to a surrogate. So once the fit leaves something unexplained, one call
goes to a twin of the best design, which differs from it in the sixth digit. Only noise can then
make a difference.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from rdd_core.domain import design_tensor
from rdd_core.own_data.domain import OwnDomain
from rdd_core.own_data.roles import READING, UNCERTAINTY
from rdd_core.problems.measurements import measured_objectives
from rdd_core.problems.problem import Problem
from rdd_core.simulation.proposing import SAME

_SUSPECT = 0.01  # of an output's spread, as noise in its fit
_SHIFT = 2e-6  # of each column's range
_SHOWN = 0.01  # of the fit's noise; twins with true noise differ by more 99 times in 100
_MOST_TWINS = 3  # in case some of them fail
_NEWEST = 2000  # calls among which twins are sought


def twin(domain: OwnDomain, problem: Problem, first: int) -> NDArray:
    """(1, d) a design that settles whether results are noisy; (0, d) if none is called for.

    Args:
        first: the first of the data's rows that is a call of the simulator.
    """
    rows, pairs = domain.own_data.data.rows, _twins(domain, first)
    is_settled = np.isfinite(rows.values[pairs]).all((1, 2)).any() or len(pairs) >= _MOST_TWINS
    working = first + np.flatnonzero(np.isfinite(rows.values[first:]).all(1))
    if is_settled or not len(working) or not _suspects(domain):
        return rows.designs[:0]
    merits = (problem.sign * measured_objectives(problem)).nan_to_num(-torch.inf).numpy()
    best, columns = rows.designs[working[merits[working].argmax()]], domain.own_data.card.columns
    inwards = [
        (c.high - c.low) * (1 if value < (c.low + c.high) / 2 else -1) * (c.kind == "number")
        for c, value in zip(columns, best, strict=True)
    ]
    return problem.conform(design_tensor(domain, (best + _SHIFT * np.array(inwards))[None])).numpy()


def estimates(domain: OwnDomain, first: int) -> dict[str, NDArray]:
    """For each noisy output, columns of the calls' estimates, uncertainties and readings."""
    own, columns = domain.own_data, {}
    rows, pairs = own.data.rows, _twins(domain, first)
    for name in _suspects(domain):
        readings = rows.values[:, own.outputs.index(name)]
        predictor = own.predictors().by_output[name]
        differences = predictor.warp.to_values(torch.tensor(readings[pairs])).diff().abs()
        if not (differences > _SHOWN * predictor.process.noise).any():
            continue
        belief = own.predictors().beliefs([name], torch.tensor(rows.designs[first:]))[name]
        for end, values in zip(("", UNCERTAINTY), predictor.warp.unwarp(*belief), strict=True):
            columns[name + end] = np.where(np.isnan(readings[first:]), np.nan, values.numpy())
        columns[name + READING] = readings[first:]
    return columns


def _suspects(domain: OwnDomain) -> list[str]:
    fits = domain.own_data.predictors().by_output
    return [name for name, fit in fits.items() if fit.process.noise > _SUSPECT]


def _twins(domain: OwnDomain, first: int) -> NDArray:
    """(m, 2) the rows of calls that are one design."""
    designs = domain.own_data.data.rows.designs
    first = max(first, len(designs) - _NEWEST)
    signatures = domain.signature(design_tensor(domain, designs[first:])).double()
    return first + (torch.cdist(signatures, signatures) < SAME).triu(1).nonzero().numpy()

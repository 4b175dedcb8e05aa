"""The optimisers that engineers use now, on RDD's own reward.

Each gets the same solver, margins, repair and exact dimensions as RDD; searches the same whitened
or quantile coordinates; starts from the best training designs; evaluates whole populations as one
batch; and restarts until its time is up.
"""

import contextlib
import itertools

import aerosandbox as asb
import casadi
import cma
import numpy as np
import torch
from common import cpu_seconds
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM

from rdd_core.airfoil import geometry


def fitness(setup, z):
    reward = setup.baseline.reward
    return reward.fitness(reward.measure(setup.decode(torch.tensor(np.array(z)).float())))


def starts(setup):
    """The training designs as vectors, best first."""
    z = setup.model.codec.encode(setup.baseline.starts, setup.generator)
    return z[fitness(setup, z).reward().argsort(descending=True)].double().numpy()


def cma_es(setup, seed, deadline):
    """Active CMA-ES, restarted from the next best start with a larger population (IPOP)."""
    for restart, start in enumerate(starts(setup)):
        options = {"seed": seed + restart + 1, "verbose": -9, "tolfun": 1e-4, "tolx": 1e-4}
        strategy = cma.CMAEvolutionStrategy(
            start, 0.5, options | {"popsize": 96 << min(restart, 3)}
        )
        while not strategy.stop():
            population = strategy.ask()
            found = fitness(setup, population)
            # Without the extra step it settles just outside limits that are counts.
            strategy.tell(population, (2.0 * found.broken - found.reward()).tolist())
            if cpu_seconds() > deadline:
                return


def genetic(setup, seed, deadline):
    """pymoo's GA with feasibility-first selection, restarted when it stalls."""
    z = starts(setup)
    reach = max(np.abs(z[:200]).max(), 3.2 if setup.model.codec.knots.numel() else 8)

    class Batch(Problem):
        def _evaluate(self, x, out):
            found = fitness(setup, x)
            out["F"], out["G"] = -found.gains.double().numpy(), found.penalty().double().numpy()

    problem = Batch(n_var=z.shape[1], n_ieq_constr=1, xl=-reach, xu=reach)
    for restart in itertools.count():
        algorithm = GA(
            200,
            sampling=z[:200],
            crossover=SBX(eta=10),
            mutation=PM(eta=60),
            eliminate_duplicates=False,
        ).setup(problem, seed=seed + restart)
        while algorithm.has_next():
            algorithm.next()
            if cpu_seconds() > deadline:
                return


class _Numeric(casadi.Callback):
    """A NumPy function of a vector for CasADi, differentiated centrally in one batch."""

    def __init__(self, function, inputs, outputs, derivative=False):
        super().__init__()
        self.function, self.sizes, self.derivative = function, (outputs, inputs), derivative
        self.kept = []  # CasADi holds no reference to a derivative
        self.construct("derivative" if derivative else "values", {})

    def get_n_in(self):
        return 2 if self.derivative else 1

    def get_sparsity_in(self, index):
        return casadi.Sparsity.dense(self.sizes[1 - index])

    def get_sparsity_out(self, index):
        return casadi.Sparsity.dense(self.sizes[0], self.sizes[1] if self.derivative else 1)

    def eval(self, arguments):
        z = np.array(arguments[0]).T
        if not self.derivative:
            return [self.function(z)[0]]
        steps = 3e-3 * np.eye(self.sizes[1])
        ahead, behind = np.split(self.function(np.vstack([z + steps, z - steps])), 2)
        return [(ahead - behind).T / 6e-3]

    def has_jacobian(self):
        return not self.derivative

    def get_jacobian(self, *_):
        self.kept.append(_Numeric(self.function, *self.sizes[::-1], derivative=True))
        return self.kept[-1]


def aerosandbox(setup, seed, deadline):
    """AeroSandbox's Opti (IPOPT), from one start after another. For airfoils.

    A count of curvature reversals has no gradient, so a side that may have none is kept convex.
    """
    bounds = setup.problem.bounds
    smooth = [index for index, bound in enumerate(bounds) if "reversals" not in bound.column]
    convex = [
        b.column.startswith("lower") for b in bounds if "reversals" in b.column and not b.level
    ]
    bend = geometry.curvature_basis(np.linspace(0.02, 0.98, 49))[1] * np.array([-1, 1])[:, None]
    bend = bend[:, np.array(convex, int)].reshape(18, -1)

    def values(z):
        found = fitness(setup, z)
        hollow = -setup.decode(torch.tensor(z).float()).numpy() @ bend
        return np.hstack([-found.gains, found.excess[:, smooth] + 1e-4, hollow]).astype(float)

    z = starts(setup)[:64]
    function = _Numeric(values, z.shape[1], values(z[:1]).shape[1])
    for start in itertools.cycle([z[0], *np.random.default_rng(seed).permutation(z[1:])]):
        if (left := deadline - cpu_seconds()) <= 0:
            return
        opti = asb.Opti()
        outputs = function(opti.variable(init_guess=start, lower_bound=-15, upper_bound=15))
        opti.minimize(outputs[0])
        opti.subject_to(outputs[1:] <= 0)
        options = {
            "ipopt.hessian_approximation": "limited-memory",
            "ipopt.limited_memory_max_history": 30,
            "ipopt.tol": 1e-4,
        }
        with contextlib.suppress(RuntimeError):
            opti.solve(max_iter=200, max_runtime=left, verbose=False, options=options)


PEERS = {"CMA-ES": cma_es, "GA": genetic, "AeroSandbox": aerosandbox}

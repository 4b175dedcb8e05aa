"""The loop that proposes designs, has a simulator judge them, and learns from the results."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from rdd_core.briefs.schema import Brief
from rdd_core.diffusion.model import Model
from rdd_core.domain import design_tensor, parameter_records
from rdd_core.formats.tabular import column_key
from rdd_core.method.pretraining import default_model
from rdd_core.own_data import domain as domains
from rdd_core.own_data import doubts, predictors, results, store
from rdd_core.own_data.groups import row_ids
from rdd_core.own_data.outputs import GUARDS, PREDICTION
from rdd_core.own_data.predictors import Predictors
from rdd_core.own_data.roles import SAFETY
from rdd_core.own_data.store import Data
from rdd_core.problems import baseline as baselines
from rdd_core.problems.measurements import measured_objectives, summarise
from rdd_core.problems.problem import Problem, bind
from rdd_core.results import scoring
from rdd_core.results.record import Origin
from rdd_core.results.run import Run
from rdd_core.runtime.parallel import Pool
from rdd_core.runtime.progress import OnProgress, Progress, silent
from rdd_core.simulation import noise
from rdd_core.simulation.isolation import Isolated, Outcome
from rdd_core.simulation.journal import Call, Journal
from rdd_core.simulation.proposing import SIMULATED, propose_designs

BATCH = 10
_FIRST = 30  # starting rows to have tried before a surrogate is trusted to choose
_FEWEST = 5  # results to have by then
_HOPELESS = 20  # failures with no success, after which the simulator is taken to be set up wrongly


class Loop:
    """The state of a loop between its rounds. All of it can be rebuilt from the journal."""

    def __init__(
        self,
        domain: domains.OwnDomain,
        brief: Brief,
        journal: Journal,
        device: torch.device,
        seed: int,
        on_progress: OnProgress,
    ) -> None:
        self.domain, self.brief, self.journal = domain, brief, journal
        self.device, self.seed, self.on_progress = device, seed, on_progress
        self.model: Model | None = None
        self._first = len(domain.own_data.data.rows)  # the row of the first call
        self._ours = domain.own_data.card.renamed if domain.own_data.tabulated else {}

    def spend(
        self,
        budget: int,
        batch: int,
        pool: Pool,
        simulator: Isolated,
        write: Callable[[NDArray], Path] | None = None,
    ) -> None:
        """Simulate batches of designs until the journal holds `budget` calls.

        Args:
            write: saves a (d,) design as geometry, for the simulator to get as "file".
        """
        journal, theirs = self.journal, self.domain.own_data.card.original
        while (left := budget - len(journal.calls)) > 0:
            self.on_progress(Progress(1 - left / budget, "Choosing the next designs"))
            x = self._choose(min(batch, left))
            designs = [
                {theirs.get(name, name): value for name, value in design.items()}
                for design in parameter_records(self.domain, x)
            ]
            if not designs:
                break  # every design within reach has been simulated
            given = designs
            if write:
                given = [d | {"file": str(write(row))} for d, row in zip(designs, x, strict=True)]
            for index, outcome in pool.finishing(simulator, given):
                journal.add(_call(self.domain, designs[index], outcome))
                done = len(journal.calls)
                self.on_progress(Progress(done / budget, f"Simulated {done:,} of {budget:,}"))
            journal.require_a_result(_HOPELESS)
        journal.require_a_result(0)

    def _choose(self, count: int) -> NDArray:
        """The next designs to simulate: untried starting rows at first, and then proposals."""
        data = self._data()
        fewest, tested = _fewest_results(data), len(data.rows) - self._waiting(data).sum()
        if (tested < _FIRST or fewest < _FEWEST) and len(untried := self._untried(data, count)):
            return untried
        if not fewest:
            return data.rows.designs[:0]
        domain = self._learn(data)
        if self.model is None:  # of the starting rows alone; their own fit is not needed for it
            fits = Predictors(self.domain.own_data.data, domain.own_data.predictors().by_output)
            start = domains.OwnDomain(self.domain.name, self.domain.own_data.card, fits)
            self.model = default_model(start, self.device, self.on_progress)
        brief = bind(self.brief).brief
        if "caution" not in brief.settings:  # the simulator will tell, so a risk can be worth it
            usual = [guard for guard in GUARDS if guard.metric == SAFETY]
            brief = brief.changed(limits=[limit for limit in brief.limits if limit not in usual])
        state = np.random.SeedSequence([self.seed, len(self.journal.calls)]).generate_state(1)
        generator = torch.Generator(self.device).manual_seed(int(state[0]))
        twin = noise.twin(domain, Problem(domain, brief), self._first)
        if count == len(twin):
            return twin
        ids = row_ids(data.rows.designs)
        failed = data.rows.failed[~np.isin(ids, ids[: self._first])]
        strategy = SIMULATED.after_failures(failed.sum() / max(len(failed), BATCH))
        found = propose_designs(domain, brief, self.model, count - len(twin), generator, strategy)
        return np.vstack([found, twin]) if len(found) else found

    def _learn(self, data: Data) -> domains.OwnDomain:
        return domains.OwnDomain(self.domain.name, data.card, predictors.fit(data, silent))

    def run(self, simulator: str, settings: dict[str, Any], seconds: float) -> Run:
        """The run of the simulated designs. They join the stored data, for other verbs to use."""
        data, calls, first = self._data(), self.journal.calls, self._first
        failures = [
            call.failure or _doubt(odd)
            for call, odd in zip(calls, data.rows.doubted[first:], strict=True)
        ]
        note = f"Added {len(calls):,} calls of {simulator}"
        if failed := list(filter(None, failures)):
            note += f", of which {len(failed):,} failed; the last: {failed[-1]}"
        data = replace(data, card=replace(data.card, notes=(*data.card.notes, f"{note}.")))
        store.keep(data)
        brief = self.brief.changed(domain=data.name, name=f"{self.brief.name}, simulated")
        brief = store.remember(brief)
        whole, domain = bind(brief).brief, domains.measured_domain(brief)
        limits = [limit for limit in whole.limits if limit.metric not in domain.own_data.guards]
        problem = Problem(domain, whole.changed(limits=limits))
        origin = Origin(
            verb="simulate",
            settings={"count": len(calls), **settings},
            seed=self.seed,
            model=self.domain.name,
            guide=PREDICTION,
            device=str(self.device),
            sampling_seconds=round(seconds, 3),
        )
        x = design_tensor(domain, data.rows.designs[first:])
        run = scoring.score(baselines.of(problem, x.device), x, origin, silent)
        to_beat = summarise(measured_objectives(problem)[:first], problem.sign)
        run = Run(run.table, run.record.changed(training=to_beat))
        values = dict(zip(domain.own_data.outputs, data.rows.values[first:].T, strict=True))
        estimates = noise.estimates(self._learn(data), first)
        values |= estimates
        outputs = {name: torch.tensor(column) for name, column in values.items()}
        derived = domain.own_data.derive(x, outputs, problem.brief, problem.columns)
        values |= {c: v.numpy() for c, v in derived.items() if domain.own_data.outputs_in(c)}
        solver = f"estimate from the noisy results of {simulator}" if estimates else simulator
        return scoring.with_simulations(run, pd.DataFrame(values), failures, solver)

    def _data(self) -> Data:
        calls, data = self.journal.calls, self.domain.own_data.data
        if not calls:
            return data
        table = pd.DataFrame([call.design for call in calls]).rename(columns=self._ours)
        x = np.column_stack([column.coded(table[column.name]) for column in data.card.columns])
        y = np.array(
            [[call.values.get(n, np.nan) for n in self.domain.own_data.outputs] for call in calls]
        )
        more = results.screen(data, x, y, doubts.SIMULATED, data.card.kept)
        failed = np.array([bool(call.failure) for call in calls]) | np.isnan(more.values).any(1)
        return results.extend(data, replace(more, failed=failed))

    def _waiting(self, data: Data) -> NDArray:
        """(n,) which of the rows are starting rows that have not been tested."""
        is_start = np.arange(len(data.rows)) < self._first
        return is_start & np.isnan(data.rows.values).any(1) & ~data.rows.failed

    def _untried(self, data: Data, count: int) -> NDArray:
        """Starting rows that lack results, conformed to the brief, in a fixed random order."""
        order = np.random.default_rng(self.seed).permutation(np.flatnonzero(self._waiting(data)))
        given, columns = data.rows.designs[order[:4096]], data.card.columns
        x = Problem(self.domain, self.brief).conform(design_tensor(self.domain, given)).numpy()
        if self.domain.own_data.tabulated:  # a row that conforming only rounded keeps every digit
            steps = [0.51 * 10.0**-column.decimals for column in columns]
            x = np.where(abs(x - given) <= steps, given, x)
        called = data.rows.designs[self._first :]
        is_repeat = pd.Series(row_ids(np.vstack([called, x]))).duplicated().to_numpy()
        return x[~is_repeat[len(called) :]][:count]


def _fewest_results(data: Data) -> int:
    """How many results the output with the fewest has."""
    return int(np.isfinite(data.rows.values).sum(0).min())


def _doubt(values: NDArray) -> str:
    """Why a call with these doubted values counts as failed; empty if it has none."""
    odd = values[~np.isnan(values)]
    return f"it gave {odd[0]:.10g}, which is far from all other results" if len(odd) else ""


def _call(domain: domains.OwnDomain, design: dict, outcome: Outcome | str) -> Call:
    """The outcome under the domain's names. The simulator's may differ in case and spacing."""
    outcome = Outcome(failure=outcome) if isinstance(outcome, str) else outcome
    theirs = domain.own_data.card.original
    given = {column_key(name): value for name, value in outcome.values.items()}
    keys = {name: column_key(theirs.get(name, name)) for name in domain.own_data.outputs}
    if "" in given and len(keys) == 1:
        keys = dict.fromkeys(keys, "")
    values = {name: given[key] for name, key in keys.items() if abs(given.get(key, np.inf)) < 1e30}
    lacking = ", ".join(theirs.get(name, name) for name in keys if name not in values)
    failure = outcome.failure or (lacking and f"it gave no number for {lacking}")
    return Call(design, values, failure, outcome.seconds)

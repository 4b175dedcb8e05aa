"""The loop that proposes designs, has a simulator judge them, and learns from the results."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from rdd_core import registry
from rdd_core.briefs.schema import Brief
from rdd_core.diffusion.model import Model
from rdd_core.domain import parameter_table
from rdd_core.errors import InputError
from rdd_core.formats.tabular import column_key
from rdd_core.method.pretraining import default_model
from rdd_core.own_data import domain as domains
from rdd_core.own_data import importing, predictors, store
from rdd_core.own_data.outputs import PREDICTION
from rdd_core.own_data.predictors import Predictors
from rdd_core.own_data.store import Data
from rdd_core.problems import baseline as baselines
from rdd_core.problems.measurements import measured_objectives, summarise
from rdd_core.problems.problem import Problem, bind
from rdd_core.results import scoring
from rdd_core.results.record import Origin
from rdd_core.results.run import Run
from rdd_core.runtime.parallel import Pool
from rdd_core.runtime.progress import OnProgress, Progress, silent
from rdd_core.simulation import journal as journals
from rdd_core.simulation.isolation import Isolated, Outcome
from rdd_core.simulation.journal import Call, Journal
from rdd_core.simulation.proposing import propose_designs

BATCH = 10
_FIRST = 30  # results to have before a surrogate is trusted to choose
_HOPELESS = 20  # failures with no success, after which the simulator is taken to be set up wrongly
_REFIT_GROWTH = 1.4  # of the rows, at which the surrogates are chosen and calibrated afresh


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
        self.predictors: Predictors | None = None
        self.fitted_rows = 0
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
            designs = parameter_table(self.domain, x).rename(columns=theirs).to_dict("records")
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
        state = np.random.SeedSequence([self.seed, len(self.journal.calls)]).generate_state(1)
        fewest = fewest_results(data)
        if fewest < _FIRST and len(untried := self._untried(count)):
            return untried
        if self.model is None:
            self.model = default_model(self.domain, self.device, self.on_progress).copy()
        stale = fewest >= _REFIT_GROWTH * self.fitted_rows
        self.predictors = predictors.fit(data, silent, before=None if stale else self.predictors)
        self.fitted_rows = fewest if stale else self.fitted_rows
        domain = domains.OwnDomain(self.domain.name, data.card, self.predictors)
        generator = torch.Generator(self.device).manual_seed(int(state[0]))
        return propose_designs(domain, self.brief, self.model, count, generator)

    def run(self, simulator: str, settings: dict[str, Any], seconds: float) -> Run:
        """The run of the simulated designs. They join the stored data, for other verbs to use."""
        data, calls = self._data(), self.journal.calls
        if (fewest := fewest_results(data)) < importing.MIN_ROWS:
            raise InputError(
                f"There are {fewest} results, and a run takes {importing.MIN_ROWS}. They "
                f"are kept in {journals.CALLS}: repeat the command with a larger budget."
            )
        failures = [call.failure for call in calls]
        note = f"Added {len(calls):,} calls of {simulator}"
        if failed := list(filter(None, failures)):
            note += f", of which {len(failed):,} failed; the last: {failed[-1]}"
        data = replace(data, card=replace(data.card, notes=(*data.card.notes, f"{note}.")))
        store.keep(data)
        brief = self.brief.changed(domain=data.name, name=f"{self.brief.name}, simulated")
        store.remember(brief)
        whole, domain = bind(brief).brief, registry.find(data.name)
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
        first = len(self.domain.own_data.data.rows)
        x = torch.tensor(data.rows.designs[first:], dtype=torch.float32)
        run = scoring.score(baselines.of(problem, x.device), x, origin, silent)
        to_beat = summarise(measured_objectives(problem)[:first], problem.sign)
        run = Run(run.table, run.record.changed(training=to_beat))
        values = pd.DataFrame(data.rows.values[first:], columns=list(domain.own_data.outputs))
        return scoring.with_simulations(run, values, failures, simulator)

    def _data(self) -> Data:
        calls, data = self.journal.calls, self.domain.own_data.data
        if not calls:
            return data
        table = pd.DataFrame([call.design for call in calls]).rename(columns=self._ours)
        x = np.column_stack([column.coded(table[column.name]) for column in data.card.columns])
        y = np.array(
            [[call.values.get(n, np.nan) for n in self.domain.own_data.outputs] for call in calls]
        )
        return importing.extend(data, x, y, np.array([bool(c.failure) for c in calls]), ())

    def _untried(self, count: int) -> NDArray:
        """Starting rows that lack results, conformed to the brief, in a fixed random order."""
        rows, first = self._data().rows, len(self.domain.own_data.data.rows)
        waiting = np.flatnonzero(np.isnan(rows.values[:first]).any(1))
        x = rows.designs[np.random.default_rng(self.seed).permutation(waiting)[:4096]]
        x = Problem(self.domain, self.brief).conform(torch.tensor(x).float()).numpy()
        both = pd.DataFrame(np.vstack([rows.designs[first:].astype(np.float32), x]))
        return x[~both.duplicated().to_numpy()[len(rows) - first :]][:count]


def fewest_results(data: Data) -> int:
    """How many results the output with the fewest has."""
    return int(np.isfinite(data.rows.values).sum(0).min())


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

"""The verbs of the loop: `simulate` runs it, and `propose` gives one round to run by hand."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from rdd_core import registry, workflow
from rdd_core.brief import Brief
from rdd_core.diffusion.model import Model
from rdd_core.domain import Domain, decimals
from rdd_core.errors import InputError
from rdd_core.formats.files import csv_bytes
from rdd_core.formats.tabular import column_key
from rdd_core.problems import baseline as baselines
from rdd_core.problems.briefing import BriefLike, as_brief, as_problem
from rdd_core.problems.problem import Problem
from rdd_core.results import judging, keeping
from rdd_core.results.runs import Run
from rdd_core.runtime import parallel, storage
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import Progress, Report, silent
from rdd_core.settings import check
from rdd_core.simulation import journal as journals
from rdd_core.simulation.isolation import Isolated, Outcome
from rdd_core.simulation.journal import Call, Journal
from rdd_core.simulation.proposing import proposed
from rdd_core.simulation.simulators import Named, Simulator, name_of
from rdd_core.simulation.starting import built_in_simulator, on_data
from rdd_core.table import domain as domains
from rdd_core.table import importing, knowledge, store
from rdd_core.table.briefing import measured_domain
from rdd_core.table.knowledge import Knowledge
from rdd_core.table.store import Data
from rdd_core.views import Designs

BATCH = 10
_BY_HAND = 1.0  # niche radii: tests are noisy, so near copies would tell nothing
_FIRST = 30  # results to have before a surrogate is trusted to choose
_HOPELESS = 20  # failures with no success, after which the simulator is taken to be set up wrongly
_REFIT_GROWTH = 1.4  # of the rows, at which the surrogates are chosen and calibrated afresh


def simulate(
    brief: BriefLike,
    simulator: Simulator | str,
    *,
    out: str | Path,
    budget: int = 200,
    batch: int | None = None,
    timeout: float = 3600.0,
    outputs: Sequence[str] = (),
    seed: int = 0,
    device: str = "auto",
    report: Report = silent,
) -> Run:
    """Spend `budget` calls on the brief, and return the run of the designs that were simulated.

    Called again with the same `out`, it goes on from the journal there. See docs/own-data.md.

    Args:
        simulator: a function, a `Command`, "FILE.py:FUNCTION", "MODULE:FUNCTION" or "xfoil".
        batch: calls between refits; by default 10, or one for each worker.
        timeout: seconds that one call may take.
        outputs: for a built-in domain, what the simulator gives besides the objectives.
    """
    check(budget=budget, batch=batch, timeout=timeout, seed=seed)
    folder, place, began = Path(out), pick_device(device), time.perf_counter()
    if not (folder / journals.TASK).is_file():
        storage.require_free(folder)
    asked = as_brief(brief)
    brief = on_data(asked, outputs, report)
    domain = measured_domain(brief)
    if budget < (least := importing.MIN_ROWS - _fewest(domain.data)):
        raise InputError(f"The budget must be {least} or more, for enough results to learn from.")
    if isinstance(simulator, str):
        simulator = built_in_simulator(simulator, brief) or Named(simulator)
    name, isolated = name_of(simulator), Isolated(simulator, timeout)
    theirs = domain.card.original
    task = {
        "data": asked.domain,
        "outputs": list(domain.outputs),
        "simulator": name,
        "conditions": [asked.content().get("points"), _conditions(asked)],
    }
    with parallel.pool() as pool, journals.opened(folder, task) as journal:
        loop = _Loop(domain, brief, journal, place, seed, report)
        batch = batch or max(BATCH, pool.size)
        try:
            while (left := budget - len(journal.calls)) > 0:
                report(Progress(1 - left / budget, "Choosing the next designs"))
                x = loop.next(min(batch, left))
                designs = domain.frame(x).rename(columns=theirs).to_dict("records")
                if not designs:
                    break  # every design within reach has been simulated
                for index, outcome in pool.finishing(isolated, designs):
                    journal.add(_call(domain, designs[index], outcome))
                    done = len(journal.calls)
                    report(Progress(done / budget, f"Simulated {done:,} of {budget:,}"))
                journal.require_a_result(_HOPELESS)
        finally:
            isolated.close()
        journal.require_a_result(0)
        settings = {"budget": budget, "batch": batch, "timeout": timeout}
        run = loop.run(name, settings, time.perf_counter() - began)
        keeping.renew(folder, run)
    return run


def propose(
    brief: BriefLike,
    *,
    count: int = BATCH,
    seed: int = 0,
    device: str = "auto",
    out: str | Path | None = None,
    report: Report = silent,
) -> Designs:
    """The designs to test next. `out` gets them as CSV, with empty columns for the results."""
    check(batch=count, seed=seed)
    if out is not None:
        storage.require_new(Path(out))
    brief = as_brief(brief)
    domain = measured_domain(brief)
    setup = workflow.set_up(brief, None, "physics", seed, device, report)
    report(Progress(0.9, "Choosing the next designs"))
    x = decimals(proposed(domain, brief, setup.model.copy(), count, setup.generator, _BY_HAND))
    if not len(x):
        raise InputError("Every design within reach of the data has been tested already.")
    about = domain.provenance()
    names = [f"candidate-{row + 1:0{len(str(count))}}" for row in range(len(x))]
    designs = Designs(names, x, [*about["notes"], *about["warnings"]])
    if out is not None:
        storage.write_new(Path(out), csv_bytes(worksheet(domain, designs)))
    return designs


def worksheet(domain: Domain, designs: Designs) -> pd.DataFrame:
    """The candidates, and an empty column for each result."""
    table = domain.frame(designs.parameters).assign(**dict.fromkeys(domain.outputs, np.nan))
    if not domain.tabulated:  # their exported shapes go by these names
        table.insert(0, "name", list(designs.names))
    return table


class _Loop:
    """What is kept from round to round. All of it can be rebuilt from the journal."""

    def __init__(
        self,
        domain: domains.Learned,
        brief: Brief,
        journal: Journal,
        device: torch.device,
        seed: int,
        report: Report,
    ) -> None:
        self.domain, self.brief, self.journal = domain, brief, journal
        self.device, self.seed, self.report = device, seed, report
        self.model: Model | None = None
        self.known: Knowledge | None = None
        self.fitted_rows = 0
        self._ours = domain.card.renamed if domain.tabulated else {}

    def next(self, count: int) -> NDArray:
        data = self._data()
        state = np.random.SeedSequence([self.seed, len(self.journal.calls)]).generate_state(1)
        fewest = _fewest(data)
        if fewest < _FIRST and len(untried := self._untried(count)):
            return untried
        if self.model is None:
            self.model = workflow.default_model(self.domain, self.device, self.report).copy()
        stale = fewest >= _REFIT_GROWTH * self.fitted_rows
        self.known = knowledge.learned(data, silent, before=None if stale else self.known)
        self.fitted_rows = fewest if stale else self.fitted_rows
        domain = domains.built(self.domain.name, data.card, self.known)
        generator = torch.Generator(self.device).manual_seed(int(state[0]))
        return proposed(domain, self.brief, self.model, count, generator)

    def run(self, simulator: str, settings: dict[str, float], seconds: float) -> Run:
        """The simulated designs. They join the stored data, for any verb or page to go on from."""
        data, calls = self._data(), self.journal.calls
        if _fewest(data) < importing.MIN_ROWS:
            raise InputError(
                f"There are {_fewest(data)} results, and a run takes {importing.MIN_ROWS}. They "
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
        whole, domain = as_problem(brief).brief, registry.find(data.name)
        limits = [limit for limit in whole.limits if limit.metric not in domain.guards]
        problem = Problem(domain, whole.changed(limits=limits))
        record = {
            "verb": "simulate",
            "settings": {"count": len(calls), **settings},
            "seed": self.seed,
            "model": self.domain.name,
            "guide": domains.PREDICTION,
            "device": str(self.device),
            "sampling_seconds": round(seconds, 3),
        }
        first = len(self.domain.data.rows)
        x = torch.tensor(data.rows.designs[first:], dtype=torch.float32)
        run = judging.scored(baselines.of(problem, x.device), x, record, silent)
        run.record["training"] = judging.summary_of(
            judging.measured_objectives(problem)[:first], problem.sign
        )
        values = pd.DataFrame(data.rows.values[first:], columns=list(domain.outputs))
        return judging.simulated(run, values, failures, simulator)

    def _data(self) -> Data:
        calls, data = self.journal.calls, self.domain.data
        if not calls:
            return data
        table = pd.DataFrame([call.design for call in calls]).rename(columns=self._ours)
        x = np.column_stack([column.coded(table[column.name]) for column in data.card.columns])
        y = np.array([[call.values.get(n, np.nan) for n in self.domain.outputs] for call in calls])
        return importing.extended(data, x, y, np.array([bool(c.failure) for c in calls]), ())

    def _untried(self, count: int) -> NDArray:
        """Starting rows that lack results, conformed to the brief, in a fixed random order."""
        rows, first = self._data().rows, len(self.domain.data.rows)
        waiting = np.flatnonzero(np.isnan(rows.values[:first]).any(1))
        x = rows.designs[np.random.default_rng(self.seed).permutation(waiting)[:4096]]
        x = Problem(self.domain, self.brief).conform(torch.tensor(x).float()).numpy()
        both = pd.DataFrame(np.vstack([rows.designs[first:].astype(np.float32), x]))
        return x[~both.duplicated().to_numpy()[len(rows) - first :]][:count]


def _fewest(data: Data) -> int:
    """How many results the output with the fewest has."""
    return int(np.isfinite(data.rows.values).sum(0).min())


def _conditions(brief: Brief) -> dict[str, float]:
    return {name: v for name, v in brief.settings.items() if name not in domains.SETTINGS}


def _call(domain: domains.Learned, design: dict, outcome: Outcome | str) -> Call:
    """The outcome under the domain's names. The simulator's may differ in case and spacing."""
    outcome = Outcome(failure=outcome) if isinstance(outcome, str) else outcome
    theirs = domain.card.original
    given = {column_key(name): value for name, value in outcome.values.items()}
    keys = {name: column_key(theirs.get(name, name)) for name in domain.outputs}
    if "" in given and len(keys) == 1:
        keys = dict.fromkeys(keys, "")
    values = {name: given[key] for name, key in keys.items() if abs(given.get(key, np.inf)) < 1e30}
    lacking = ", ".join(theirs.get(name, name) for name in keys if name not in values)
    failure = outcome.failure or (lacking and f"it gave no number for {lacking}")
    return Call(design, values, failure, outcome.seconds)

"""A run's outcome in words. Figures are set against each other only if one solver gave both."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdd_core.domain import Fidelity
from rdd_core.formats.numbers import format_number
from rdd_core.problems.measurements import MEASURED
from rdd_core.problems.problem import DISTANCE, Problem
from rdd_core.results.record import VERIFIED, Record

_MOST_NAMED = 6  # of the limits that a design breaks


@dataclass(frozen=True)
class Comparison:
    """The objectives of a run's best design and of the one that it should beat, like for like.

    Attributes:
        solver: what gave the rival's figure.
        rival: where that design is from, such as "in training".
        estimated: whether both figures are the final solver's, though one design is verified.
    """

    ours: float
    theirs: float
    solver: str
    rival: str
    estimated: bool = False


def compare_best(best: pd.Series, record: Record) -> Comparison | None:
    """Set a run's best row against its start, or else against the best training design."""
    verified, start, training = best["verification"] == VERIFIED, record.start, record.training
    if start and start.objective is not None:
        if start.solver == best["solver"]:
            return Comparison(best["objective"], start.objective, start.solver, "for the start")
        solver, estimate = (
            (start.solver, start.objective) if verified else (best["solver"], start.estimate)
        )
        if estimate is None:
            return None
        return Comparison(best["estimate"], estimate, solver, "for the start", verified)
    if not training or training.best is None:
        return None
    if verified and training.verified_best is not None:
        return Comparison(
            best["objective"], training.verified_best, training.verifier, "in training"
        )
    estimated = verified and training.best_solver != MEASURED
    return Comparison(
        best["estimate"], training.best, training.best_solver, "in training", estimated
    )


def success(table: pd.DataFrame, record: Record, problem: Problem) -> str:
    """The outcome of a run in which some designs meet the brief."""
    best = table.iloc[0]
    text = f"{table['feasible'].sum():,} of {len(table):,} designs meet the brief."
    if problem.brief.pareto:
        front = table[table["pareto"]]
        return f"{text} {len(front)} of them form the Pareto front, by {front['solver'].iloc[0]}."
    doubt = best.get(f"{problem.columns[0]}_uncertainty", np.nan)
    spread = f" ± {doubt:.2g}" if len(problem.brief.objectives) == 1 and np.isfinite(doubt) else ""
    figure = f"{format_number(best['objective'])}{spread} ({best['solver']})"
    text = f"{text} {problem.objective_title}: best {figure}"
    if not (versus := compare_best(best, record)):
        return f"{text}."
    theirs = format_number(versus.theirs)
    if versus.estimated:
        ours = format_number(versus.ours)
        return f"{text}. By {versus.solver} it has {ours}, against {theirs} {versus.rival}."
    return f"{text}, against {theirs} ({versus.solver}) {versus.rival}."


def checked_beside(best: pd.Series, record: Record, problem: Problem) -> str:
    """Where the objective has a solver of its own, the first figure that the verifier did give."""
    has_own_solver = any(problem.metric(goal.metric).solver for goal in problem.brief.objectives)
    checked = [c for c, name in record.verified_solvers.items() if name != record.solvers.get(c)]
    if not (has_own_solver and checked and best["verification"] == VERIFIED):
        return ""
    column = checked[0]
    figure = f"{format_number(best[column])} ({record.verified_solvers[column]})"
    return f" {problem.title(column)} at the brief's operating point: {figure}."


def compare_with_reference(best: pd.Series, record: Record, problem: Problem) -> Comparison | None:
    """Set a run's best row against its reference, by the best solver that has measured both."""
    if not (reference := record.reference):
        return None
    alike = reference.solver == best["solver"]
    column = "objective" if alike else "estimate"
    if column not in reference.figures:
        return None
    solver = reference.solver if alike else problem.solver(Fidelity.FINAL)
    theirs = reference.figures[column]
    return Comparison(best[column], theirs, solver, reference.design.name, not alike)


def against_reference(best: pd.Series, record: Record, problem: Problem) -> list[str]:
    """Sentences on the design that the user set the run against, if there is one."""
    if not (reference := record.reference):
        return []
    name, verified = reference.design.name, reference.verification == VERIFIED
    versus = compare_with_reference(best, record, problem)
    basis = ""
    if reference.design.outline:
        is_measured = reference.solver != problem.solver(Fidelity.FINAL)
        own = is_measured and (problem.brief.pareto or not (versus and versus.estimated))
        basis = ", on its own points" if own else ", on its fit"
    if problem.brief.pareto:
        figures = " and ".join(
            f"{problem.title(o.metric)} {format_number(reference.figures.get(o.metric, np.nan))}"
            for o in problem.brief.objectives
        )
        text = f"{name} has {figures} ({reference.solver}{basis})."
    elif versus:
        text = f"{name} has {format_number(versus.theirs)} ({versus.solver}{basis})"
        if best["feasible"] and versus.theirs:
            gain = problem.sign * (versus.ours - versus.theirs) / abs(versus.theirs)
            same = "by that solver " if versus.estimated else ""
            text += f", so {same}the best is {abs(gain):.1%} {'better' if gain >= 0 else 'worse'}"
        text += "."
    else:
        text = f"{name} has no value for the objective."
    sentences = [f"The reference {text}"]
    if reference.verification and not verified:
        sentences.append(f"It could not be verified: {reference.verification.rstrip('.')}.")
    if reference.unmet:
        sentences.append(f"It breaks {'; '.join(reference.unmet.split('; ')[:_MOST_NAMED])}.")
    return sentences


def caveats(best: pd.Series, record: Record, problem: Problem) -> list[str]:
    """Sentences on what the best design loses against the start, and on where its figures hold."""
    start, rules = record.start, problem.domain.rules
    is_alike = start and start.solver == best["solver"] and best["feasible"]
    losses = rules.drawbacks(best.to_dict(), start.metrics) if start and is_alike else ""
    return [sentence for sentence in (losses, record.scope) if sentence]


def miss(table: pd.DataFrame, record: Record, problem: Problem, obstacles: pd.DataFrame) -> str:
    """The outcome of a run in which no design meets the brief. See `Run.obstacles`."""
    closest = table.iloc[record.closest_rank - 1]
    misses = [
        f"{row.limit} (it has {format_number(row.closest_design)}; met by {row.met_by:.0%})"
        for row in obstacles[obstacles["blocks"]].head(_MOST_NAMED).itertuples()
    ]
    broken = {bound.column for bound in problem.bounds if bound.label in closest["unmet"]}
    guards = problem.domain.own_data.guards
    remedies = [guards[name] for name in sorted(broken)] if broken <= {*guards} else []
    outcome = (
        f"No design meets the brief. The closest, rank {record.closest_rank} "
        f"({closest['solver']}), breaks "
        f"{'; '.join(misses) or 'no limit, but has no value for the objective'}."
    )
    return " ".join([outcome, *remedies])


def start_conflicts(record: Record, problem: Problem) -> list[str]:
    """Sentences on where the start and the brief disagree. The brief holds."""
    if not (record.start and problem.brief.start):
        return []
    figures, guards = record.start.metrics, problem.domain.own_data.guards
    broken = [
        f"{bound.label} (it has {format_number(figures[bound.column])})"
        for bound in problem.bounds
        if bound.column in figures.keys() - {DISTANCE, *guards}
        and bound.sign * (figures[bound.column] - bound.level) < 0
    ]
    sentences = [problem.brief.start.note] if problem.brief.start.note else []
    if broken:
        sentences.append(f"The start itself breaks {'; '.join(broken[:_MOST_NAMED])}.")
    return sentences

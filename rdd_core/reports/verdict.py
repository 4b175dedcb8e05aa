"""How a run's outcome is shown, so that a miss never looks like a success."""

from typing import Literal

from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run
from rdd_core.results.verdicts import compare_best, compare_with_reference


def with_tone(run: Run) -> tuple[str, Literal["success", "info", "warning"]]:
    """The verdict and its tone: "info" if the best is sound, but no better than its yardstick."""
    best, record, problem, text = run.table.iloc[0], run.record, run.problem, run.verdict()
    if not best["feasible"] or record.warnings:
        return text, "warning"
    if best["verification"] not in ("", VERIFIED):
        doubt = best["verification"].rstrip(".")
        return f"{text} The best could not be verified: {doubt}.", "warning"
    versus, ranked = (
        compare_with_reference(best, record, problem) or compare_best(best, record),
        problem.brief.objectives and not problem.brief.pareto,
    )
    if ranked and versus and problem.sign * (versus.ours - versus.theirs) <= 0:
        return text if record.reference else f"{text} That is no better.", "info"
    return text, "success"

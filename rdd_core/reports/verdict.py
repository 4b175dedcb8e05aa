"""How a run's outcome is shown, so that a miss never looks like a success."""

from typing import Literal

from rdd_core.results.run import VERIFIED, Run


def with_tone(run: Run) -> tuple[str, Literal["success", "info", "warning"]]:
    """The verdict and its tone: "info" if the best is sound, but no better than its yardstick."""
    best, record, problem, text = run.table.iloc[0], run.record, run.problem, run.verdict()
    if not best["feasible"] or record.warnings:
        return text, "warning"
    if best["verification"] not in ("", VERIFIED):
        doubt = best["verification"].rstrip(".")
        return f"{text} The best could not be verified: {doubt}.", "warning"
    to_beat = record.start.objective if record.start else record.training and record.training.best
    ranked = bool(problem.brief.objectives) and not problem.brief.pareto
    if ranked and to_beat is not None and problem.sign * (best["objective"] - to_beat) <= 0:
        return f"{text} That is no better.", "info"
    return text, "success"

"""The figures of the training designs under a brief, which a run records as those to beat."""

from pydantic import BaseModel


class TrainingSummary(BaseModel, frozen=True):
    """How many training designs there are and meet the brief, and the objectives of the latter.

    Attributes:
        verified_best, verifier: the best objective that a verifier confirmed, and its name.
    """

    designs: int
    meet_brief: int
    median: float | None
    median_solver: str
    best: float | None
    best_solver: str
    verified_best: float | None = None
    verifier: str = ""

"""The ranges of the verbs' options. It imports nothing heavy, so that mistakes are quick."""

from rdd_core.errors import InputError, unknown

ALGORITHMS = ("niches", "paper")
REWARDS = ("physics", "xgboost")

_RANGES: dict[str, tuple[str, float, float]] = {
    "count": ("The number of designs", 1, 1_000_000),
    "candidates": ("M", 1, 1_000_000),
    "temperature": ("α", 0.0, 1e12),
    "guidance_scale": ("The guidance scale", 0.0, 20.0),
    "effort": ("The effort", 0.01, 100.0),
    "seed": ("The seed", 0, 2**63 - 1),
    "steps": ("The number of steps", 1, 100_000_000),
    "rounds": ("The number of rounds", 1, 100_000),
    "verify": ("The number to verify", 0, 1_000_000),
    "budget": ("The budget", 1, 1_000_000),
    "batch": ("The batch", 1, 10_000),
    "timeout": ("The time-out", 0.01, 1e7),
    "workers": ("The number of workers", 1, 4096),
    "top": ("The number to export", 1, 1_000_000),
}


def check(algorithm: str = ALGORITHMS[0], **numbers: float | None) -> None:
    """Raise InputError for an option out of range. None stands for its default."""
    if algorithm not in ALGORITHMS:
        raise unknown("algorithm", algorithm, ALGORITHMS)
    for name, value in numbers.items():
        label, low, high = _RANGES[name]
        whole = isinstance(low, int)
        if value is not None and not (low <= value <= high and (not whole or value == int(value))):
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{label} must be {kind} from {low:,} to {high:,.0f}, not {value}.")

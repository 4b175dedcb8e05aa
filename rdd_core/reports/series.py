"""The kinds of run that plots set side by side, each with one name and one colour."""

from dataclasses import dataclass

from rdd_core.plots import palette
from rdd_core.results.run import Run

TRAINING, UNGUIDED, GUIDED = "Training data", "Pre-trained", "Guided"
TUNED, OPTIMISED = "Fine-tuned + guided", "Optimised"
COLOURS = {
    TRAINING: palette.GREY,
    UNGUIDED: palette.colour(1),
    GUIDED: palette.colour(0),
    TUNED: palette.colour(2),
    OPTIMISED: palette.colour(3),
}


@dataclass(frozen=True)
class Series:
    """A run under its name in plots. `key` tells it from every other."""

    name: str
    run: Run
    key: str
    colour: str

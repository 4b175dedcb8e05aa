"""How much work each stage of the search gets at an effort of 1.

Times are nominal seconds of the solver, counted by `Domain.cost` and never by the clock, so that a
seed repeats a search. They are shared out so that a whole search takes a minute at most.
"""

from dataclasses import dataclass

from rdd_core.search.tuning import Draw


@dataclass(frozen=True)
class Budget:
    """The rounds of fine-tuning, and the nominal seconds of each stage.

    Attributes:
        step: the first step of the polish, in spreads of the archive's leading designs.
    """

    rounds: int = 0
    tuning: float = 0
    polishing: float = 0
    step: float = 0.7
    spreading: float = 0


USUAL = Budget(rounds=8, tuning=6, polishing=13, spreading=11)
BEFORE_CORRECTION = Budget(rounds=8, tuning=6, polishing=9, spreading=7)
"""With a verifier, these stages are shorter, to leave time for the correction."""

NEAR_BEST = Budget(polishing=3, step=0.6, spreading=1)
"""A trusted model of winners needs no fine-tuning, and leaves the polish little to do."""

FIRST_SAMPLES, UNGUIDED_SAMPLES = (32, 10), 160
"""What such a model gives the search to start from: (designs, M), and some for their variety."""

CONVERGED = 2e-3
"""That polish ends when 30 generations gain less than this share of the objective."""

BEFORE_CENTRING = Budget(rounds=6, tuning=3, polishing=2)
EACH_CENTRING = Budget(polishing=2, spreading=8)
CENTRINGS, CENTRINGS_NEAR_BEST = 3, 2
"""Solvers that hold only near a centre are moved to the best design so often, and it climbs on."""

DIFFUSION_ALONE = Budget(rounds=20, tuning=22)
EACH_FAMILY = Budget(rounds=10, tuning=5, polishing=7, step=0.5)
AFTER_FAMILIES = Budget(polishing=4, step=0.4, spreading=6)
"""The families' own searches have done most of the climbing, so this one takes small steps."""

FINETUNING_ROUND = 0.75
"""The seconds of each round when fine-tuning is run by itself."""

OVERHEAD = 15e-6
"""The seconds that the search itself spends on each design, besides the solver."""

# The archive's capacity, in designs.
ARCHIVE, FAMILY_ARCHIVE, CORRECTION_ARCHIVE = 4096, 1024, 512

DRAWS = (Draw(1.0, 32, 8), Draw(0.5, 96, 6), Draw(0.25, 256, 6))
"""The guided samples of one round: a few fresh ones, and more that start near good designs."""

DRAWS_EVALUATIONS = 20_000
"""Roughly the designs that `DRAWS` has scored. Its counts are scaled to fit a round's budget."""

FEWEST_DRAWN = 6
LEARNING_STEPS = 50
"""The gradient steps of one round."""

# The model learns from this effective number of the best designs at first, and from this share of
# them in the last round. It starts broad, so that it does not settle on an early favourite.
FIRST_EFFECTIVE_SIZE, LAST_EFFECTIVE_SHARE = 400, 0.25

REFIT_DESIGNS = 2048
"""The leading designs on which a reward model is checked against the physics each round."""

CORRECTION = 20
"""The seconds of the correction by the verifier, over all of its rounds."""

CORRECTION_ROUNDS = 3
VERIFYING_SHARE = 0.55  # of the correction's seconds, over all rounds
CLIMBING_SHARE = 0.1  # of them, in each round
MOST_VERIFIED = 64  # in one round
CORRECTION_STEP = 0.15  # small, since the correction holds only near the designs that were checked

# The favourites that a correction hands on: the best that the verifier confirmed, and the leaders
# of the last climb, which it has not seen. A Pareto front needs more of them.
CONFIRMED_FAVOURITES, UNCHECKED_FAVOURITES, UNCHECKED_ON_FRONT = 3, 7, 60

CLOSING, CLOSING_ROUNDS = 10, 8
"""The verifier's seconds while closing in, and the most rounds. Both grow as the effort's root."""

CLOSING_UNMET = 4
"""It may take this many times the rounds while no design has met the brief."""

CLOSING_CLIMB = 1.5
"""The most seconds of the quick solvers between two verifications, whatever the effort."""

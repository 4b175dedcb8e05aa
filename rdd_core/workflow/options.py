"""The options of each verb. This module imports nothing heavy, so that help is quick."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rdd_core.runtime.progress import OnProgress, silent
from rdd_core.workflow.option import Option, Options

if TYPE_CHECKING:
    from rdd_core.briefs.schema import Brief
    from rdd_core.diffusion.model import Model
    from rdd_core.results.run import Run
    from rdd_core.simulation.simulators import Simulator

type BriefLike = Brief | str | Path
"""A brief, a preset's name, a TOML file, or a domain's name for its defaults."""

type RunLike = Run | str | Path
"""A run, its folder, or its id if it is kept."""

ALGORITHMS = ("niches", "paper")
PHYSICS, XGBOOST = REWARDS = ("physics", "xgboost")
SPLITS = ("random", "family")

_MILLION = 1_000_000


def _setting(label: str, help: str, flag: str, metavar: str, limits: tuple[float, float]) -> Option:
    return Option(label, help, flag, metavar, limits, setting=True)


def _out(help: str, metavar: str) -> Option:
    return Option("Output", help, metavar=metavar, required=True)


Seed = Annotated[int, Option("Seed", "of the random numbers", metavar="S", limits=(0, 2**63 - 1))]
Device = Annotated[str, Option("Device", "auto, cpu or cuda")]
Count = Annotated[int, _setting("Number of designs", "designs to return", "-n", "N", (1, _MILLION))]
Verify = Annotated[
    int,
    _setting("Number to verify", "designs to confirm by the best solver", "", "K", (0, _MILLION)),
]
Effort = Annotated[
    float, _setting("Effort", "scales the length of the search", "", "E", (0.01, 100.0))
]
Algorithm = Annotated[
    str, Option("Algorithm", "paper: Algorithm 1 as printed", choices=ALGORITHMS, setting=True)
]
Against = Annotated[
    str | Path | Mapping[str, Any] | None,
    Option("Reference", "a file or library design to set beside the best", metavar="FILE|NAME"),
]
"""A file, a library design's name, or the plain data of a run's `record.reference.design`."""

Folder = Annotated[
    str | Path | None, Option("Output", "a new or empty folder (among your data)", metavar="DIR")
]
NamedFolder = Annotated[str | Path | None, _out("a new or empty folder", "DIR")]


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(Options):
    """What every verb that samples a model under a reward takes."""

    model: Annotated[
        "Model | str | Path | None", Option("Model", "a model's id or folder (the usual one)")
    ] = None
    reward: Annotated[
        str | Path, Option("Reward", "physics, xgboost, or a reward model's id or folder")
    ] = PHYSICS
    seed: Seed = 0
    device: Device = "auto"
    out: Folder = None
    report: OnProgress = silent


@dataclass(frozen=True)
class GenerateOptions(SamplingOptions):
    """Guided sampling alone."""

    brief: BriefLike = "airfoil"
    _: KW_ONLY
    count: Count = 200
    candidates: Annotated[
        int, _setting("Candidates per step, M", "candidates a step", "-M", "M", (1, _MILLION))
    ] = 10
    temperature: Annotated[
        float, _setting("Temperature, α", "temperature; 0 is greedy", "--alpha", "A", (0.0, 1e12))
    ] = 0.0
    guidance_scale: Annotated[
        float, _setting("Guidance scale", "the push towards the targets", "", "W", (0.0, 20.0))
    ] = 1.0
    verify: Verify = 20
    against: Against = None


@dataclass(frozen=True)
class OptimizeOptions(SamplingOptions):
    """The whole method: fine-tune, sample, polish, verify."""

    brief: BriefLike
    _: KW_ONLY
    count: Count = 200
    algorithm: Algorithm = ALGORITHMS[0]
    effort: Effort = 1.0
    polish: Annotated[bool, Option("Polish", "diffusion alone", "--no-polish", setting=True)] = True
    verify: Verify = 20
    against: Against = None


@dataclass(frozen=True)
class FamilyOptions(SamplingOptions):
    """Optimise sections that blend along a span, and loft them.

    Attributes:
        along: each quantity's value at every station from the root, or one value for all.
    """

    brief: BriefLike
    _: KW_ONLY
    along: Mapping[str, float | Sequence[float]]
    step: Annotated[
        float | None,
        Option("Step", "how far a section may differ from the last", "", "D", (1e-4, 1.0)),
    ] = None
    count: Count = 20
    effort: Effort = 1.0
    verify: Verify = 4
    out: NamedFolder = None


@dataclass(frozen=True)
class FinetuneOptions(SamplingOptions):
    """Fine-tune a model towards a brief."""

    brief: BriefLike
    _: KW_ONLY
    algorithm: Algorithm = ALGORITHMS[0]
    rounds: Annotated[
        int | None, Option("Number of rounds", "(the algorithm's usual)", limits=(1, 100_000))
    ] = None


@dataclass(frozen=True)
class RepeatOptions(Options):
    """Make a run again from its seed."""

    run: RunLike
    _: KW_ONLY
    device: Annotated[str | None, Option("Device", "auto, cpu or cuda (the run's own)")] = None
    out: Folder = None
    report: OnProgress = silent


@dataclass(frozen=True)
class TrainOptions(Options):
    """Pre-train a diffusion model."""

    domain: str
    _: KW_ONLY
    denoiser: Annotated[
        str | None, Option("Denoiser", "mlp (default), winners, or for airfoils unet")
    ] = None
    steps: Annotated[
        int | None,
        Option("Number of steps", "(as for the shipped model)", limits=(1, 100 * _MILLION)),
    ] = None
    briefs: Annotated[
        int | None,
        Option("Number of briefs", "to solve for winners (as shipped)", limits=(16, 10 * _MILLION)),
    ] = None
    seed: Seed = 0
    device: Device = "auto"
    out: Folder = None
    report: OnProgress = silent


@dataclass(frozen=True)
class FitOptions(Options):
    """Fit an XGBoost reward model for a brief."""

    brief: BriefLike
    _: KW_ONLY
    trees: Annotated[int, Option("Trees", "the number of trees", limits=(1, 10_000))] = 600
    depth: Annotated[int, Option("Depth", "of each tree", limits=(1, 16))] = 7
    learning_rate: Annotated[
        float, Option("Learning rate", "how much each tree corrects", limits=(0.001, 1.0))
    ] = 0.08
    subsample: Annotated[
        float, Option("Share of rows a tree", "the share of rows a tree sees", limits=(0.05, 1.0))
    ] = 0.8
    split: Annotated[
        str, Option("Split", "hold out rows at random, or whole families", choices=SPLITS)
    ] = SPLITS[0]
    seed: Seed = 0
    out: Folder = None
    report: OnProgress = silent


@dataclass(frozen=True)
class SimulateOptions(Options):
    """Propose, simulate and learn, within a budget of calls.

    Attributes:
        simulator: a function, a `Command`, "FILE.py:FUNCTION", "MODULE:FUNCTION" or "xfoil".
        geometry: a format of `export`. Each design is written in it, and its path is the design's
            entry "file".
        outputs: for a built-in domain, what the simulator gives besides the objectives.
    """

    brief: BriefLike
    simulator: "Simulator | str"
    _: KW_ONLY
    out: Annotated[str | Path, _out("a new folder, or one to resume", "DIR")]
    budget: Annotated[int, _setting("Budget", "calls in all", "", "N", (1, _MILLION))] = 200
    batch: Annotated[
        int | None, _setting("Batch", "calls a round (10, or one a worker)", "", "N", (1, 10_000))
    ] = None
    timeout: Annotated[
        float, _setting("Time-out [s]", "of one call", "", "SECONDS", (0.01, 1e7))
    ] = 3600.0
    geometry: Annotated[
        str | None,
        Option("Geometry", "give each shape as a {file} of this format", metavar="FORMAT"),
    ] = None
    outputs: Sequence[str] = ()
    seed: Seed = 0
    device: Device = "auto"
    report: OnProgress = silent


@dataclass(frozen=True)
class ProposeOptions(Options):
    """Write the designs to test next, for a loop that you run by hand."""

    brief: BriefLike
    _: KW_ONLY
    count: Annotated[int, Option("Number of candidates", "candidates", "-n", "N", (1, 10_000))] = 10
    seed: Seed = 0
    device: Device = "auto"
    out: Annotated[str | Path | None, _out("a new CSV file", "FILE")] = None
    report: OnProgress = silent


@dataclass(frozen=True)
class ExportOptions(Options):
    """Write a run's best designs as files.

    Attributes:
        options: those of the format, such as a chord or a length.
    """

    run: "RunLike | None" = None
    _: KW_ONLY
    top: Annotated[
        int, Option("Number to export", "the best designs to take", "", "K", (1, _MILLION))
    ] = 10
    format: Annotated[
        str | None, Option("Format", "such as dat, csv, dxf, stl or offsets (the domain's first)")
    ] = None
    diverse: Annotated[bool, Option("Diverse", "take good designs that differ")] = False
    starred: Annotated[
        bool, Option("Starred", "the starred designs; with no RUN, of all kept runs")
    ] = False
    name: Annotated[
        str | None, Option("Name", "of the design and its file; several are numbered by rank")
    ] = None
    options: Mapping[str, float] | None = None
    out: NamedFolder = None


@dataclass(frozen=True)
class PolarOptions(Options):
    """Sweep sections by XFOIL, and write their polars.

    Attributes:
        designs: a file, a folder of them, a library design's name, or a run.
        conditions: such as `reynolds`. Several values of one give a polar for each.
    """

    designs: RunLike
    _: KW_ONLY
    top: Annotated[
        int, Option("Number of designs", "the best of a run to take", "", "K", (1, _MILLION))
    ] = 1
    format: Annotated[str | None, Option("Format", "csv (default), xfoil or aerodyn")] = None
    conditions: Mapping[str, float | Sequence[float]] | None = None
    out: NamedFolder = None
    report: OnProgress = silent


@dataclass(frozen=True)
class ReportOptions(Options):
    """Write one offline HTML page on a run."""

    run: RunLike
    out: Annotated[str | Path | None, _out("a new HTML file", "FILE")] = None


@dataclass(frozen=True, kw_only=True)
class FiguresOptions(Options):
    """Make the papers' figures afresh."""

    seed: Seed = 0
    quick: Annotated[bool, Option("Quick", "fewer designs and rounds")] = False
    device: Device = "auto"
    out: NamedFolder = None
    report: OnProgress = silent


@dataclass(frozen=True)
class AnalyzeOptions(Options):
    """Score the designs in files.

    Attributes:
        conditions: the operating point and settings to score them under; and for a hull as
            geometry, its draft and whatever is known of how it lies in its file.
    """

    files: Sequence[str | Path] | str | Path
    _: KW_ONLY
    domain: Annotated[str | None, Option("Domain", "(told from each file)")] = None
    conditions: Mapping[str, float | str] | None = None


VERBS: dict[str, type[Options]] = {
    "optimize": OptimizeOptions,
    "generate": GenerateOptions,
    "family": FamilyOptions,
    "export": ExportOptions,
    "polar": PolarOptions,
    "analyze": AnalyzeOptions,
    "train": TrainOptions,
    "fit": FitOptions,
    "finetune": FinetuneOptions,
    "simulate": SimulateOptions,
    "propose": ProposeOptions,
    "repeat": RepeatOptions,
    "report": ReportOptions,
    "figures": FiguresOptions,
}

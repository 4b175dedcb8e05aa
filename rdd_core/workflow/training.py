"""The verbs that make models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from rdd_core import registry, workspace
from rdd_core.method import optimizer, pretraining
from rdd_core.problems.briefing import BriefLike, as_problem
from rdd_core.results import repeating
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import Report, part, silent
from rdd_core.settings import ALGORITHMS, REWARDS, check
from rdd_core.workflow.preparing import ModelLike, Out, free, set_up

if TYPE_CHECKING:
    from rdd_core.surrogate import Surrogate


def train(
    domain: str,
    *,
    denoiser: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    out: Out = None,
    report: Report = silent,
) -> Path:
    """Pre-train a model, and return its folder: `out`, or a new one in the user's data folder."""
    check(steps=steps, seed=seed)
    folder = free(out) or workspace.new_folder("models")
    found = registry.find(domain)
    pretraining.pretrained(found, denoiser, steps, seed, pick_device(device), report).save(folder)
    return folder


def fit(
    brief: BriefLike, *, out: Out = None, report: Report = silent, **settings: Any
) -> tuple[Path, "Surrogate"]:
    """Fit an XGBoost reward model with these `surrogate.Settings`.

    `reward="xgboost"` takes the brief's newest one in the user's data folder.
    """
    from rdd_core import surrogate

    check(seed=settings.get("seed"))
    folder = free(out) or workspace.new_folder("surrogates")
    fitted = surrogate.fit(as_problem(brief), surrogate.Settings(**settings), report)
    fitted.save(folder)
    return folder, fitted


def finetune(
    brief: BriefLike,
    *,
    algorithm: str = ALGORITHMS[0],
    rounds: int | None = None,
    model: ModelLike = None,
    reward: str = REWARDS[0],
    seed: int = 0,
    device: str = "auto",
    out: Out = None,
    report: Report = silent,
) -> Path:
    """Fine-tune a model towards the brief, and return the new model's folder."""
    check(algorithm=algorithm, rounds=rounds, seed=seed)
    folder = free(out) or workspace.new_folder("models")
    setup = set_up(brief, model, reward, seed, device, part(report, 0, 0.05))
    tuned = optimizer.finetuned(setup, algorithm, rounds, part(report, 0.05, 1))
    named = str(brief) if isinstance(brief, str | Path) else "BRIEF.toml"
    words = ["rdd", "finetune", named, "--model", setup.record["model"], "--algorithm", algorithm]
    words += ["--rounds", tuned.card["settings"]["rounds"], "--reward", reward, "--seed", seed]
    tuned.copy(command=repeating.shell_line(words)).save(folder)
    return folder

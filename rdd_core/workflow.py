"""The verbs: all that pages, commands and the Python API call.

Each takes `report`, which is told of progress and may cancel by raising. Nothing is written until
the work is complete, and nothing that exists is overwritten.
"""

import functools
import shlex
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from rdd_core import registry, workspace
from rdd_core.diffusion import model as models
from rdd_core.diffusion.model import Model
from rdd_core.domain import Domain, Fidelity, filled
from rdd_core.errors import InputError, unknown
from rdd_core.formats.files import Upload, gather, safe_name
from rdd_core.method import generation, optimizer, pretraining
from rdd_core.problems import baseline as baselines
from rdd_core.problems.briefing import BriefLike, as_problem
from rdd_core.problems.problem import Problem
from rdd_core.results import judging, runs
from rdd_core.results.novelty import shortlist
from rdd_core.results.runs import Run
from rdd_core.runtime import storage
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import Progress, Report, part, silent
from rdd_core.settings import ALGORITHMS, REWARDS, check
from rdd_core.views import Designs

if TYPE_CHECKING:
    from rdd_core.surrogate import Surrogate

Out = str | Path | None
ModelLike = Model | str | Path | None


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
    folder = _free(out) or workspace.new_folder("models")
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
    folder = _free(out) or workspace.new_folder("surrogates")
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
    folder = _free(out) or workspace.new_folder("models")
    setup = set_up(brief, model, reward, seed, device, part(report, 0, 0.05))
    tuned = optimizer.finetuned(setup, algorithm, rounds, part(report, 0.05, 1))
    named = str(brief) if isinstance(brief, str | Path) else "BRIEF.toml"
    words = ["rdd", "finetune", named, "--model", setup.record["model"], "--algorithm", algorithm]
    words += ["--rounds", tuned.card["settings"]["rounds"], "--reward", reward, "--seed", seed]
    tuned.copy(command=shlex.join(map(str, words))).save(folder)
    return folder


def generate(
    brief: BriefLike = "airfoil",
    *,
    count: int = 200,
    candidates: int = 10,
    temperature: float = 0.0,
    guidance_scale: float = 1.0,
    model: ModelLike = None,
    reward: str = REWARDS[0],
    seed: int = 0,
    device: str = "auto",
    verify: int = judging.TOP,
    out: Out = None,
    report: Report = silent,
) -> Run:
    """Sample `count` designs under guidance (Algorithm 2), with no fine-tuning.

    Args:
        candidates: M, the candidates drawn at each step; 1 is plain DDPM.
        temperature: α, in spreads of the training data's objective; 0 is greedy.
        guidance_scale: of classifier-free guidance towards the brief's targets.
        reward: "physics", "xgboost", or the folder of a reward model.
        verify: how many of the best to confirm by the better solver, if one is installed.
    """
    settings: dict[str, Any] = {
        "count": count,
        "candidates": candidates,
        "temperature": temperature,
        "guidance_scale": guidance_scale,
    }
    check(**settings, seed=seed, verify=verify)
    folder = _free(out)
    setup = set_up(brief, model, reward, seed, device, part(report, 0, 0.1))
    began = time.perf_counter()
    x = generation.sampled(setup, report=part(report, 0.1, 0.7), **settings)
    record = {"verb": "generate", "settings": settings | {"verify": verify}}
    return _finish(setup, x, record, began, folder, part(report, 0.7, 1))


def optimize(
    brief: BriefLike,
    *,
    count: int = 200,
    algorithm: str = ALGORITHMS[0],
    effort: float = 1.0,
    polish: bool = True,
    model: ModelLike = None,
    reward: str = REWARDS[0],
    seed: int = 0,
    device: str = "auto",
    verify: int = judging.TOP,
    out: Out = None,
    report: Report = silent,
) -> Run:
    """The whole method: fine-tune, sample under guidance, polish, verify.

    Args:
        algorithm: "niches", or "paper" for Algorithms 1 and 2 as printed and nothing else.
        effort: scales the length of the search.
    """
    settings: dict[str, Any] = {"count": count, "algorithm": algorithm, "effort": effort}
    check(**settings, seed=seed, verify=verify)
    folder = _free(out)
    setup = set_up(brief, model, reward, seed, device, part(report, 0, 0.05))
    began = time.perf_counter()
    settings["polish"] = polish
    x = optimizer.optimized(setup, report=part(report, 0.05, 0.8), **settings)
    record = {"verb": "optimize", "settings": settings | {"verify": verify}}
    return _finish(setup, x, record, began, folder, part(report, 0.8, 1))


def export(
    run: Run | str | Path,
    *,
    top: int = 10,
    format: str | None = None,
    diverse: bool = False,
    options: Mapping[str, float] | None = None,
    out: Out = None,
) -> dict[str, bytes]:
    """Files of the run's `top` designs, by names that sort by rank.

    With `diverse`, they are a shortlist of good designs that differ from each other.
    """
    check(top=top)
    folder = _free(out)
    run = run if isinstance(run, Run) else runs.load(Path(run))
    rows = shortlist(run, top) if diverse else range(min(top, len(run.table)))
    files = exported(run.problem.domain.name, run.designs(rows), format, options)
    if folder:
        storage.write_folder(folder, files)
    return files


def exported(
    domain: str, designs: Designs, format: str | None, options: Mapping[str, float] | None = None
) -> dict[str, bytes]:
    """Any designs as files, by name."""
    exporters = registry.find(domain).views().exporters
    format = format or next(iter(exporters))
    if format not in exporters:
        raise unknown(f"format for {domain} designs:", format, exporters)
    exporter = exporters[format]
    options = filled(exporter.fields, options or {}, f"the {format} export")
    return {
        safe_name(name) + exporter.suffix: exporter.write(parameters, name, options)
        for name, parameters in zip(designs.names, designs.parameters, strict=True)
    }


def analyze(
    files: Sequence[str | Path] | str | Path,
    *,
    domain: str | None = None,
    conditions: Mapping[str, float] | None = None,
) -> list[dict[str, Any]]:
    """Plain data on each design in the files, by the final solver."""
    uploads = gather([files] if isinstance(files, str | Path) else files)
    return [
        design
        for upload in uploads
        for design in registry.find(domain or _domain_of(upload))
        .views()
        .analyze(upload, conditions or {})
    ]


def _domain_of(upload: Upload) -> str:
    """The domain whose own files look like this one; the first reads whatever is left."""
    first, *others = registry.BUILT_IN
    return next((name for name in others if registry.find(name).views().claims(upload)), first)


def _free(out: Out) -> Path | None:
    if out is not None:
        storage.require_free(Path(out))
    return None if out is None else Path(out)


def set_up(
    brief: BriefLike, model: ModelLike, reward: str, seed: int, device: str, report: Report
) -> generation.Setup:
    """The problem with its model, its guide and its training data, each made if need be."""
    problem, place = as_problem(brief), pick_device(device)
    domain, name = problem.domain, "unsaved"
    if not isinstance(model, Model):
        pretraining.prepare(domain, place, report)
        folder = workspace.model_folder(domain.name, model)
        name = str(folder) if model and folder == Path(model) else folder.name
        model = _stored_model(folder, place)
    if model.card["domain"] != domain.name:
        raise InputError(f"Model {name} makes {model.card['domain']} designs, not {domain.name}.")
    surrogate, guide = _surrogate(problem, reward, report)
    domain.dataset(report)
    report(Progress(1, "Scoring the training data under this brief"))
    record = {"seed": seed, "model": name, "reward": reward, "guide": guide, "device": str(place)}
    generator = torch.Generator(place).manual_seed(seed)
    return generation.Setup(baselines.of(problem, place), model, surrogate, generator, record)


def default_model(domain: Domain, device: torch.device, report: Report = silent) -> Model:
    """The pre-trained model, which for the user's own data is made on first use."""
    pretraining.prepare(domain, device, report)
    return _stored_model(workspace.model_folder(domain.name, None), device)


def _stored_model(folder: Path, device: torch.device) -> Model:
    return _load_model(folder.resolve(), (folder / models.CARD).stat().st_mtime_ns, device)


@functools.lru_cache(maxsize=8)
def _load_model(folder: Path, modified: int, device: torch.device) -> Model:
    return models.load(folder, device)


def _surrogate(problem: Problem, reward: str, report: Report) -> tuple["Surrogate | None", str]:
    """The reward model that `reward` names, if it names one, and the guide's name."""
    if reward == "physics":
        return None, problem.domain.solvers[Fidelity.DRAFT]
    folder: Path | None = None
    if reward != "xgboost":
        try:
            folder = workspace.find("surrogates", reward)
        except InputError:
            raise unknown("reward", reward, REWARDS) from None
    from rdd_core import surrogate

    if reward == "xgboost":
        key, stored = surrogate.key(problem), workspace.listing("surrogates")
        folder = next((path for path, card in stored.items() if card["key"] == key), None)
    folder = folder or fit(problem.brief, report=report)[0]
    return surrogate.load(folder, problem), f"{surrogate.NAME} {folder.name}"


def _finish(
    setup: generation.Setup,
    x: torch.Tensor,
    record: dict[str, Any],
    began: float,
    folder: Path | None,
    report: Report,
) -> Run:
    x = x.cpu()  # waits for a GPU to finish
    record = record | setup.record | {"sampling_seconds": round(time.perf_counter() - began, 3)}
    if setup.problem.brief.start:
        record["start"] = {"fit": generation.start_fit(setup)}
    run = judging.scored(setup.baseline, x.to(setup.model.device), record, part(report, 0, 0.3))
    run = judging.verified(run, record["settings"]["verify"], part(report, 0.3, 1))
    if folder:
        run.save(folder)
    return run

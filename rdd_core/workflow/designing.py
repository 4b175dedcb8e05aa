"""The verbs that make runs."""

import time
from pathlib import Path
from typing import Any

import torch

from rdd_core import brief as briefs
from rdd_core.method import generation, optimizer
from rdd_core.problems.briefing import BriefLike
from rdd_core.results import catalogue, judging, repeating
from rdd_core.results.catalogue import RunLike
from rdd_core.results.runs import Run
from rdd_core.runtime.progress import Report, part, silent
from rdd_core.settings import ALGORITHMS, REWARDS, check
from rdd_core.workflow.preparing import ModelLike, Out, free, set_up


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
        reward: "physics", "xgboost", or a reward model's folder or id.
        verify: how many of the best to confirm by the better solver, if one is installed.
    """
    settings: dict[str, Any] = {
        "count": count,
        "candidates": candidates,
        "temperature": temperature,
        "guidance_scale": guidance_scale,
    }
    check(**settings, seed=seed, verify=verify)
    folder = free(out)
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
    folder = free(out)
    setup = set_up(brief, model, reward, seed, device, part(report, 0, 0.05))
    began = time.perf_counter()
    settings["polish"] = polish
    x = optimizer.optimized(setup, report=part(report, 0.05, 0.8), **settings)
    record = {"verb": "optimize", "settings": settings | {"verify": verify}}
    return _finish(setup, x, record, began, folder, part(report, 0.8, 1))


def repeat(run: RunLike, *, out: Out = None, report: Report = silent) -> Run:
    """Make the run again from its brief, settings, models and seed."""
    verb, options = repeating.repetition(catalogue.load(run))
    options["brief"] = briefs.parse(options["brief"])
    return (generate if verb == "generate" else optimize)(**options, out=out, report=report)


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
    if setup.problem.domain.tabulated and (distinct := len(x.unique(dim=0))) < len(x):
        copies = f"Only {distinct:,} of the designs differ, as few combinations are within reach."
        run.record["warnings"] = [*run.record["warnings"], copies]
    if folder:
        run.save(folder)
    return run

"""The verb `repeat`, and the way from a run's record back to the call that made it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rdd_core import registry
from rdd_core.briefs.loading import load_brief, preset_names
from rdd_core.briefs.schema import Brief, parse_brief
from rdd_core.domain import complete_brief
from rdd_core.errors import InputError
from rdd_core.results.run import Run
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.compute import device_or_cpu
from rdd_core.workflow import catalogue
from rdd_core.workflow.command_line import command_line
from rdd_core.workflow.generate import generate
from rdd_core.workflow.optimize import optimize
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import PHYSICS, XGBOOST, RepeatOptions
from rdd_core.workflow.setup import UNSAVED

BRIEF_FILE = "brief.toml"

_REPEATABLE: dict[str, Callable[..., Run]] = {"generate": generate, "optimize": optimize}


@verb(RepeatOptions)
def repeat(options: RepeatOptions) -> Run:
    """Make the run again from its brief, settings, models and seed."""
    name, arguments = repetition(catalogue.load(options.run), options.device)
    arguments["brief"] = parse_brief(arguments["brief"])
    return _REPEATABLE[name](**arguments, out=options.out, report=options.report)


def repetition(run: Run, device: str | None = None) -> tuple[str, dict[str, Any]]:
    """The verb and its arguments as plain data, as `jobs.start` takes them.

    Unless a `device` is given, it is the run's own, or the CPU if that one is not here.

    Raises:
        InputError: saying why, if the run cannot be repeated.
    """
    record = run.record
    if record.verb not in _REPEATABLE:
        raise _cannot(
            "its figures came from your simulator. Give `rdd simulate` the same options and a "
            "new folder"
        )
    domain = record.brief.domain
    if record.data and not (storage.home() / "data" / domain).is_dir():
        raise _cannot("its data is not kept here. Load the same file with the same columns again")
    against = {"against": record.reference.design.model_dump()} if record.reference else {}
    return record.verb, {
        "brief": record.brief.content(),
        **record.settings,
        **against,
        "model": _model(record.model, domain),
        "reward": _reward(record.reward, record.guide),
        "seed": record.seed,
        "device": device or str(device_or_cpu(record.device)),
    }


def command(run: Run, folder: Path | None = None) -> str:
    """The line that repeats the run in this platform's shell.

    A run of a preset has every option spelt out, to work on any machine. Any other brief, or a
    reference, is read from the run's `folder`; with none, the line expects it in `BRIEF_FILE`.

    Raises:
        InputError: saying why, if the run cannot be repeated.
    """
    name, options = repetition(run, run.record.device)
    preset = _preset(run)
    reference = run.record.reference
    if folder and (reference or not preset):
        return command_line("repeat", workspace.reference("runs", folder), {})
    del options["brief"]
    if reference:
        options["against"] = reference.design.source
    return command_line(name, preset or BRIEF_FILE, options)


def _preset(run: Run) -> str | None:
    domain, brief = run.problem.domain, run.problem.brief
    named = {name: load_brief(name) for name in preset_names()}
    named |= {name: Brief(domain=name) for name in registry.BUILT_IN}
    same = (
        n
        for n, b in named.items()
        if b.domain == domain.name and complete_brief(domain, b) == brief
    )
    return next(same, None)


def _model(name: str, domain: str) -> str:
    if name == UNSAVED:
        raise _cannot("its model was never saved")
    if name == domain:  # the default, which for the user's own data is made again if need be
        return name
    try:
        return workspace.reference("models", workspace.model_folder(domain, name))
    except InputError:
        raise _cannot(f"its model, {name}, has been deleted or moved") from None


def _reward(reward: str | None, guide: str) -> str:
    """The very reward model that guided the run, as "xgboost" may mean a newer one by now."""
    if reward in (None, PHYSICS):
        return PHYSICS
    name = guide.rpartition(" ")[2] if reward == XGBOOST else str(reward)
    try:
        return workspace.reference("surrogates", workspace.find("surrogates", name))
    except InputError:
        raise _cannot(f"its reward model, {name}, has been deleted or moved") from None


def _cannot(reason: str) -> InputError:
    return InputError(f"This run cannot be repeated: {reason}.")

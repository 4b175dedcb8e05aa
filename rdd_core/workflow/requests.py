"""What a user of the app asks for: a brief, trial targets and a start, kept as separate parts.

The parts are combined only to make a problem, so taking one away gives back the others as they
were. The app's first page imports this module, so it must not import PyTorch or pandas at the top.
"""

import functools
import tomllib
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel, ValidationError, field_serializer

from rdd_core import registry
from rdd_core.briefs import editing
from rdd_core.briefs.loading import brief_from_toml, load_brief, preset_names
from rdd_core.briefs.schema import Brief, Number, Positive
from rdd_core.errors import InputError
from rdd_core.runtime import storage

if TYPE_CHECKING:
    from rdd_core.domain import Domain
    from rdd_core.problems.problem import Problem
    from rdd_core.views import Designs

_FILE = "request.json"


class Trial(BaseModel, frozen=True):
    """Targets that are being tried on top of a brief.

    Attributes:
        targets: those that are added, or given another value than the brief's.
        dropped: the brief's own targets that are switched off.
        point: the conditions of one operating point to use in place of the brief's points.
        alone: whether the brief's objectives and own limits are set aside.
    """

    targets: dict[str, Number] = {}
    dropped: tuple[str, ...] = ()
    point: dict[str, Number] | None = None
    alone: bool = False

    def all_targets(self, brief: Brief) -> dict[str, float]:
        """The targets that hold under this trial, with those of the brief that it leaves alone."""
        kept = {name: value for name, value in brief.targets.items() if name not in self.dropped}
        return kept | self.targets


class StartChoice(BaseModel, frozen=True):
    """A design to start from, with the arguments of `briefs.started`.

    Attributes:
        conditions: values of the domain's `start_fields`, in place of the brief's.
        own_size: whether the brief's own targets are set aside, so that the start is not scaled.
        warnings: on how the design was read, such as that its file is fitted poorly.
    """

    name: str
    parameters: tuple[Number, ...]
    distance: Positive | None = None
    hold: bool = True
    lock: tuple[str, ...] = ()
    conditions: dict[str, Number] = {}
    own_size: bool = False
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, designs: "Designs") -> "StartChoice":
        """The first of these designs, with the usual settings."""
        name, parameters = designs.names[0], designs.parameters[0].tolist()
        return cls(name=name, parameters=parameters, warnings=tuple(designs.warnings))


class Request(BaseModel, frozen=True):
    """A brief, and what is laid over it."""

    brief: Brief
    trial: Trial | None = None
    start: StartChoice | None = None

    @field_serializer("brief")
    def _brief_content(self, brief: Brief) -> dict[str, Any]:
        return brief.content()

    def changed(self, **parts: Any) -> "Request":
        """A copy with these parts replaced."""
        return self.model_copy(update=parts)

    def without(self, part: str) -> "Request":
        """A copy with no "trial", or with no "start": not even one that the brief came with."""
        brief = editing.without_start(self.brief) if part == "start" else self.brief
        return self.changed(brief=brief, **{part: None})

    def with_brief(self, brief: Brief) -> "Request":
        """The request with its brief edited. What is edited outranks the trial and the start."""
        targets, conditions = _edited(self.brief.targets, brief.targets), set[str]()
        for old, new in zip_longest(_conditions(self.brief), _conditions(brief)):
            conditions |= _edited(old or {}, new or {})
        trial, start = self.trial, self.start
        if trial:
            kept = {name: value for name, value in trial.targets.items() if name not in targets}
            dropped = tuple(name for name in trial.dropped if name not in targets)
            trial = trial.model_copy(update={"targets": kept, "dropped": dropped})
            trial = trial if kept or dropped or trial.alone else None
        if start:
            for same in self.domain().rules.alternatives:
                if conditions.intersection(same):
                    conditions.update(same)
            kept = {k: v for k, v in start.conditions.items() if k not in conditions | targets}
            own_size = start.own_size and not targets
            start = start.model_copy(update={"conditions": kept, "own_size": own_size})
        return Request(brief=brief, trial=trial, start=start)

    def domain(self) -> "Domain":
        return registry.find(self.brief.domain)

    def combined(self) -> Brief:
        """The one brief that the parts make together."""
        from rdd_core.views import Designs
        from rdd_core.workflow.briefs import amended, started

        brief, trial, start = self.brief, self.trial, self.start
        if start and start.own_size:
            brief = brief.changed(targets={})
        if trial:
            targets = trial.all_targets(brief)
            brief = editing.with_targets(brief, targets, trial.point, alone=trial.alone)
        if not start:
            return brief
        if len(start.parameters) != len(self.domain().parameters):
            raise InputError(f"The start, {start.name}, is not a design of this brief's kind.")
        design = Designs([start.name], np.array([start.parameters]))
        brief = amended(brief, conditions=start.conditions) if start.conditions else brief
        return started(brief, design, start.distance, hold=start.hold, lock=start.lock)

    def problem(self) -> "Problem":
        from rdd_core.workflow.briefs import as_problem

        return as_problem(self.combined())


@functools.cache
def presets() -> Mapping[str, Brief]:
    """The briefs that come with RDD, by name, with those of one domain together."""
    found = {name: load_brief(name) for name in preset_names()}
    return dict(sorted(found.items(), key=lambda item: [*registry.BUILT_IN].index(item[1].domain)))


def built_in_domains() -> dict[str, "Domain"]:
    """The domains that come with RDD, by name."""
    return {name: registry.find(name) for name in registry.BUILT_IN}


def opening_preset() -> str:
    """The name of the preset that the app opens on."""
    return tomllib.loads((storage.ROOT / "assets" / "app.toml").read_text("utf-8"))["opening_brief"]


def known_briefs() -> dict[str, Brief]:
    """The presets, and then the briefs that are stored with the user's data."""
    from rdd_core.own_data import store

    return {**presets(), **store.remembered()}


def read_brief(data: bytes, source: str) -> Brief:
    """The brief in TOML from a file or a link. `source` names that in error messages."""
    return brief_from_toml(data, source)


def keep(request: Request, folder: Path) -> None:
    """Note the parts in the folder of a run or of its job, since a run records only their sum."""
    if request.trial or request.start:
        storage.write_file(folder / _FILE, storage.record(request.model_dump(mode="json")))


def behind(brief: Brief, run_id: str) -> Request:
    """The request that a run with this completed brief was made from.

    That is the parts that were kept with it, or a known brief that asks the same, or else the
    run's own brief.
    """
    known = [b for b in known_briefs().values() if (b.name, b.domain) == (brief.name, brief.domain)]
    for request in (*_kept_with(run_id), *(Request(brief=each) for each in known)):
        try:
            if request.problem().brief == brief:
                return request
        except InputError:  # a later version of RDD may refuse what an earlier one ran
            continue
    return Request(brief=brief)


def _conditions(brief: Brief) -> list[dict[str, Any]]:
    return [brief.settings, *(point.conditions for point in brief.points)]


def _edited(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    """The names that are added, removed or given another value."""
    return {name for name in {*old, *new} if old.get(name) != new.get(name)}


def _kept_with(run_id: str) -> list[Request]:
    files = [storage.home() / kind / run_id / _FILE for kind in ("runs", "jobs")]
    try:
        return [Request.model_validate(storage.read_record(f)) for f in files if f.is_file()]
    except (InputError, ValidationError):  # the run's own brief still says all that was asked
        return []

"""A domain whose training designs are the user's, and whose extra metrics are learned from them."""

import functools
import math
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from typing import Any

import torch
from filelock import FileLock
from torch import Tensor

from rdd_core import registry
from rdd_core.brief import Brief, Limit, Objective
from rdd_core.domain import Dataset, Domain, Fidelity, Field, Metric
from rdd_core.errors import InputError, unknown
from rdd_core.formats.tabular import column_key
from rdd_core.runtime.progress import Report, silent
from rdd_core.table import knowledge, store
from rdd_core.table.importing import EXTRAPOLATION, SAFETY, UNCERTAINTY
from rdd_core.table.knowledge import Knowledge
from rdd_core.table.plain import Tabulated
from rdd_core.table.store import TABLE, Card, Data

PREDICTION = "prediction from your data"
GUARDS = (Limit(metric=EXTRAPOLATION, max=1), Limit(metric=SAFETY, min=0))
SETTINGS = {
    "pessimism": Field(
        "Pessimism", "σ", 1.0, -5, 5, "Uncertainties held against the objective while searching"
    ),
    "caution": Field(
        "Caution", "σ", 2.0, 0, 10, "Uncertainties to stay inside each output's limit"
    ),
}
_REMEDIES = {
    EXTRAPOLATION: f"No rows lie near there: add some, or raise the limit on {EXTRAPOLATION}.",
    SAFETY: "The predictions are too uncertain to be sure of the limits: add rows, or lower the "
    "setting called caution.",
}
_ADAPTING_STEPS = 500
_HINT_SECONDS = 5e-5


class Learned(Domain):
    """Mixed into `Tabulated` or a built-in domain, which `super()` then stands for."""

    def __init__(self, name: str, card: Card, known: Knowledge | None = None) -> None:
        self.name, self.card, self._known = name, card, known
        self.parameters = tuple(column.name for column in card.columns)
        self.outputs = tuple(output.name for output in card.outputs)
        self._physics = dict(self.metrics)
        if card.kind == TABLE:
            self.title, self.solvers = (
                f"Designs of {card.title}",
                dict.fromkeys(Fidelity, PREDICTION),
            )
        else:
            self.title = f"{self.title} of {card.title}"
            kind, recipe = next(iter(self.recipes.items()))
            self.recipes = {kind: replace(recipe, steps=_ADAPTING_STEPS, parent=card.kind)}
        if self.outputs:
            self._add_outputs()

    @functools.cached_property
    def data(self) -> Data:
        if self._known:
            return self._known.data
        return Data(self.card, store.rows(self.name, self.card.title))

    def knowledge(self, report: Report = silent) -> Knowledge:
        """The outputs' predictors, which are fitted on first use and kept."""
        if self._known is None:
            data, folder = self.data, store.folder(self.name)
            with FileLock(folder / "fit.lock"):
                self._known = knowledge.learned(data, report, folder / "fit")
        return self._known

    def dataset(self, report: Report = silent) -> Dataset:
        rows, notes = self.data.rows, self.card.notes
        if all(output.low < output.high for output in self.card.outputs):
            notes += tuple(self.knowledge(report).notes())
        labels = dict(zip(self.outputs, rows.values.T, strict=True))
        return Dataset(rows.designs, rows.groups, labels, notes)

    def provenance(self) -> dict[str, Any]:
        known = self.knowledge()
        notes = [*self.card.notes, *known.notes()]
        return {"data": asdict(self.card), "notes": notes, "warnings": known.warnings()}

    def default_brief(self) -> Brief:
        brief = super().default_brief()  # type: ignore[safe-super]
        if not self.outputs:
            return brief
        goals = brief.objectives or [Objective(metric=self.outputs[0], goal="minimize")]
        return brief.changed(objectives=goals, limits=[*brief.limits, *GUARDS])

    def complete(self, brief: Brief) -> Brief:
        """Columns may be named in any letter case."""
        if self.card.kind == TABLE and (
            fixed := set(map(self.named, brief.locked)) & {*self.outputs}
        ):
            raise InputError(f"{fixed.pop()} is an output: give it a target or a limit instead.")
        return super().complete(with_names(brief, self.named))

    def named(self, name: str) -> str:
        """What the domain calls a column."""
        known = [*self.metrics, *self.parameters]
        if name in known:
            return name
        alike = [each for each in known if column_key(each) == column_key(name)]
        return alike[0] if len(alike) == 1 else name

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        """The final figures are plain predictions; those that guide are pessimistic."""
        own = {name for name in wanted if name in self.metrics and name not in self._physics}
        found = super().evaluate(x, brief, set(wanted) - own, fidelity)  # type: ignore[safe-super]
        limits = [limit for limit in brief.limits if limit.metric in self.outputs]
        needed = {name.removesuffix(UNCERTAINTY) for name in own} | own
        needed |= {limit.metric for limit in limits if SAFETY in own}
        for name in needed.intersection(self.outputs):
            found[name], found[name + UNCERTAINTY] = self.knowledge().predict(name, x)
        if EXTRAPOLATION in own:
            found[EXTRAPOLATION] = self.knowledge().extrapolation(x)
        if SAFETY in own:
            found[SAFETY] = self._safety(x, found, limits, _setting(brief, "caution"))
        for goal in brief.objectives if fidelity is not Fidelity.FINAL else ():
            if goal.metric in self.outputs and goal.metric in found:
                doubt = _setting(brief, "pessimism") * found[goal.metric + UNCERTAINTY]
                found[goal.metric] = _worsened(found[goal.metric], doubt, goal)
        return found

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        used = [name for name in wanted if name in self.outputs]
        seconds = super().cost(brief, set(wanted) - set(used), fidelity)  # type: ignore[safe-super]
        hinting = _HINT_SECONDS * bool(self.card.hints)
        return seconds + sum(self.knowledge().predictors[name].seconds + hinting for name in used)

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        return super().conform(x, self._at_own_size(brief))

    def conditions(self, brief: Brief) -> dict[str, float]:
        targets = {name: value for name, value in brief.targets.items() if name in self.outputs}
        return super().conditions(self._at_own_size(brief)) | targets

    def training_conditions(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
        rows, given = super().training_conditions(x, seed)
        values = torch.tensor(self.data.rows.values).to(x)[rows]
        whole = {n: v for n, v in zip(self.outputs, values.T, strict=True) if v.isfinite().all()}
        return rows, given | whole

    def verifier(self) -> str | None:
        """None with measured values, which no solver here could confirm."""
        return None if self.outputs else super().verifier()

    def _at_own_size(self, brief: Brief) -> Brief:
        if brief.start or not self.card.held:
            return brief
        return brief.model_copy(update={"locked": self.card.held | brief.locked})

    def _add_outputs(self) -> None:
        metrics, targets = dict(self.metrics), dict(self.target_fields)
        for output in self.card.outputs:
            name, span = output.name, output.high - output.low
            metrics[name] = Metric(
                name, solved=True, tolerance=span / 100 or None, source=PREDICTION
            )
            metrics[name + UNCERTAINTY] = Metric(f"Uncertainty of {name}", "σ", source=PREDICTION)
            if span:
                targets[name] = Field(name, "", output.low + span / 2, output.low, output.high)
        metrics[EXTRAPOLATION] = Metric("Distance from the data", "usual gaps", margin=0.01)
        metrics[SAFETY] = Metric("Room for uncertainty in the limits", "ranges", source=PREDICTION)
        self.metrics, self.target_fields, self.guards = metrics, targets, _REMEDIES
        self.setting_fields = {**self.setting_fields, **SETTINGS}
        doubts = [name + suffix for name in self.outputs for suffix in ("", UNCERTAINTY)]
        self.reported = (*doubts, EXTRAPOLATION, *self.reported)
        self.solvers = {
            level: name if name == PREDICTION else f"{PREDICTION} and {name}"
            for level, name in self.solvers.items()
        }
        self.caveat = (
            f"Figures for {', '.join(self.outputs)} are predictions, each with its uncertainty: "
            f"test a design before you rely on it. {self.caveat}"
        ).strip()

    def _safety(
        self, x: Tensor, found: dict[str, Tensor], limits: list[Limit], caution: float
    ) -> Tensor:
        """(n,) the least slack of a limit on an output once its uncertainty is taken off."""
        clearance = self.knowledge().clearance(x)
        slacks = [x.new_full((len(x),), math.inf) if clearance is None else clearance]
        spans = {output.name: output.high - output.low or 1.0 for output in self.card.outputs}
        for limit in limits:
            value, room = found[limit.metric], caution * found[limit.metric + UNCERTAINTY]
            if limit.min is not None and limit.max is not None:
                room = room.clamp(max=(limit.max - limit.min) / 4)
            for sign, level in ((1, limit.min), (-1, limit.max)):
                if level is not None:
                    size = min(abs(level) or math.inf, spans[limit.metric])
                    slacks.append((sign * (value - level) - room) / size)
        return torch.stack(slacks).amin(0).asinh().clamp(max=1)


def built(name: str, card: Card, known: Knowledge | None = None) -> Learned:
    if card.kind != TABLE and card.kind not in registry.BUILT_IN:
        raise unknown("kind of design", card.kind, [TABLE, *registry.BUILT_IN])
    base = Tabulated if card.kind == TABLE else type(registry.find(card.kind))
    return type(f"Learned{base.__name__}", (Learned, base), {})(name, card, known)


def with_names(brief: Brief, named: Callable[[str], str]) -> Brief:
    """The brief with `named` applied to the name of each metric and parameter."""
    return brief.changed(
        objectives=[o.model_copy(update={"metric": named(o.metric)}) for o in brief.objectives],
        limits=[limit.model_copy(update={"metric": named(limit.metric)}) for limit in brief.limits],
        targets={named(name): value for name, value in brief.targets.items()},
        locked={named(name): value for name, value in brief.locked.items()},
    )


def _setting(brief: Brief, name: str) -> float:
    return brief.settings.get(name, SETTINGS[name].default or 0.0)


def _worsened(value: Tensor, doubt: Tensor, goal: Objective) -> Tensor:
    """Optimism never takes a figure through 0, since costs are compared by their logarithms."""
    shifted = value + doubt * (1 if goal.goal == "minimize" else -1)
    hopeful = (doubt < 0) & (shifted / value < 0.1)
    return torch.where(hopeful, 0.1 * value, shifted)

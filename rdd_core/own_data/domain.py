"""A domain whose training designs are the user's, and whose extra metrics are learned from them."""

import functools
import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from rdd_core import registry
from rdd_core.briefs.editing import with_names
from rdd_core.briefs.schema import Brief, Limit, Objective
from rdd_core.domain import Domain, Fidelity
from rdd_core.domain.datasets import Dataset
from rdd_core.domain.parts import BriefRules, Recipe, Training, Verifier
from rdd_core.errors import InputError, unknown
from rdd_core.fields import Field, fill_in
from rdd_core.formats.tabular import column_key
from rdd_core.own_data import store
from rdd_core.own_data.outputs import GUARDS, PREDICTION, SETTINGS, UserData
from rdd_core.own_data.predictors import Predictors
from rdd_core.own_data.store import TABLE, Card, Data
from rdd_core.own_data.table import TableDesigns
from rdd_core.runtime.progress import OnProgress, silent

if TYPE_CHECKING:
    from rdd_core.views import Views

_ADAPTING_STEPS = 500  # of training a shipped model further on the user's shapes


class OwnDomain(Domain):
    """A wrapper that adds the user's data to a `base`: a built-in domain, or a table's columns."""

    own_data: UserData

    def __init__(self, name: str, card: Card, predictors: Predictors | None = None) -> None:
        if card.kind != TABLE and card.kind not in registry.BUILT_IN:
            raise unknown("kind of design", card.kind, [TABLE, *registry.BUILT_IN])
        self.own_data = own = UserData(name, card, predictors)
        self.base = base = TableDesigns(own) if own.tabulated else registry.find(card.kind)
        self.name, self.title = name, f"{base.title} of {card.title}"
        self.parameters, self.metrics = base.parameters, {**base.metrics, **own.metrics}
        self.distinct, self.distance = base.distinct, base.distance
        self.reported = (*own.reported, *base.reported)
        self.solvers, self.caveat = base.solvers, base.caveat
        self.rules, self.training = _OwnRules(self), _OwnTraining(base, own)
        if own.outputs and not own.tabulated:
            self.solvers = {level: f"{PREDICTION} and {s}" for level, s in base.solvers.items()}
        if own.outputs:
            self.caveat = (
                f"Figures for {', '.join(own.outputs)} are predictions, each with its uncertainty: "
                f"test a design before you rely on it. {base.caveat}"
            ).strip()

    def default_brief(self) -> Brief:
        brief, outputs = self.base.default_brief().changed(domain=self.name), self.own_data.outputs
        if not outputs:
            return brief
        goals = brief.objectives or [Objective(metric=outputs[0], goal="minimize")]
        return brief.changed(objectives=goals, limits=[*brief.limits, *GUARDS])

    def dataset(self, on_progress: OnProgress = silent) -> Dataset:
        return self.own_data.dataset(on_progress)

    def evaluate(
        self, x: Tensor, brief: Brief, wanted: Collection[str], fidelity: Fidelity
    ) -> dict[str, Tensor]:
        own = self.own_data
        predicted = {name for name in wanted if name in own.metrics or own.formula(name)}
        found = self.base.evaluate(x, brief, set(wanted) - predicted, fidelity)
        return found | self.own_data.evaluate(x, brief, predicted, fidelity)

    def cost(self, brief: Brief, wanted: Collection[str], fidelity: Fidelity) -> float:
        outputs = {name for column in wanted for name in self.own_data.outputs_in(column)}
        physics = self.base.cost(brief, set(wanted) - outputs, fidelity)
        return physics + self.own_data.cost(outputs)

    def signature(self, x: Tensor) -> Tensor:
        return self.base.signature(x)

    def distances(self, x: Tensor, origin: Tensor, brief: Brief) -> Tensor:
        return self.base.distances(x, origin, brief)

    def usual_distance(self, design: NDArray) -> float:
        return self.base.usual_distance(design)

    def attachments(self, parameters: NDArray) -> dict[str, bytes]:
        return self.base.attachments(parameters)

    def restore(self, attachments: Mapping[str, bytes]) -> None:
        self.base.restore(attachments)

    def views(self) -> "Views":
        return self.base.views()

    @property
    def verifier(self) -> Verifier | None:
        """There is none if the user measured values, since no solver here could confirm those."""
        return None if self.own_data.outputs else self.base.verifier

    def conform(self, x: Tensor, brief: Brief) -> Tensor:
        return self.base.conform(x, _at_own_size(brief, self.own_data.card))


class _OwnRules(BriefRules):
    """The base domain's rules, with targets and settings for the outputs."""

    def __init__(self, domain: OwnDomain) -> None:
        self._base, self._own = base, own = domain.base.rules, domain.own_data
        self._names = [*domain.metrics, *domain.parameters]
        self.point_fields, self.validity = base.point_fields, base.validity
        self.families, self.alternatives = base.families, base.alternatives
        self.setting_fields = {**base.setting_fields, **(SETTINGS if own.outputs else {})}
        self.target_fields = dict(base.target_fields) | {
            each.name: Field(each.name, "", (each.low + each.high) / 2, each.low, each.high)
            for each in own.card.outputs
            if each.low < each.high
        }

    def complete(self, brief: Brief, default: Brief) -> Brief:
        """As for the base domain, but columns may be named in any letter case."""
        brief = with_names(brief, self._spelling)
        if self._own.tabulated and (fixed := brief.locked.keys() & self._own.outputs):
            raise InputError(f"{fixed.pop()} is an output: give it a target or a limit instead.")
        whole = self._base.complete(brief, default)
        goals = brief.objectives or default.objectives
        if whole.objectives and any(goal.metric in self._own.outputs for goal in goals):
            return whole.changed(objectives=goals)  # a measured figure has no other form
        return whole

    def check(self, brief: Brief) -> None:
        fill_in(self.setting_fields, brief.settings, "the settings")
        physical = {k: v for k, v in brief.settings.items() if k in self._base.setting_fields}
        self._base.check(brief.model_copy(update={"settings": physical}))

    def implied_limits(self, brief: Brief) -> list[Limit]:
        return self._base.implied_limits(brief)

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        return self._base.holding(brief, design)

    def drawbacks(self, design: Mapping[str, float], start: Mapping[str, float]) -> str:
        return self._base.drawbacks(design, start)

    def scope(self, brief: Brief) -> str:
        return self._base.scope(brief)

    def _spelling(self, name: str) -> str:
        """What the domain calls the column or the formula that the user means."""
        if name in self._names:
            return name
        alike = [each for each in self._names if column_key(each) == column_key(name)]
        if len(alike) == 1:
            return alike[0]
        formula = self._own.formula(name)
        return formula.text if formula else name


class _OwnTraining(Training):
    """The base domain's training, with the outputs as more conditioning."""

    def __init__(self, base: Domain, own: UserData) -> None:
        self._base, self._own, self._parent = base.training, own, base.name
        self.context = self._base.context

    @property
    def recipes(self) -> Mapping[str, Recipe]:  # type: ignore[override]
        """A table's recipe depends on its rows, which are read only when they are needed."""
        if self._own.tabulated:
            return self._base.recipes
        kind, recipe = next(iter(self._base.recipes.items()))
        return {kind: replace(recipe, steps=_ADAPTING_STEPS, parent=self._parent)}

    def examples(self, x: Tensor, seed: int) -> tuple[Tensor, dict[str, Tensor]]:
        rows, given = self._base.examples(x, seed)
        values = torch.tensor(self._own.data.rows.values).to(x)[rows]
        columns = zip(self._own.outputs, values.T, strict=True)
        return rows, given | {name: v for name, v in columns if v.isfinite().all()}

    def conditioning(self, brief: Brief) -> dict[str, float]:
        targets = {name: v for name, v in brief.targets.items() if name in self._own.outputs}
        return self._base.conditioning(_at_own_size(brief, self._own.card)) | targets

    def features(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        return self._base.features(x, brief)


def find(name: str, described: dict[str, Any] | None) -> OwnDomain:
    """The domain of the data with this id. Failing that, a run's `described` card serves."""
    path = store.folder(name) / store.CARD
    if path.is_file():
        return _stored(name, path, path.stat().st_mtime_ns)
    if described is None:
        raise store.missing(name)
    return _absent(name, json.dumps(described))


def measured_domain(brief: Brief) -> OwnDomain:
    """The brief's domain, which must be made from the user's data and have outputs."""
    domain = registry.find(brief.domain)
    if not isinstance(domain, OwnDomain) or not domain.own_data.outputs:
        raise InputError("This needs a brief on your own data, with at least one output.")
    return domain


def in_own_terms(brief: Brief, data: Data) -> Brief:
    """The brief on this data, in which a name that the data has means the data's column."""
    ours = {column_key(c.name): c.name for c in data.card.outputs}
    ours |= {column_key(old): new for old, new in data.card.renamed.items()}
    exact = {c.name for c in (*data.card.columns, *data.card.outputs)}
    named = with_names(brief, lambda n: n if n in exact else ours.get(column_key(n), n))
    return named.changed(domain=data.name)


@functools.lru_cache(maxsize=16)
def _stored(name: str, card: Path, modified: int) -> OwnDomain:
    return OwnDomain(name, store.read_card(name))


@functools.lru_cache(maxsize=16)
def _absent(name: str, card: str) -> OwnDomain:
    return OwnDomain(name, Card.parse(json.loads(card)))


def _at_own_size(brief: Brief, card: Card) -> Brief:
    """Lock what the base domain would reset, such as a hull's length, at the data's own value."""
    if brief.start or not card.held:
        return brief
    return brief.model_copy(update={"locked": card.held | brief.locked})

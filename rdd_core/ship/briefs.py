"""What a ship brief may say, what it means when it says nothing, and the frame that it fixes."""

import functools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Limit, Objective, Point
from rdd_core.domain.parts import BriefRules
from rdd_core.errors import InputError, unknown
from rdd_core.fields import Field
from rdd_core.hydro import conditions
from rdd_core.hydro.analysis import LOADING_FIELDS
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.resistance import HIGHEST_FROUDE
from rdd_core.hydro.water import GRAVITY
from rdd_core.ship.designs import (
    CHANGE,
    KINDS,
    OWN,
    PARAMETERS,
    SHAPE,
    Frame,
    space_of,
    type_frame,
    usual_frame,
)
from rdd_core.ship.duty import USUAL_BAND, Duty
from rdd_core.ship.metrics import FLOW
from rdd_core.ship.parameters import TYPES
from rdd_core.ship.regions import REGION_NAMES

DEFAULT_TYPE = "container"
BOATS = ("yacht", "kayak")  # the types that have no propeller to make room for
IMO_LENGTH = 24.0  # [m]; the IS Code applies from here up
USUAL_DISTANCE = 0.08  # of the beam: how far a start may stray, unless that is stated

DEFAULT_BRIEF = Brief(
    domain="ship",
    points=(Point.model_validate({"froude": 0.25}),),
    objectives=(Objective(metric="band_resistance", goal="minimize"),),
    limits=(  # what a search would otherwise give away for less resistance
        Limit(metric="waterplane_ratio", min=0.98),
        Limit(metric="km_ratio", min=0.99),
        Limit(metric="deck_ratio", min=0.99),
        Limit(metric="propeller_ratio", min=0.97),
        Limit(metric="imo_margin", min=0),
        # The ship's weights must still balance over it, and the panel method, against the Delft
        # series, is too kind to buoyancy far forward.
        Limit(metric="lcb_shift", min=-1, max=1),
    ),
)

_LENGTHS = ("length", "beam", "depth", "draft")
_FULLNESS = {"volume", "displacement", "block_coefficient", "prismatic_coefficient"}
_BOX = {
    "freeze_from": Field("Freeze from", "m", None, 0, 1e4, "A box, aft of the foremost point"),
    "freeze_to": Field("Freeze to", "m", None, 0, 1e4, "The box's aft end"),
    "freeze_under": Field("Freeze under", "m", None, 1e-3, 1e3, "Its top, above the keel"),
}
_FREEZE_FIELDS = {
    f"freeze_{name}": Field(f"Freeze the {name}", "", 0, 0, 1, "That part of the start stays")
    for name in REGION_NAMES
} | _BOX
_FURTHEST = (2.0, 2.0, 2.5, 1.5)  # factors outside a type's usual proportions that still draw it
_PROPORTIONS = (
    "length / beam",
    "beam / draft",
    "depth / draft",
    "volume / (length × beam × draft)",
)
_SAME_VOLUME = 0.003


class ShipRules(BriefRules):
    point_fields = conditions.POINT_FIELDS | LOADING_FIELDS
    alternatives = (tuple(conditions.POINT_FIELDS), ("volume", "displacement"))
    setting_fields = {
        "band": Field(
            "Speed band", "", USUAL_BAND, 0, 0.3, "Each speed also stands for this share either way"
        ),
        **conditions.SETTING_FIELDS,
        "kg": replace(
            conditions.SETTING_FIELDS["kg"],
            help="Centre of gravity above the keel; else 0.6 of the depth, or 0.38 of the beam",
        ),
        "unit": Field("Unit of the start's file", "m", None, 1e-9, 1e6, "0.001 for millimetres"),
        **_FREEZE_FIELDS,
    }
    start_fields = {
        "draft": LOADING_FIELDS["draft"],
        "knots": replace(conditions.POINT_FIELDS["knots"], help="Else the brief's speed"),
        **_FREEZE_FIELDS,
    }
    target_fields = {
        "lcb": Field("LCB, forward of midships", "%", -1.0, -5, 5),
        "prismatic_coefficient": Field("Prismatic coefficient", "", 0.66, 0.5, 0.88),
        "volume": Field("Displaced volume", "m³", 47_000, 35_000, 60_000),
        "draft": Field("Design draft", "m", 10.0, 8, 13),
        "beam": Field("Beam", "m", 32.0, 26, 40),
    }

    def complete(self, brief: Brief, default: Brief) -> Brief:
        """A boat is not held to the IMO criteria, which are for ships, nor to a propeller.

        A brief that has its own word on the LCB is not held to the parent's. Targets for the
        geometry only describe a ship, so they leave it the usual objective.
        """
        if brief.default_limits:
            kind, length = _kind_and_length(brief)
            asked = {*brief.targets, *(limit.metric for limit in brief.limits)}
            asked |= {goal.metric for goal in brief.objectives}
            unfit = {
                "imo_margin": length < IMO_LENGTH,
                "propeller_ratio": kind in BOATS,
                "lcb_shift": "lcb" in asked,
            }
            limits = [limit for limit in default.limits if not unfit.get(limit.metric)]
            default = default.changed(limits=limits)
            if not brief.objectives and not any(split_place(n).name in FLOW for n in brief.targets):
                brief = brief.changed(objectives=default.objectives)
        return super().complete(brief, default)

    def check(self, brief: Brief) -> None:
        super().check(brief)
        if fixed := brief.locked.keys() & set(PARAMETERS[len(SHAPE) :]) - {"type"}:
            raise InputError(f"{fixed.pop()} follows from the brief's targets and its start.")
        for name, value in brief.locked.items():
            if name in SHAPE and not abs(float(value)) <= 1:
                raise InputError(f"{name} is a share of its range, from -1 to 1, not {value}.")
        if "volume" in brief.targets and "displacement" in brief.targets:
            raise InputError("Give a target for the volume or for the displacement, not for both.")
        if not brief.start and any(_frozen(brief, 1.0)):
            raise InputError("Only a start can have frozen regions: add one, with --start.")
        frame = frame_of(brief)
        if not frame.draft < frame.depth:
            raise InputError(
                f"The draft, {frame.draft:g} m, must be less than the depth, {frame.depth:g} m."
            )
        for point in brief.points:
            conditions.check_speed(point.conditions, frame.length)
        if frame.kind != OWN:
            _check_proportions(frame)
        _check_duty(brief, frame)

    def holding(self, brief: Brief, design: Tensor) -> Brief:
        """Hold the dimensions, and the displacement unless the brief has a word on that."""
        frame = frame_of(brief)
        held = {name: getattr(frame, name) for name in _LENGTHS}
        if not _asks_for_volume(brief):
            mesh = space_of(frame).mesh(design[0, : len(SHAPE)].double().numpy())
            held["volume"] = hydrostatics(mesh, frame.draft).volume
        rounded = {name: float(f"{value:.6g}") for name, value in held.items()}
        return brief.changed(targets=rounded | brief.targets)


def start_of(brief: Brief) -> NDArray | None:
    """The brief's starting design, if it has one."""
    if not brief.start:
        return None
    return np.array([brief.start.parameters[name] for name in PARAMETERS], np.float32).astype(float)


def stated_draft(brief: Brief) -> float | None:
    """The design draft [m]: the target, or else the deepest of the points' drafts."""
    drafts = [point.conditions["draft"] for point in brief.points if "draft" in point.conditions]
    is_at_each = drafts and len(drafts) == len(brief.points)
    return brief.targets.get("draft", max(drafts) if is_at_each else None)


def frees_volume(brief: Brief) -> bool:
    """Whether the search may make a form fuller or finer, as the brief asks but sets no volume."""
    return _stated_volume(brief) is None and _asks_for_volume(brief)


def frame_of(brief: Brief) -> Frame:
    """The parent and the dimensions that all of a brief's designs have."""
    return _remembered_frame(brief.model_dump_json())


@functools.lru_cache(maxsize=64)
def _remembered_frame(content: str) -> Frame:
    brief = Brief.model_validate_json(content)
    if (start := start_of(brief)) is None:
        return _fitted(_kind(brief), brief)
    assert brief.start
    frame, draft = Frame.of(start), stated_draft(brief)
    is_changed = start[CHANGE].any()
    if frame.kind == OWN and draft is None and not is_changed:
        raise InputError(
            f"{brief.start.name} is {frame.length:.5g} m long and {frame.depth:.4g} m deep. Give "
            "its draft, at the operating point or with --set draft=…"
        )
    sizes = {name: brief.targets.get(name, getattr(frame, name)) for name in _LENGTHS}
    if "draft" in brief.targets or (frame.kind == OWN and not is_changed):
        sizes["draft"] = draft or frame.draft
    stretch = math.prod(sizes[n] / getattr(frame, n) for n in ("length", "beam", "draft"))
    sized = _rounded(frame._replace(**sizes), frame)
    frozen = _frozen(brief, frame.length)
    if is_changed and any(frozen) and not np.allclose(frozen, frame[-len(frozen) :]):
        raise InputError(
            "This start has been changed already, with other regions frozen. Export it as STL, "
            "and start from that file."
        )
    if not is_changed:
        reach = brief.start.distance if frame.kind == OWN else frame.reach
        sized = Frame(*sized[: -len(frozen)], *frozen)._replace(reach=reach)
    volume = _stated_volume(brief)
    if frame.kind == OWN:
        volume = _held_volume(Frame.of(np.array(sized._replace(volume=0))), volume)
    elif volume is None or math.isclose(volume, frame.volume * stretch, rel_tol=_SAME_VOLUME):
        volume = frame.volume * (stretch if sized[2:6] != frame[2:6] else 1)
    return Frame.of(np.array(sized._replace(volume=volume)))


def afloat(designs: NDArray, brief: Brief) -> NDArray:
    """The designs, with any hull that is straight from the user's file set to the brief's draft.

    If it is the brief's own start, it joins the brief's frame.
    """
    frames, draft = Frame(*designs[:, len(SHAPE) :].T), stated_draft(brief)
    is_plain = np.equal(frames.type, KINDS.index(OWN))
    if is_plain.any():
        is_plain &= ~designs[:, CHANGE].any(axis=1)
    if not is_plain.any() or draft is None:
        return designs
    designs = designs.copy()
    designs[is_plain & (draft < frames.depth), PARAMETERS.index("parent_draft")] = draft
    if brief.start:
        frame, hull = frame_of(brief), slice(len(SHAPE), PARAMETERS.index("parent_draft"))
        is_start = (designs[:, hull].astype(np.float32) == frame[: hull.stop - hull.start]).all(1)
        designs[is_plain & is_start, len(SHAPE) :] = frame
    return designs


def _rounded(frame: Frame, original: Frame) -> Frame:
    """The frame with the original's values where it differs only by the rounding of a target."""
    return Frame(*np.where(np.isclose(frame, original, rtol=2e-5, atol=0), original, frame))


def _held_volume(frame: Frame, volume: float | None) -> float:
    """The volume of the user's hull if that is the one asked for, and else 0."""
    parent = space_of(frame).parent
    assert parent
    own = hydrostatics(parent.mesh, frame.draft).volume
    return own if volume and math.isclose(volume, own, rel_tol=_SAME_VOLUME) else 0.0


def _kind(brief: Brief) -> str:
    kind = brief.locked.get("type", DEFAULT_TYPE)
    if kind not in TYPES:
        raise unknown("ship type", str(kind), TYPES)
    return str(kind)


def _kind_and_length(brief: Brief) -> tuple[str, float]:
    """Of the brief's designs. It raises nothing, as a stored brief must always be completed."""
    try:
        start = start_of(brief)
        frame = frame_of(brief) if start is None else Frame.of(start)
        return frame.kind, brief.targets.get("length", frame.length)
    except (InputError, LookupError):
        return DEFAULT_TYPE, IMO_LENGTH


def _density(brief: Brief) -> float:
    """[t/m³]"""
    return conditions.Service.of(brief.settings).water.density / 1000


def _stated_volume(brief: Brief) -> float | None:
    if "displacement" in brief.targets:
        return brief.targets["displacement"] / _density(brief)
    return brief.targets.get("volume")


def _asks_for_volume(brief: Brief) -> bool:
    """Whether a target, a lower limit or an objective keeps the hull from shrinking."""
    names = [*brief.targets, *(limit.metric for limit in brief.limits if limit.min is not None)]
    names += [goal.metric for goal in brief.objectives if goal.goal == "maximize"]
    return any(split_place(name).name in _FULLNESS for name in names)


def _fitted(kind: str, brief: Brief) -> Frame:
    """A type at the brief's dimensions. The others follow usual proportions, within any limits."""
    stated = {name: brief.targets.get(name) for name in _LENGTHS}
    stated |= {"draft": stated_draft(brief), "volume": _stated_volume(brief)}
    given = {name: value for name, value in stated.items() if value is not None}
    if not all(0 < value < 1e9 for value in given.values()):
        raise InputError("A ship's dimensions and its displacement must be above 0.")
    block = brief.targets.get("block_coefficient")
    sizes = _in_proportion(kind, given, block)
    for limit in brief.limits:
        name, unit = limit.metric, 1.0
        if name == "displacement":
            name, unit = "volume", _density(brief)
        if name in sizes and name not in given:
            value = sizes[name] * unit
            allowed = min(max(value, limit.min or 0), limit.max or math.inf)
            if allowed != value and allowed > 0:  # a hair inside, for single precision
                given[name] = (allowed + math.copysign(2e-6 * allowed, allowed - value)) / unit
                sizes = _in_proportion(kind, given, block)
    return type_frame(kind, **sizes)


def _in_proportion(kind: str, given: dict[str, float], block: float | None) -> dict[str, float]:
    usual = usual_frame(kind)._asdict()
    box = ("length", "beam", "draft")
    fullness = usual["volume"] / math.prod(usual[name] for name in box)
    if block and block > 0:  # which is on the waterline's length and beam
        mesh = space_of(usual_frame(kind)).mesh(np.zeros(len(SHAPE)), 1)
        fullness *= block / hydrostatics(mesh, usual["draft"]).block_coefficient
    known = [name for name in box if name in given]
    ratio = math.prod(given[name] / usual[name] for name in known)
    if "volume" in given and len(known) < len(box):
        room = given["volume"] / fullness / math.prod(usual[name] for name in box)
        scale = (room / ratio) ** (1 / (len(box) - len(known)))
    elif known:
        scale = ratio ** (1 / len(known))
    else:
        scale = given.get("depth", usual["depth"]) / usual["depth"]
    sizes = {name: given.get(name, usual[name] * scale) for name in box}
    sizes["volume"] = fullness * math.prod(sizes.values())
    sizes["depth"] = sizes["draft"] * usual["depth"] / usual["draft"]
    return sizes | given


def _frozen(brief: Brief, length: float) -> tuple[float, ...]:
    """The last four entries of a `Frame`."""
    settings = brief.settings
    bits = sum(1 << i for i, name in enumerate(REGION_NAMES) if settings.get(f"freeze_{name}"))
    if not settings.keys() & _BOX:
        return bits, 0, 0, 0
    fore, aft = settings.get("freeze_from", 0), settings.get("freeze_to", 2 * length)
    if brief.start and not fore < aft:
        raise InputError("freeze_from must be less than freeze_to: both are aft of the bow.")
    return bits, fore, aft, settings.get("freeze_under", 0)


def _check_proportions(frame: Frame) -> None:
    usual = TYPES[frame.kind].proportions
    for name, ratio, (low, high), factor in zip(
        _PROPORTIONS, frame.proportions, usual, _FURTHEST, strict=True
    ):
        if not low / factor <= ratio <= min(high * factor, 1 if high < 1 else math.inf):
            raise InputError(
                f"The brief's {name} is {ratio:.3g}, and that of a {frame.kind} is usually "
                f"{low:g} to {high:g}. Give all of length, beam, depth, draft and volume, or "
                f"choose another type of {', '.join(KINDS[:-1])}."
            )


def _check_duty(brief: Brief, frame: Frame) -> None:
    space = space_of(frame)
    space.changes  # noqa: B018 (which refuses a region that the hull lacks)
    duty = Duty.of(brief, space)
    for point, loading in zip(brief.points, duty.loadings, strict=True):
        if not abs(loading.trim) / 2 < min(loading.draft, frame.depth - loading.draft):
            raise InputError(
                f"At {point.name}, a draft of {loading.draft:g} m with a trim of {loading.trim:g} "
                f"m leaves the keel dry or the deck, at {frame.depth:.4g} m, awash."
            )
        fastest = loading.speed * duty.shares.max() / math.sqrt(GRAVITY * frame.length)
        if fastest > HIGHEST_FROUDE:
            raise InputError(
                f"The band at {point.name} reaches a Froude number of {fastest:.2f}, and the "
                f"method ends at {HIGHEST_FROUDE}. Lower the speed, or the setting band."
            )

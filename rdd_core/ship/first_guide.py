"""The guide that a brief starts with, and that `generate` and the sliders keep."""

import functools
from dataclasses import replace

import numpy as np

from rdd_core.briefs.schema import Brief
from rdd_core.hydro.resistance import COARSE
from rdd_core.hydro.water import GRAVITY
from rdd_core.ship import briefs
from rdd_core.ship.designs import SHAPE, ShapeSpace, space_of, usual_frame
from rdd_core.ship.duty import Duty, Loading
from rdd_core.ship.guide import Guide
from rdd_core.ship.winners.expectation import expected_shape

_FROUDE_STEP = 0.004  # to which a lender's speeds are rounded


def first_guide(brief: Brief) -> Guide:
    """The guide about the brief's start, or else about the hull that is expected to win it.

    Near their winners, hulls of one type and speed answer to a change much alike. So a type
    borrows the response of its usual proportions, a new beam, draft or displacement costs one
    solve, and the sliders need not wait.
    """
    return _first_guide(brief.model_dump_json())


@functools.lru_cache(maxsize=16)
def _first_guide(content: str) -> Guide:
    brief = Brief.model_validate_json(content)
    space = space_of(briefs.frame_of(brief))
    duty = Duty.of(brief, space)
    if (start := briefs.start_of(brief)) is not None:
        return _guide_at(space, duty, start[: len(SHAPE)].tobytes(), None)
    lender = _lender(*_at_usual_size(space, duty))
    return _guide_at(space, duty, expected_shape(space, duty, brief).tobytes(), lender)


@functools.lru_cache(maxsize=16)
def _guide_at(space: ShapeSpace, duty: Duty, centre: bytes, lender: Guide | None) -> Guide:
    """Briefs that differ only in their names, weights or most limits share a guide."""
    return Guide(space, duty, np.frombuffer(centre), COARSE, lender=lender)


@functools.lru_cache(maxsize=16)
def _lender(space: ShapeSpace, duty: Duty) -> Guide:
    usual = Brief(domain="ship", locked={"type": space.frame.kind})
    brief = briefs.ShipRules().complete(usual, briefs.DEFAULT_BRIEF)
    return Guide(space, duty, expected_shape(space, duty, brief), COARSE)


def _at_usual_size(space: ShapeSpace, duty: Duty) -> tuple[ShapeSpace, Duty]:
    """The type at its usual dimensions, and a like duty for it, in round figures."""
    frame, usual = space.frame, usual_frame(space.frame.kind)
    unit, usual_unit = (_FROUDE_STEP * np.sqrt(GRAVITY * each.length) for each in (frame, usual))
    loadings = tuple(
        Loading(
            usual.draft * min(round(each.draft / frame.draft, 1) or 0.1, 1.1),
            usual.draft * round(each.trim / frame.draft, 1),
            round(each.speed / unit) * usual_unit,
        )
        for each in duty.loadings
    )
    return space_of(usual), replace(duty, loadings=loadings, kg=0.0, flooding_deg=None)

"""The questions of the short form that every domain of hulls asks."""

from dataclasses import replace

from rdd_core.briefs.schema import Brief, Limit
from rdd_core.domain.form import (
    Answers,
    Complete,
    Condition,
    Requirement,
    Setting,
    Target,
    rounded,
    with_entry,
)
from rdd_core.fields import Field
from rdd_core.hydro.conditions import POINT_FIELDS, SETTING_FIELDS
from rdd_core.hydro.water import SEA_WATER_DENSITY

_USUAL = "Usual"
_CONVERTED_DIGITS = 6


def _size(label: str, unit: str, about: str, most: float = 1e4) -> Field:
    return Field(label, unit, None, 1e-3, most, f"{about}. If empty, it follows from the others")


class _Displacement(Target):
    """In tonnes, even where the brief gives a volume."""

    def read(self, brief: Brief, complete: Complete) -> Answers:
        if self.name in brief.targets or "volume" not in brief.targets:
            return super().read(brief, complete)
        tonnes = brief.targets["volume"] * brief.settings.get("density", SEA_WATER_DENSITY) / 1000
        return {self.name: rounded(tonnes, _CONVERTED_DIGITS)}

    def write(self, brief: Brief, answers: Answers, complete: Complete) -> Brief:
        brief = brief.changed(targets=with_entry(brief.targets, "volume", None))
        return super().write(brief, answers, complete)


PARTICULARS = (
    Target("length", _size("Length overall", "m", "With any bulb"), empty=_USUAL),
    Target("beam", _size("Beam", "m", "The greatest breadth"), empty=_USUAL),
    Target("depth", _size("Depth", "m", "From the keel to the deck amidships"), empty=_USUAL),
    Target("draft", _size("Draft", "m", "The design draft amidships"), empty=_USUAL),
    _Displacement("displacement", _size("Displacement", "t", "At that draft", 1e7), empty=_USUAL),
)

SPEED = Condition(
    "knots",
    POINT_FIELDS | {"knots": replace(POINT_FIELDS["knots"], help="The design speed, in knots")},
    replaces=("speed", "froude"),
)

IMO = Requirement(
    Limit(metric="imo_margin", min=0),
    "Meet the IMO criteria",
    "The general criteria of intact stability in the 2008 IS Code, at this KG. They are meant for "
    "ships of 24 m and more",
)


def kg(field: Field = SETTING_FIELDS["kg"]) -> Setting:
    """The height of the centre of gravity. The field's help says what the domain assumes."""
    return Setting("kg", field, empty=_USUAL)

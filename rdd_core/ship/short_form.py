"""The short form of a ship's brief."""

from rdd_core.domain.form import Choice, Form, Lock
from rdd_core.hydro import questions
from rdd_core.ship.briefs import DEFAULT_TYPE, ShipRules
from rdd_core.ship.parameters import TYPES

_LABELS = {"container": "Container ship", "patrol": "Patrol vessel", "yacht": "Sailing yacht"}
_TYPE = Choice(
    "Type",
    {name: _LABELS.get(name, name.capitalize()) for name in TYPES},
    "The family of hull forms to draw from: its sections, bow and stern.",
)

FORM = Form(
    {
        "Particulars": (Lock("type", _TYPE, DEFAULT_TYPE), *questions.PARTICULARS),
        "Speed and stability": (
            questions.SPEED,
            questions.kg(ShipRules.setting_fields["kg"]),
            questions.IMO,
        ),
    }
)

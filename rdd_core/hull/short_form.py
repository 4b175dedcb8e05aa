"""The short form of a Ship-D hull's brief."""

from rdd_core.briefs.schema import Brief, Objective, Point
from rdd_core.domain.form import Form
from rdd_core.hydro import questions

FORM = Form(
    {
        "Particulars": questions.PARTICULARS,
        "Speed and stability": (questions.SPEED, questions.kg(), questions.IMO),
    },
    blank=Brief(
        domain="hull",
        name="New hull",
        points=(Point.model_validate({"knots": 12}),),
        objectives=(Objective(metric="resistance", goal="minimize"),),
        targets={"length": 60},
    ),
)

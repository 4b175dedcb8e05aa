"""The brief editor: a table or a row of controls for each part of a brief.

Every cell is text, which is read once all is drawn. A column of numbers would put back the old
value, with no message, for whatever it could not read.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.brief import metrics
from pages.widgets.common import fields
from pages.widgets.common.text import escaped
from rdd_core.briefs.places import at_place
from rdd_core.briefs.schema import Brief, Limit, parse_brief
from rdd_core.domain import Domain, complete_brief
from rdd_core.errors import InputError
from rdd_core.formats.cells import read_number
from rdd_core.reports.words import with_unit

Row = dict[str, Any]
_Text, _Choice = st.column_config.TextColumn, st.column_config.SelectboxColumn
_AT = "at"


def edited(domain: Domain, original: Brief, key: str) -> Brief:
    """Draw the editor, and return its brief. InputError is raised only once all is drawn."""
    brief = complete_brief(domain, original)
    content, usual = brief.content(), brief.limits[len(original.limits) :]
    left, right = st.columns([1, 2])
    content["name"] = left.text_input(
        "Name",
        brief.name,
        80,
        key=f"{key}:name",
        persist_state="session",
        help="Shown on its runs.",
    )
    content["description"] = right.text_input(
        "Description",
        brief.description,
        key=f"{key}:description",
        persist_state="session",
        help="A note for whoever reads the brief.",
    )
    rules, settings = domain.rules, {}
    points = _points(domain, brief, key) if rules.point_fields else []
    objectives, content["pareto"] = _objectives(domain, brief, key)
    limits = _limits(domain, brief, key)
    left, right = st.columns([3, 2])
    with left:
        _section("Targets", "Values to hit, each within its metric's tolerance.")
        rows = [{"metric": name, "value": value} for name, value in brief.targets.items()]
        value = {"value": _number("Value", "In the metric's unit.")}
        targets = _metric_table(domain, f"{key}:targets", rows, value)
    with right:
        _section("Locked parameters", "These are not searched.")
        rows = [{"metric": name, "value": value} for name, value in brief.locked.items()]
        parameter = {"metric": _Choice("Parameter", options=domain.parameters)}
        locked = _table(
            f"{key}:locked", rows, parameter | {"value": _number("Value", "Its value.")}
        )
    if rules.setting_fields:
        _section("Settings", "These hold for the whole brief.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            settings = fields.boxes(rules.setting_fields, f"{key}:settings", brief.settings)

    content["settings"] = {
        name: value
        for name, value in fields.read(rules.setting_fields, settings).items()
        if name in brief.settings or value != rules.setting_fields[name].default
    }
    if rules.point_fields:
        content["points"] = _read(points, "Operating points", ["weight", *rules.point_fields])
    content["objectives"] = _read(objectives, "Objectives", ["weight"])
    content["limits"] = _read(limits, "Limits", ["min", "max"])
    content["targets"] = _read_pairs(targets, "Targets", ())
    content["locked"] = _read_pairs(locked, "Locked parameters", domain.own_data.choices)
    return _shortest(parse_brief(content), domain, usual)


def _points(domain: Domain, brief: Brief, key: str) -> list[Row]:
    _section("Operating points", "An empty cell takes its default; point at a heading for help.")
    columns = {
        "name": _Text("Name", help="Objectives and limits name it under At."),
        "weight": _number("Weight", "Its share in a metric's mean over the points. Default 1."),
    }
    for name, field in domain.rules.point_fields.items():
        default = "" if field.default is None else f" Default {field.default:,.10g}."
        about = f"{(field.help or field.label).rstrip('.')}.{default}"
        columns[name] = _number(with_unit(field.label, field.unit), about)
    rows = [point.model_dump() for point in brief.points]
    columns |= {name: _Text(name) for row in rows for name in row if name not in columns}
    return _table(f"{key}:points", rows, columns)


def _objectives(domain: Domain, brief: Brief, key: str) -> tuple[list[Row], bool]:
    """The objectives, and whether they are traded."""
    _section("Objectives", "Several are summed by weight, unless two are traded.")
    columns = {
        "goal": _choice("Goal", metrics.GOALS, default="minimize"),
        "weight": _number("Weight", "Its share in the sum. Default 1."),
    }
    rows = [goal.model_dump() for goal in brief.objectives]
    rows = _metric_table(domain, f"{key}:objectives", rows, columns)
    pareto = st.toggle(
        "Trade two objectives (Pareto front)",
        brief.pareto,
        key=f"{key}:pareto",
        persist_state="session",
        help="Return the designs that no other beats on both, in place of one best design.",
    )
    return rows, pareto


def _limits(domain: Domain, brief: Brief, key: str) -> list[Row]:
    _section("Limits", "In each metric's unit. Add one in the last row; tick a row to delete it.")
    columns = {
        "min": _number("At least", "Leave it empty for no lower limit."),
        "max": _number("At most", "Leave it empty for no upper limit."),
    }
    rows = [limit.model_dump() for limit in brief.limits]
    return _metric_table(domain, f"{key}:limits", rows, columns)


def _metric_table(
    domain: Domain, key: str, rows: Sequence[Row], columns: Mapping[str, Any]
) -> list[Row]:
    """As `_table`, for rows with a "metric". It is picked by its meaning, and placed beside it."""
    placed = [metrics.placed(domain, row["metric"]) for row in rows]
    labels = {name: name for name, _ in placed} | metrics.labels(domain)
    about = "Click twice, then pick from the list or type to search it."
    first = {"metric": _choice("Metric", labels, width=290, help=about)}
    if any(at for _, at in placed) or any(
        m.per_point or m.stations for m in domain.metrics.values()
    ):
        about = "An operating point's name, or a station such as 0.3. Empty means all the points."
        first[_AT] = _Text("At", width="small", help=about)
    cells = [row | {"metric": name, _AT: at} for row, (name, at) in zip(rows, placed, strict=True)]
    found = [dict(row) for row in _table(key, cells, first | dict(columns))]
    for row in found:
        if (at := row.pop(_AT, "")) and "metric" in row:
            row["metric"] = at_place(row["metric"], at)
    return found


def _table(key: str, rows: Sequence[Row], columns: Mapping[str, Any]) -> list[Row]:
    """The rows as edited, as text and without empty cells. Edits outlive a change of page."""
    if key not in st.session_state or f"{key}:base" not in st.session_state:
        st.session_state[f"{key}:base"] = st.session_state.get(f"{key}:latest", rows)
    cells = [
        {name: fields.as_text(v) if isinstance(v, int | float) else v for name, v in row.items()}
        for row in st.session_state[f"{key}:base"]
    ]
    table = st.data_editor(
        pd.DataFrame(cells, columns=list(columns), dtype="string"),
        column_config=columns,
        num_rows="dynamic",
        hide_index=True,
        height="content",
        placeholder="",
        key=key,
    )
    filled = [
        {name: text.strip() for name, text in row.items() if text.strip()}
        for row in table.fillna("").to_dict("records")
    ]
    st.session_state[f"{key}:latest"] = [row for row in filled if row]
    return st.session_state[f"{key}:latest"]


def _read(rows: Sequence[Row], title: str, numeric: Sequence[str]) -> list[Row]:
    """The rows of the table with this title, with their `numeric` cells read as numbers."""
    return [
        {
            name: read_number(text, f"{title}, row {place}, {name}") if name in numeric else text
            for name, text in row.items()
        }
        for place, row in enumerate(rows, 1)
    ]


def _read_pairs(rows: Sequence[Row], title: str, worded: Collection[str]) -> dict[str, float | str]:
    """The value of each name: a number, unless the name is among the `worded` ones."""
    found: dict[str, float | str] = {}
    for row in rows:
        if len(row) < 2:
            raise InputError(f"{title}: each row needs both a name and a value.")
        name, text = row["metric"], row["value"]
        if name in found:
            raise InputError(f"{title}: {name} has two rows. Keep one.")
        found[name] = text if name in worded else read_number(text, f"{title}, {name}")
    return found


def _shortest(brief: Brief, domain: Domain, usual: Sequence[Limit]) -> Brief:
    """The same brief with unchanged default limits left implicit, so that a start can ease them."""
    own = [limit for limit in brief.limits if limit not in usual]
    short = brief.changed(limits=own, default_limits=True)
    return short if set(complete_brief(domain, short).limits) == set(brief.limits) else brief


def _choice(label: str, labels: Mapping[Any, str], **options: Any) -> Any:
    return _Choice(label, options=list(labels), format_func=labels.__getitem__, **options)


def _number(label: str, about: str) -> Any:
    return _Text(label, help=escaped(about), alignment="right")


def _section(title: str, about: str) -> None:
    st.markdown(f"**{title}** &ensp; :gray[{about}]")

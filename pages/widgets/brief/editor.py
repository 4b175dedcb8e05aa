"""The brief editor: a table or a row of controls for each part of a brief."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.common import fields
from pages.widgets.common.text import escaped
from rdd_core.briefs.places import split_place
from rdd_core.briefs.schema import Brief, Limit, parse_brief
from rdd_core.domain import Domain, complete_brief
from rdd_core.errors import InputError
from rdd_core.reports.words import with_unit

Row = dict[str, Any]
_Text, _Choice = st.column_config.TextColumn, st.column_config.SelectboxColumn
_METRIC = "A metric from the list below, or a parameter. Add @point or @station to place it."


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
    if domain.rules.setting_fields:
        _section("Settings", "These hold for the whole brief.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            values = fields.options(domain.rules.setting_fields, f"{key}:settings", brief.settings)
        content["settings"] = {
            name: value
            for name, value in values.items()
            if name in brief.settings or value != domain.rules.setting_fields[name].default
        }
    if domain.rules.point_fields:
        content["points"] = _points(domain, brief, key)
    left, right = st.columns(2)
    with right:
        content["limits"] = _limits(domain, brief, usual, key)
    with left:
        content |= _objectives(brief, key)
        _section("Targets", "Values to hit, each within its metric's tolerance.")
        targets = _pairs(f"{key}:targets", brief.targets, _Text("Metric", help=_METRIC))
        _section("Locked parameters", "These are set to the value, and not searched.")
        locked = _pairs(
            f"{key}:locked",
            brief.locked,
            _Choice("Parameter", options=domain.parameters),
            bool(domain.own_data.choices),
        )
    if brief.start and not st.checkbox(
        escaped(f"Start from {brief.start.name}, and stay within {brief.start.distance:g} of it"),
        True,
        key=f"{key}:start",
        persist_state="session",
        help="Choose another starting design in the sidebar of Generate.",
    ):
        del content["start"]
    content |= {"targets": _mapping(targets, "target"), "locked": _mapping(locked, "lock")}
    return _shortest(parse_brief(content), domain, usual)


def metric_list(domain: Domain) -> pd.DataFrame:
    rows = [
        {
            "Metric": name,
            "Meaning": metric.label,
            "Unit": metric.unit,
            "Can be placed": f"{name}@point"
            if metric.per_point
            else metric.stations and f"{name}@0.3, as {metric.stations}",
            "From": metric.source or ("the solver" if metric.solved else "the geometry"),
        }
        for name, metric in domain.metrics.items()
    ]
    return pd.DataFrame(rows)


def _points(domain: Domain, brief: Brief, key: str) -> list[Row]:
    _section("Operating points", "An empty cell takes its default; point at a heading for help.")
    columns = {
        "name": _Text("Name", help="Use it after @ to place a metric, in objectives and limits."),
        "weight": _number("Weight", "Its share in a metric's mean over the points. Default 1."),
    }
    for name, field in domain.rules.point_fields.items():
        default = "" if field.default is None else f" Default {field.default:,.10g}."
        about = f"{(field.help or field.label).rstrip('.')}.{default}"
        columns[name] = _number(with_unit(field.label, field.unit), about)
    rows = [point.model_dump() for point in brief.points]
    columns |= {name: _Text(name) for row in rows for name in row if name not in columns}
    return _table(f"{key}:points", rows, columns)


def _objectives(brief: Brief, key: str) -> Row:
    _section("Objectives", "Several are summed by weight, unless two are traded.")
    columns = {
        "metric": _Text("Metric", help=_METRIC),
        "goal": _Choice("Goal", options=["minimize", "maximize"], default="minimize"),
        "weight": _number("Weight", "Its share in the sum. Default 1."),
    }
    rows = _table(f"{key}:objectives", [goal.model_dump() for goal in brief.objectives], columns)
    pareto = st.toggle(
        "Trade two objectives (Pareto front)",
        brief.pareto,
        key=f"{key}:pareto",
        persist_state="session",
        help="Return the designs that no other beats on both, in place of one best design.",
    )
    return {"objectives": rows, "pareto": pareto}


def _limits(domain: Domain, brief: Brief, usual: Sequence[Limit], key: str) -> list[Row]:
    _section("Limits", "In each metric's unit. The defaults can be changed or deleted too.")
    rows = [
        limit.model_dump() | {"about": _about(domain, limit.metric, limit in usual)}
        for limit in brief.limits
    ]
    columns = {
        "metric": _Text("Metric", help=_METRIC),
        "min": _number("At least", "Leave it empty for no lower limit."),
        "max": _number("At most", "Leave it empty for no upper limit."),
        "about": _Text("Meaning, as loaded", disabled=True),
    }
    rows = _table(f"{key}:limits", rows, columns)
    return [limit for row in rows if (limit := {k: v for k, v in row.items() if k != "about"})]


def _about(domain: Domain, column: str, usual: bool) -> str:
    metric = domain.metrics.get(column) or domain.metrics.get(split_place(column).name)
    meaning = with_unit(metric.label, metric.unit) if metric else "Parameter"
    return f"Default: {meaning}" if usual else meaning


def _pairs(
    key: str, values: Mapping[str, float | str], name: Any, words: bool = False
) -> list[Row]:
    columns = {"name": name, "value": _Text("Value") if words else _number("Value", "In its unit.")}
    rows = [{"name": k, "value": str(v) if words else v} for k, v in values.items()]
    return _table(key, rows, columns)


def _mapping(rows: Sequence[Row], what: str) -> dict[str, float | str]:
    found = {}
    for row in rows:
        if len(row) < 2:
            raise InputError(f"Each {what} needs both a name and a value.")
        found[row["name"]] = row["value"]
        with contextlib.suppress(ValueError):
            found[row["name"]] = float(row["value"])
    return found


def _table(key: str, rows: Sequence[Row], columns: Mapping[str, Any]) -> list[Row]:
    """The rows as edited, without empty cells. Edits outlive a visit to another page."""
    if key not in st.session_state or f"{key}:base" not in st.session_state:
        st.session_state[f"{key}:base"] = st.session_state.get(f"{key}:latest", rows)
    numeric = {name: column["type_config"]["type"] == "number" for name, column in columns.items()}
    table = pd.DataFrame(st.session_state[f"{key}:base"], columns=list(columns))
    table = st.data_editor(
        table.astype({name: float if numeric[name] else "string" for name in columns}),
        column_config=columns,
        num_rows="dynamic",
        hide_index=True,
        height="content",
        placeholder="",
        key=key,
    )
    cells = [
        {
            k: v.strip() if isinstance(v, str) else v
            for k, v in row.items()
            if pd.notna(v) and v != ""
        }
        for row in table.to_dict("records")
    ]
    st.session_state[f"{key}:latest"] = [row for row in cells if row]
    return st.session_state[f"{key}:latest"]


def _shortest(brief: Brief, domain: Domain, usual: Sequence[Limit]) -> Brief:
    """The same brief with unchanged default limits left implicit, so that a start can ease them."""
    own = [limit for limit in brief.limits if limit not in usual]
    short = brief.changed(limits=own, default_limits=True)
    return short if set(complete_brief(domain, short).limits) == set(brief.limits) else brief


def _number(label: str, about: str) -> Any:
    return st.column_config.NumberColumn(label, help=escaped(about), format="%.10g")


def _section(title: str, about: str) -> None:
    st.markdown(f"**{title}** &ensp; :gray[{about}]")

"""A run on the screen: the verdict, the plots, the table, and the selected designs."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from pages.widgets import aims, downloads, drawings, picker, selection, state, tables
from pages.widgets.text import escaped
from rdd_core.domain import Fidelity
from rdd_core.plots import charts
from rdd_core.plots.series import Series
from rdd_core.problems.problem import Problem
from rdd_core.results.judging import VERIFIED
from rdd_core.results.runs import Run
from rdd_core.views import Designs

_LEADERS, _PAGE = 4, 24


def verdict(run: Run) -> None:
    """Green only if the best design meets the brief and is no worse than what it is set against."""
    best, record = run.table.iloc[0], run.record
    remedies = {"optimize": "raise the effort", "simulate": "raise the budget"}
    remedy = remedies.get(record["verb"], "press Optimise or raise M")
    if not best["feasible"]:
        st.warning(f"{escaped(run.verdict())} You could {remedy}, or ease a limit.")
        tables.obstacles(run)
        return
    to_beat = record["start"]["objective"] if "start" in record else record["training"]["best"]
    ranked = bool(run.problem.brief.objectives) and not run.problem.brief.pareto
    if record.get("warnings"):
        st.warning(escaped(run.verdict()))
    elif best["verification"] not in ("", VERIFIED):
        doubt = f" The best could not be verified: {best['verification'].rstrip('.')}."
        st.warning(escaped(run.verdict() + doubt))
    elif ranked and to_beat is not None and run.problem.sign * (best["objective"] - to_beat) <= 0:
        st.info(f"{escaped(run.verdict())} That is no better yet: {remedy}.")
    else:
        st.success(escaped(run.verdict()))


def distributions(all_series: Sequence[Series], feasible_only: bool, key: str = "") -> None:
    problem, start = all_series[0].run.problem, None
    if origin := _start(problem):
        start = float(tables.measured(problem, origin).table["objective"].iloc[0])
    left, right = st.columns(2)
    with left:
        line = start if start is not None and np.isfinite(start) else None
        drawings.show(charts.boxes(all_series, feasible_only, line), f"boxes{key}")
    with right:
        drawings.show(charts.densities(all_series, feasible_only), f"densities{key}")


def provenance(run: Run) -> None:
    if notes := run.record.get("notes"):
        with st.expander("Your data, and how well it predicts"):
            st.markdown("\n".join(f"- {escaped(note)}" for note in notes))


def distribution_note(problem: Problem) -> None:
    st.caption(
        f"Every series is scored by {escaped(problem.domain.solvers[Fidelity.FINAL])}. Boxes span "
        "the quartiles, and a star marks the best design that meets the brief. Training data is a "
        f"random sample. {escaped(problem.domain.caveat)}"
    )


def compliance_switch() -> None:
    st.toggle(
        "Plot only designs that comply",
        key="feasible_only",
        persist_state="session",
        help="Leave out of both plots the designs that break a limit of the brief.",
    )


def leaders(each: Series) -> None:
    _thumbnails(each, range(min(_LEADERS, len(each.run.table))), "best")


def designs(each: Series) -> None:
    """The plot and the table to select from, and then what is selected."""
    provenance(each.run)
    st.markdown(f"##### Designs: {each.name.lower()}")
    left, right = st.columns([2, 3])
    with left:
        _scatter(each)
    with right:
        tables.designs(each)
        with st.container(horizontal=True, vertical_alignment="center"):
            about = "Tick rows, or click or drag in the plot. Scroll right for every margin."
            st.caption(about, width="stretch")
            downloads.table(
                each.run.written().join(each.run.margins().add_prefix("margin ")), "designs"
            )
    if each.run.table["feasible"].any() and not each.run.table["feasible"].all():
        with st.expander("Limits that some designs break"):
            tables.obstacles(each.run)
    selected(each)


def selected(each: Series) -> None:
    problem, rows = each.run.problem, selection.rows(each)
    st.markdown("##### Selected designs")
    if not rows:
        st.info("Select designs in the table or the plot, to see, compare and download them.")
        return
    if misses := [str(row + 1) for row in rows if not each.run.table["feasible"].iloc[row]]:
        ranks = ", ".join(misses[:10]) + (" and more" if len(misses) > 10 else "")
        st.warning(f"Selected, but not meeting the brief: rank {ranks}.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        downloads.designs(problem.domain, each.run.designs(rows))
        _onward(each, rows)
    origin = _start(problem)
    most = drawings.MOST - bool(origin)
    if len(rows) > most:
        st.caption(f"The first {most} of {len(rows)} are drawn; all are downloaded.")
    drawn = picker.joined([each.run.designs(rows[:most]), origin])
    assert drawn
    solid = st.container()
    drawings.draw(problem, drawn, "drawing")
    if origin:
        st.markdown("**Against the start**")
        tables.side_by_side(problem, drawn, with_reference=True)
        if (fit := each.run.record["start"].get("fit")) is not None:
            unit = escaped(problem.domain.distance.unit)
            st.caption(f"The model's own image of the start lies {fit:.2g} {unit} from it.")
    with solid:  # last, since the first 3D view takes seconds to load
        drawings.scene(problem, drawn, "scene")


def gallery(each: Series) -> None:
    table = each.run.table
    firsts = range(0, len(table), _PAGE)
    first = st.selectbox(
        "Ranks",
        firsts,
        format_func=lambda row: f"{row + 1} to {min(row + _PAGE, len(table))}",
        width=190,
        help="The designs are in the order of the table, best first.",
    )
    _thumbnails(each, range(first, min(first + _PAGE, len(table))), "gallery")


def _thumbnails(each: Series, rows: range, key: str) -> None:
    table = each.run.table
    names = [
        f"Rank {r + 1}{'' if table['feasible'].iloc[r] else ' (breaks a limit)'}" for r in rows
    ]
    shown = Designs(names, each.run.designs(rows).parameters)
    drawings.gallery(each.run.problem.domain, shown, key)


def _scatter(each: Series) -> None:
    run, problem = each.run, each.run.problem
    columns, goals = problem.reported_columns(), problem.brief.objectives
    place = st.container()
    if problem.brief.pareto:
        x, y = (run.table[goal.metric].rename(problem.title(goal.metric)) for goal in goals)
        solvers = escaped(" or ".join(run.table["solver"].unique()))
        st.caption(f"No design beats one on the front at both. As in the table, by {solvers}.")
    else:
        others = [c for c in columns if c not in [goal.metric for goal in goals]] or list(columns)
        limited = [limit.metric for limit in problem.brief.limits if limit.metric in others]
        across = st.selectbox(
            "Plot against",
            others,
            others.index(limited[0]) if limited and problem.metric(limited[0]).solved else 0,
            format_func=problem.title,
            key=f"across:{hash(columns)}",
            persist_state="session",
            help="The figure along the plot's horizontal axis. The numbers are the table's.",
        )
        x = run.table[across].rename(problem.title(across))
        y = run.table["objective"].rename(problem.objective_title)
    with place:
        selection.plot(each, charts.scatter(each, x, y, selection.rows(each)), "scatter")


def _onward(each: Series, rows: list[int]) -> None:
    domain = each.run.problem.domain

    def keep(chosen: list[int]) -> list[str]:
        kept, names = state.kept(domain), []
        for row, parameters in zip(chosen, each.run.designs(chosen).parameters, strict=True):
            name = f"Rank {row + 1} of run {each.key[:4]}"
            while name in kept and not np.array_equal(kept[name], parameters):
                name += "′"  # verification has since given the rank to another design
            kept[name] = parameters
            names.append(name)
        return names

    def start_from() -> None:
        picker.preselect_kept(aims.start_key(domain), keep(rows[:1])[0])
        st.session_state["start_open"] = True
        st.query_params.pop("run", None)

    if st.button("Compare", help="Inspect the selected designs in depth, beside any others."):
        key = f"compare:{domain.name}:kept"
        names = [*st.session_state.get(key, []), *keep(rows[: drawings.MOST - 1])]
        st.session_state[key] = list(dict.fromkeys(names))[1 - drawings.MOST :]
        st.switch_page("pages/compare.py")
    st.button(
        f"Start from rank {rows[0] + 1}",
        on_click=start_from,
        key="start_from",
        help="Generate designs that stay close to this one.",
    )


def _start(problem: Problem) -> Designs | None:
    if not (start := problem.brief.start):
        return None
    row = [start.parameters[name] for name in problem.domain.parameters]
    return Designs([f"Start: {start.name}"], np.array([row]))

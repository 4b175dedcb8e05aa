"""Selecting a run's designs in a plot or a table, to draw, star and download them."""

import streamlit as st

from pages.widgets.common import cache, frame
from pages.widgets.common.text import counted, escaped
from pages.widgets.designs import downloads, drawings, picker, shortcuts, verdict
from pages.widgets.runs import saving, selection, table
from rdd_core.problems.problem import Problem
from rdd_core.reports import charts
from rdd_core.reports.series import Series
from rdd_core.reports.words import with_limits_in_words
from rdd_core.results.run import Run
from rdd_core.views import Designs
from rdd_core.workflow.export import shortfall


@frame.fragment
def show(each: Series) -> None:
    met = each.run.table["feasible"]
    left, right = st.columns([2, 3])
    with left:
        _scatter(each)
    with right:
        table.designs(each, saving.stars(each))
    _selected(each)
    if met.any() and not met.all():
        broken = st.expander("Limits that some designs break", key="broken", on_change="rerun")
        if broken.open:
            with broken:
                table.obstacles(each.run)


def _selected(each: Series) -> None:
    problem, rows = each.run.problem, selection.rows(each)
    if not rows:
        st.info("Select designs in the table or the plot, to see, compare and download them.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"##### {counted(len(rows), 'selected design')}", width="stretch")
        _actions(each, rows)
    # If no design meets the brief, the verdict above has said so.
    caution = shortfall(each.run, rows) if each.run.table["feasible"].any() else ""
    downloads.designs(
        problem.domain, each.run.designs(rows), with_limits_in_words(problem, caution)
    )
    origin = picker.start_of(problem)
    most = drawings.MOST - 1 if origin else drawings.MOST
    if len(rows) > most:
        st.caption(f"The first {most} of {len(rows)} are drawn; all are downloaded.")
    drawn = picker.joined([each.run.designs(rows[:most]), origin])
    assert drawn
    if not drawings.scene(problem, drawn, "scene") or st.toggle(
        "Show the drawings too",
        key="drawings",
        persist_state="session",
        help="Flat and to scale. The 3D view comes sooner without them.",
    ):
        drawings.draw(problem, drawn, "drawing")
    if origin:
        st.markdown("**Against the start**")
        verdict.compared(verdict.known(problem, drawn), drawn, with_reference=True)
        if problem.brief.start and problem.brief.start.note:
            st.caption(escaped(problem.brief.start.note))
        if each.run.record.start and (fit := each.run.record.start.fit) is not None:
            unit = escaped(problem.domain.distance.unit)
            st.caption(f"The model's own image of the start lies {fit:.2g} {unit} from it.")
        _before_and_after(problem, each.run.designs(rows[:1]), origin)


def _before_and_after(problem: Problem, design: Designs, origin: Designs) -> None:
    if drawings.change_scene(problem, design, "change") and st.toggle(
        "Show the waves, before and after",
        key="waves",
        persist_state="session",
        help="Of the start and the first selected design, side by side. It takes some seconds.",
    ):
        pair = picker.joined([origin, design])
        assert pair
        drawings.flow_scene(problem, pair, "waves-scene")


def _actions(each: Series, rows: list[int]) -> None:
    domain, chosen = each.run.problem.domain, each.run.designs(rows)
    starred = set(rows) <= set(saving.stars(each))

    def star() -> None:
        with frame.guarded():
            saving.star(each, rows, not starred)

    about = "Starred designs stay on the Shortlist page. Their run is saved with them."
    st.button("★ Unstar" if starred else "☆ Star", on_click=star, key="star", help=about)
    folder = saving.folder_of(each)
    source = saving.title(folder) if folder else f"{each.name} {each.key[:4]}"
    named = Designs([f"Rank {row + 1}, {source}" for row in rows], chosen.parameters)
    shortcuts.compare(domain, named)
    shortcuts.start_from(domain, named, f"Start from rank {rows[0] + 1}")


def _scatter(each: Series) -> None:
    run, problem = each.run, each.run.problem
    columns, goals = run.columns, problem.brief.objectives
    place, controls = st.container(), st.container(horizontal=True)
    with controls:
        tool = selection.tool()
    if len(run.table) > charts.MOST_POINTS:
        st.caption(f"The plot shows the best designs and a sample: {charts.MOST_POINTS:,} in all.")
    if problem.brief.pareto:
        x, y = (run.table[goal.metric].rename(problem.title(goal.metric)) for goal in goals)
        on_front = run.table["solver"][run.table["pareto"]]
        if len(on_front):
            text = f"The front is among the designs that {on_front.iloc[0]} has measured."
            if run.table["solver"].nunique() > 1:
                text += " Hollow points are estimates by another solver, and cannot join it."
            st.caption(escaped(text))
    else:
        others = [c for c in columns if c not in [goal.metric for goal in goals]] or list(columns)
        across = controls.selectbox(
            "Plot against",
            others,
            others.index(_default_axis(run, others)),
            format_func=problem.title,
            key=f"across:{cache.token(columns)}",
            persist_state="session",
            help="The figure along the plot's horizontal axis. The numbers are the table's.",
        )
        x = run.table[across].rename(problem.title(across))
        y = run.table["objective"].rename(problem.objective_title)
    with place:
        selection.plot(each, charts.scatter(each, x, y, selection.rows(each)), "scatter", tool)


def _default_axis(run: Run, columns: list[str]) -> str:
    """The brief's first limit, if it is on the solver; else a figure that the brief leaves free."""
    problem = run.problem
    limited = [limit.metric for limit in problem.brief.limits if limit.metric in columns]
    if limited and problem.metric(limited[0]).solved:
        return limited[0]
    best = run.table.head(50).query("feasible")[columns]
    return next(iter(best.columns[best.std() > 0.02 * best.mean().abs()]), columns[0])

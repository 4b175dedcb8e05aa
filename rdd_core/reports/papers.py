"""The paper's figures as one page, and the numbers behind them as CSV."""

from collections.abc import Iterator, Sequence

import pandas as pd
from plotly.graph_objects import Figure

from rdd_core.formats.files import csv_bytes, safe_name
from rdd_core.reports import document, study_rows
from rdd_core.reports.document import Note, Section
from rdd_core.reports.study import REWARDS, Study
from rdd_core.reports.words import brief_name
from rdd_core.views import Panel

PAGE = "figures.html"


def files(studies: Sequence[Study], lead: Sequence[Note]) -> dict[str, bytes]:
    found, sections = {}, []
    for study in studies:
        inspected = study_rows.inspection(study)
        title = f"{study.problem.domain.title}: {brief_name(study.problem)}"
        sections.append(Section(title, list(study_rows.rows(study, inspected))))
        for name, table in _numbers(study, inspected).items():
            found[f"{safe_name(study.task.brief)}-{name}.csv"] = csv_bytes(table)
    return {PAGE: document.html("The paper's figures", lead, sections)} | found


def _numbers(study: Study, inspected: Sequence[Panel]) -> dict[str, pd.DataFrame]:
    gallery = [
        run.written().iloc[places].assign(reward=reward, model=model)
        for reward in REWARDS
        for model, run, places in study_rows.galleried(study, reward)
    ]
    return {
        "summary": study.summary(),
        "samples": study.samples(),
        "xgboost": study.fits,
        "history": study.history,
        "gallery": pd.concat(gallery),
        "curves": pd.concat([curve for panel in inspected for curve in _curves(panel)]),
    }


def _curves(panel: Panel) -> Iterator[pd.DataFrame]:
    """The points of each line in a figure. The caption says what each style of line is."""
    if not isinstance(figure := panel.content, Figure):
        return
    axes = {"x_title": figure.layout.xaxis.title.text, "y_title": figure.layout.yaxis.title.text}
    design = None
    for trace in figure.data:
        design = trace.name or design  # a line with no name goes with the one before
        style = "markers" if trace.mode == "markers" else trace.line.dash or "solid"
        labels = {"figure": panel.title, "design": design, "style": style}
        yield pd.DataFrame(
            labels | {"x": trace.x, "y": trace.y} | axes | {"caption": panel.caption}
        )

"""The paper's figures, worked out afresh for each task in assets/papers.toml."""

import tomllib
from collections.abc import Iterator, Sequence

import pandas as pd
from plotly.graph_objects import Figure

from rdd_core.formats.files import csv_bytes, safe_name
from rdd_core.plots.words import brief_name
from rdd_core.reports import document, study_rows
from rdd_core.reports.document import Note, Section
from rdd_core.reports.study import REWARDS, Scale, Study, Task, studied
from rdd_core.runtime import storage
from rdd_core.runtime.progress import Progress, Report, part
from rdd_core.views import Panel

PAGE = "figures.html"
QUICK = Scale(
    share=0.12,
    candidates=(1, 3, 10),
    beyond=(),
    temperatures=(1.0,),
    rounds={"paper": 4, "niches": 2},
    fitting={"trees": 60, "learning_rate": 0.3},
    verify=1,
)

_PLAN = storage.ROOT / "assets" / "papers.toml"


def figures(seed: int, quick: bool, device: str, report: Report) -> dict[str, bytes]:
    """By file name: an offline page of the figures, and the numbers behind them as CSV."""
    scale, (source, tasks) = QUICK if quick else Scale(), plan()
    shares = [part(report, i / len(tasks), (i + 1) / len(tasks)) for i in range(len(tasks))]
    studies = [studied(t, scale, seed, device, s) for t, s in zip(tasks, shares, strict=True)]
    report(Progress(1, "Drawing the figures"))
    command = f"rdd figures --seed {seed}" + " --quick" * quick
    lead = [
        Note(
            f"The experiments of {source}, under that paper's figure numbers. Algorithm 1 is the "
            "paper's fine-tuning. Default tuning is RDD's own, which also checks XGBoost against "
            "the physics each round. A reward only guides: each caption names the solver that "
            f"judged the designs. Made by: {command}"
        )
    ]
    if quick:
        lead.append(Note("This is the quick version: few designs, trees and rounds.", "warning"))
    return files(studies, lead)


def plan() -> tuple[str, list[Task]]:
    """The paper's name, and its tasks."""
    content = tomllib.loads(_PLAN.read_text("utf-8"))
    return content["source"], [Task(**entries) for entries in content["tasks"]]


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

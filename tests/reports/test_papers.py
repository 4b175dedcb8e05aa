import io
from dataclasses import replace

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import rdd_core as rdd
from rdd_core.fields import fill_in
from rdd_core.reports import papers
from rdd_core.reports.study import Scale
from rdd_core.views import Designs
from rdd_core.workflow import figures
from rdd_core.workflow.briefs import as_problem

SOURCE, TASKS = figures.plan()
TINY = Scale(
    share=0.04,
    candidates=(1, 4),
    beyond=(),
    temperatures=(),
    rounds={"paper": 1, "niches": 1},
    fitting={"trees": 8, "depth": 4, "learning_rate": 0.5},
    verify=0,
)


def test_the_figures_show_what_their_numbers_say_and_leave_only_caches(home, monkeypatch):
    task = replace(TASKS[0], splits=["random"], inspection={"angle": 0})
    monkeypatch.setattr(figures, "plan", lambda: (SOURCE, [task]))
    monkeypatch.setattr(figures, "QUICK", TINY)
    before, progress = set(home.rglob("*")), []

    files = rdd.figures(seed=7, quick=True, device="cpu", report=lambda p: progress.append(p.done))

    assert {path.relative_to(home).parts[0] for path in set(home.rglob("*")) - before} <= {"cache"}
    assert progress == sorted(progress) and progress[-1] == 1
    summary, samples = (
        pd.read_csv(io.BytesIO(files[f"{task.brief}-{name}.csv"]))
        for name in ("summary", "samples")
    )
    medians = summary.dropna(subset="M").set_index(["reward", "model", "M"])["median"]
    from_samples = samples.groupby(["reward", "model", "M"])["L/D"].median()
    assert len(medians) == 12 and medians.to_dict() == pytest.approx(from_samples.to_dict())
    again = rdd.generate(task.brief, model="pretrained", count=20, candidates=4, seed=7, verify=0)
    assert medians["physics", "Pre-trained", 4] == pytest.approx(again.table["objective"].median())
    assert medians.xs(4, level="M").nunique() == 6  # each reward and each model was really used
    for reward in ("XGBoost", "physics"):
        assert medians[reward, "Pre-trained", 4] > 1.5 * medians[reward, "Pre-trained", 1]
    titles = [title.text for title in BeautifulSoup(files[papers.PAGE], "html.parser").select("h3")]
    shown = {title.split(".")[1].strip() for title in titles if title.startswith("Fig. ")}
    assert shown == {*task.numbers.values(), *task.panels.values()}


@pytest.mark.parametrize("task", TASKS[1:], ids=lambda task: task.brief)
def test_the_other_tasks_name_panels_that_their_domains_have(task):
    problem = as_problem(task.brief)
    views, designs = problem.domain.views(), problem.domain.dataset().parameters[:1]
    options = fill_in(views.inspection_fields, task.inspection, "the inspection")

    panels = views.inspect(Designs(["one"], designs), problem.brief, options)

    assert set(task.panels) <= {panel.title for panel in panels}

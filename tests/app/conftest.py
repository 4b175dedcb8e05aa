import json
import sys
from unittest.mock import Mock

import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from pages.widgets.common import address
from pages.widgets.runs import selection
from rdd_core import jobs, registry
from rdd_core.briefs.schema import Brief
from rdd_core.problems import baseline
from rdd_core.runtime import workspace
from rdd_core.runtime.storage import ROOT
from rdd_core.workflow import catalogue, requests, verdicts


class App:
    """The app in one tab, with small counts. A step that shows an error fails, unless told.

    With no brief, it is as a user's new tab.
    """

    def __init__(self, brief, page="generate", query=None, **state):
        self.at = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
        if brief:
            brief = brief if isinstance(brief, Brief) else requests.known_briefs()[brief]
            query = {"brief": address.pack(brief.to_toml())} | (query or {})
        small = {"count": 12, "candidates": 3, "verify": 0}
        for key, value in ((small if brief else {}) | state).items():
            self.at.session_state[key] = value
        self.at.query_params.update(query or {})
        if page != "generate":
            self.at.switch_page(f"pages/{page}.py")

    def run(self, errors=False):
        self.at.run()
        assert not self.at.exception
        assert errors or not self.at.error, self.at.error[0].value
        return self

    def visit(self, page):
        self.at.switch_page(f"pages/{page}.py")
        return self.run()

    def tab(self, label, key="view"):
        self.at.session_state[key] = self.at.query_params[key] = label
        return self.run()

    def designs(self):
        """The run's table."""
        return self.tab("Select and export").table("rank")

    def link(self):
        return {key: "".join(value) for key, value in self.at.query_params.items()}

    def control(self, kind, label):
        return next(each for each in getattr(self.at, kind) if _plain(each.label).startswith(label))

    def set(self, kind, label, value, errors=False):
        self.control(kind, label).set_value(value)
        return self.run(errors)

    def press(self, label, errors=False):
        self.control("button", label).click()
        return self.run(errors)

    def download(self, label):
        """The file that the button sends to the browser."""
        return self.press(label).at.session_state["download"][1]

    def said(self, *kinds):
        return " ".join(_plain(each.value) for kind in kinds for each in getattr(self.at, kind))

    def table(self, column):
        return next(each.value for each in self.at.dataframe if column in each.value)

    def figures(self):
        """The table of compared designs, with a row for each figure."""
        return next(each.value for each in self.at.dataframe if "Solver" in each.value.index)

    def spec(self, key):
        """The chart with this key, as JSON text."""
        charts = self.at.get("plotly_chart")
        return next(chart.proto.spec for chart in charts if chart.proto.id.endswith(f"-{key}"))

    def plot(self, key):
        """The traces of the chart with this key."""
        return json.loads(self.spec(key))["data"]


def _plain(markdown):
    return markdown.replace("\\", "").replace("\u200b", "")


@pytest.fixture(scope="module")
def short_baselines():
    """Each new brief scores all the training designs, which takes seconds. Here it scores 1,000."""
    every = baseline.Baseline.designs.func
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baseline.Baseline, "designs", property(lambda self: thinned(every(self))))
        baseline._remembered.cache_clear()
        yield
    baseline._remembered.cache_clear()


def thinned(designs):
    return designs[:: max(len(designs) // 1000, 1)]


@pytest.fixture
def app(monkeypatch, short_baselines):
    """The app with no verifier and no verdicts. A test gives it one with `use_verifier`."""
    for name in registry.BUILT_IN:
        monkeypatch.setattr(type(registry.find(name)), "verifier", None)
    verdicts._findings.cache_clear()
    # As the launcher does. AppTest would otherwise run each page without app.py.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    # Streamlit leaves its script as __main__, which a process spawned later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return App


@pytest.fixture
def first_ranks_selected(monkeypatch):
    """The first ranks are selected at first, however alike a small draw happens to make them."""
    monkeypatch.setattr(selection, "distinct_rows", lambda run, n: range(len(run.table))[:n])


@pytest.fixture
def no_saved_runs():
    """The data folder is shared, for the sake of its training sets."""
    catalogue.delete(workspace.folders("runs"))
    yield
    catalogue.delete(workspace.folders("runs"))


@pytest.fixture
def finish(monkeypatch):
    """Do a job's work in this process, to save its imports. The tests of `jobs` start real ones."""
    monkeypatch.setattr(jobs, "subprocess", Mock())

    def work(job):
        jobs._work(job)
        return job.status()

    return work

import json

import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from rdd_core.runtime.storage import ROOT


class App:
    """The app in one tab, with small counts. A step that shows an error fails, unless told."""

    def __init__(self, brief, page="generate", query=None, **state):
        self.at = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
        for key, value in (
            {"brief": brief, "count": 12, "candidates": 3, "verify": 0} | state
        ).items():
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

    def control(self, kind, label):
        return next(each for each in getattr(self.at, kind) if _plain(each.label).startswith(label))

    def set(self, kind, label, value, errors=False):
        self.control(kind, label).set_value(value)
        return self.run(errors)

    def press(self, label):
        self.control("button", label).click()
        return self.run()

    def said(self, *kinds):
        return " ".join(_plain(each.value) for kind in kinds for each in getattr(self.at, kind))

    def table(self, column):
        return next(each.value for each in self.at.dataframe if column in each.value)

    def plot(self, key):
        """The traces of the chart with this key."""
        charts = self.at.get("plotly_chart")
        return json.loads(next(c.proto.spec for c in charts if c.proto.id.endswith(f"-{key}")))[
            "data"
        ]


def _plain(markdown):
    return markdown.replace("\\", "").replace("\u200b", "")


@pytest.fixture
def app(monkeypatch):
    # As the launcher does. AppTest would otherwise run each page without app.py.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    return App

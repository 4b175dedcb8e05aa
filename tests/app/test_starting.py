"""What holds before any page runs: safe settings, a light first page, and help everywhere."""

import ast
import subprocess
import sys
import tomllib

import pytest
from streamlit import net_util
from streamlit.runtime.pages_manager import PagesManager
from streamlit.web.server.server_util import is_url_from_allowed_origins

from rdd_core import launcher, registry
from rdd_core.runtime.storage import ROOT

CONTROLS = {
    *("button", "download_button", "popover", "checkbox", "toggle", "radio", "pills"),
    *("segmented_control", "selectbox", "multiselect", "slider", "select_slider"),
    *("number_input", "text_input", "text_area", "file_uploader"),
}
OUR_MODULES = {"fields", "downloads"}


def flags(table, prefix="--"):
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flags(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield from (f"{prefix}{name}={each}" for each in value)
        else:
            yield f"{prefix}{name}={str(value).lower() if isinstance(value, bool) else value}"


@pytest.fixture
def launched(monkeypatch):
    """The arguments that `rdd` gives Streamlit, with look-ups of addresses that only fail."""
    for name in ("get_internal_ip", "get_external_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("It asked another host"))
    monkeypatch.setattr(PagesManager, "uses_pages_directory", None)
    monkeypatch.setattr(launcher, "prepare", lambda: None)
    monkeypatch.setattr(launcher, "main", lambda arguments: arguments)
    return launcher.launch([])


def test_rdd_has_the_settings_that_the_browser_tests_find_safe(launched):
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))
    assert set(launched[2:]) == set(flags(config))
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(launched)


def test_a_foreign_origin_is_refused_without_asking_another_host(launched):
    assert not is_url_from_allowed_origins("http://other.invalid")


def test_the_first_page_needs_no_heavy_library():
    code = "import sys, pages.widgets.startup; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "streamlit" in loaded
    assert not {"torch", "pandas", "scipy", "numba"} & set(loaded)


@pytest.mark.parametrize("module", registry.PREPARATIONS)
def test_a_preparation_runs_without_pytorch(module):
    run = f"runpy.run_module({module!r}, run_name='__main__')"
    code = f"import runpy, sys; {run}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "numba" in loaded and "torch" not in loaded


def test_every_control_has_help():
    found = {}
    for path in ROOT.glob("pages/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            match node:
                case ast.Call(func=ast.Attribute(value=owner, attr=kind), keywords=keywords):
                    if kind in CONTROLS and ast.unparse(owner) not in OUR_MODULES:
                        found[path.name, node.lineno] = any(k.arg == "help" for k in keywords)
    assert len(found) > 60
    assert not [place for place, helped in found.items() if not helped]


def test_m_and_alpha_say_what_their_ends_mean(app):
    page = app("airfoil-paper").run()
    assert "1 is no guidance" in page.control("slider", "Candidates per step, M").help
    assert "0 always takes the best" in page.control("select_slider", "Temperature, α").help

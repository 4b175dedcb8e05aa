"""The served app in Chromium, with requests to other hosts blocked in both, and counted."""

import contextlib
import io
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
import zipfile
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
import trimesh
from PIL import Image

from rdd_core.hydro.cuts import clip
from rdd_core.hydro.mesh import weld
from rdd_core.results import annotations
from rdd_core.results.store import load_run
from rdd_core.runtime import workspace
from rdd_core.runtime.storage import ROOT
from rdd_core.workflow.analyze import analyze
from rdd_core.workflow.generate import generate
from tests.hydro.shapes import launch
from tests.hydro.solids import solid_volume, step_size

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 90_000
AT_REST = '[data-testid="stApp"][data-test-script-state="notRunning"]'
MEDIAN = """() => document.querySelector(".st-key-boxes .js-plotly-plot")
    ?.data?.find(trace => trace.name == "Guided")?.median[0]"""

DESIGN_POINT = """() => {
    const plot = [...document.querySelectorAll(".js-plotly-plot")]
        .find(each => each.layout.yaxis.title?.text?.startsWith("Resistance"));
    const {x, y} = plot._fullData[0], knots = plot.layout.shapes[0].x0;
    const unit = plot.layout.yaxis.title.text.includes("kN") ? 1000 : 1;
    return [knots, unit * y[x.findIndex(each => Math.abs(each - knots) < 1e-6)]];
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def address(home, tmp_path_factory):
    """`streamlit run app.py` from another folder, with no flag that makes it safe.

    Unlike `rdd`, it needs help with a deep link as its first request.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = tmp_path_factory.mktemp("elsewhere") / "sockets.txt"
    command = [sys.executable, Path(__file__).with_name("watched_server.py"), log, "run"]
    command += [ROOT / "app.py", f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen(command, cwd=log.parent) as server:
        try:
            for _ in range(600):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.kill()
    assert "local socket.bind 127.0.0.1" in log.read_text()
    assert "OUTSIDE" not in log.read_text()


@pytest.fixture(scope="module")
def window():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        size = {"width": 1400, "height": 1000}
        window = browser.new_context(viewport=size, reduced_motion="reduce")
        window.set_default_timeout(PATIENCE_MS)
        yield window
        browser.close()


@pytest.fixture
def page(window, address):
    requests = []

    def note(request):
        requests.append(request.url)

    window.on("request", note)
    yield window.new_page()
    for tab in window.pages:
        tab.close()
    window.remove_listener("request", note)
    assert requests
    assert not [url for url in requests if not url.startswith((address, "data:", "blob:"))]


def saved(brief, **settings):
    folder = workspace.new_folder("runs")
    return folder.name, generate(brief, verify=0, out=folder, **settings)


def download(page, label, tmp_path):
    with page.expect_download() as pending:
        page.get_by_role("button", name=label).click()
    pending.value.save_as(path := tmp_path / pending.value.suggested_filename)
    return path


def open_brief(page, address):
    """The Brief page, in a tab whose sliders are set for little work."""
    page.goto(f"{address}?brief=airfoil-paper&count=2&candidates=1&verify=0")
    page.get_by_role("button", name="Save run").wait_for()
    page.get_by_role("link", name="Brief").click()


def saved_folder(page):
    page.wait_for_url("**run=*")
    return workspace.find("runs", re.search(r"run=([\w-]+)", page.url)[1])


def test_from_a_slider_to_a_selection_and_its_downloads(page, address, tmp_path):
    page.goto(address + "brief?count=24&verify=0")
    page.get_by_role("link", name="Shortlist").wait_for()
    page.get_by_text("Airfoils", exact=True).click()
    page.get_by_text("Most L/D at 0°").click()
    page.wait_for_url("**brief=airfoil-paper*")
    page.goto(page.url.replace("/brief?", "/?"))
    guided = page.wait_for_function(MEDIAN).json_value()

    page.get_by_role("slider", name="Candidates per step").press("Home")
    page.wait_for_function(f"() => ({MEDIAN})() < {guided / 2}")  # M = 1 is unguided
    page.wait_for_url("**candidates=1*")

    page.get_by_role("button", name="Save run").click()
    run = load_run(folder := saved_folder(page))
    page.get_by_text("Saved run").wait_for()
    page.get_by_role("tab", name="Select and export").click()
    with zipfile.ZipFile(download(page, "Download 3 designs", tmp_path)) as archive:
        best = archive.extract(archive.namelist()[0], tmp_path)
    # The file is fitted afresh from its printed coordinates.
    assert analyze(best)[0]["ld"] == pytest.approx(run.table["estimate"][0], rel=0.01)

    point = page.locator(".st-key-scatter .trace").nth(-2).locator(".point").first
    rank = point.evaluate("point => point.__data__.data[0]")
    point.hover(force=True)
    page.locator(".st-key-scatter .hovertext").wait_for()
    point.click(force=True)
    page.get_by_text("1 selected design").wait_for()
    page.get_by_role("button", name="☆ Star").click()
    page.get_by_role("button", name="★ Unstar").wait_for()
    assert annotations.read(folder).stars == (rank - 1,)

    page.get_by_role("tab", name="Report").click()
    assert "rdd generate airfoil-paper" in download(page, "the report", tmp_path).read_text("utf-8")


def test_a_size_typed_without_enter_is_the_size_of_the_file_ten_times(page, address, tmp_path):
    run_id, _ = saved("airfoil-paper", count=1, candidates=1)
    page.goto(f"{address}?run={run_id}&view=Select+and+export")
    box = page.get_by_role("textbox", name="Chord")
    sizes = {"250,000": 250_000, "2.5e5": 250_000, "0,5": 0.5, "1,250.5": 1250.5}
    sizes |= {str(size): size for size in (2, 30, 0.25, 400, 5, 60)}

    for typed, size in sizes.items():
        box.fill(typed)
        with page.expect_download() as pending:  # at once: nothing waits for the page to rest
            page.get_by_role("button", name="Download rank").click()
        assert np.loadtxt(pending.value.path(), skiprows=1)[:, 0].max() == pytest.approx(size)
        assert f"chord-{size:g}" in pending.value.suggested_filename
    page.get_by_role("button", name="chord 60").wait_for()

    files = []
    page.on("download", lambda file: files.append(file.suggested_filename))
    for typed, words in (("2 feet", "is not a number"), ("-1", "is out of range")):
        box.fill(typed)
        page.get_by_role("button", name="Download rank").click()
        page.get_by_text(words).wait_for()
        page.get_by_text("No file was made").wait_for()
    box.fill("7")
    last = download(page, "Download rank", tmp_path)
    assert files == [last.name] and "chord-7" in last.name


def test_a_cell_that_is_still_being_edited_is_saved_and_used(page, address, tmp_path):
    open_brief(page, address)
    page.get_by_role("button", name="Full tables").click()
    table = page.locator('[class*="st-key-brief-"][class*="-points"]')

    editor = page.locator(".gdg-input")

    def type_weight(text):
        page.wait_for_selector(AT_REST)
        for _ in range(40):  # one click selects the cell, and the next opens it
            table.locator(".dvn-scroller").click(position={"x": 160, "y": 52})
            with contextlib.suppress(playwright.TimeoutError):
                return editor.fill(text, timeout=500)
        return pytest.fail("The cell did not open")

    for typed, with_enter in (("250,000", False), ("2.5e4", False), ("7", True)):
        type_weight(typed)
        if with_enter:
            editor.press("Enter")
        with page.expect_download() as pending:
            page.get_by_role("button", name="Save (.toml)").click()
        (point,) = tomllib.loads(Path(pending.value.path()).read_text("utf-8"))["points"]
        assert point["weight"] == float(typed.replace(",", ""))

    type_weight("heavy")
    page.get_by_role("button", name="Use it and generate").click()
    page.get_by_text("is not a number").wait_for()

    type_weight("3")
    page.get_by_role("button", name="Use it and generate").click()
    page.get_by_role("button", name="Save run").click()
    assert load_run(saved_folder(page)).record.brief.points[0].weight == 3


def test_from_a_ships_particulars_to_its_step_file(page, address, tmp_path):
    open_brief(page, address)
    page.get_by_text("Ships", exact=True).click()
    particulars = {"Length overall": "243.8", "Beam": "32,2", "Depth": "19", "Draft": "10.8"}
    for label, typed in (particulars | {"Displacement": "53,330", "Speed": "24"}).items():
        page.get_by_role("textbox", name=label).fill(typed)
    page.get_by_role("button", name="Use it and generate").click()

    canvas = page.frame_locator("#stpyvistaframe").locator("canvas").first
    canvas.wait_for(timeout=3 * PATIENCE_MS)  # the solvers may have to be compiled
    for _ in range(40):
        red, green, _ = np.array(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"), int).T
        if (below_water := np.mean(red > green + 25)) > 0.002:  # its bottom is painted red
            break
        page.wait_for_timeout(250)
    assert 0.002 < below_water < 0.5
    page.get_by_text("Speed 24 kn").filter(visible=True).wait_for()

    page.get_by_role("combobox", name="Format").click()
    page.get_by_role("option", name=".step").click()
    step = download(page, re.compile("Download rank.*step"), tmp_path)
    assert step_size(step)[:2] == pytest.approx([243.8, 32.2], rel=0.005)
    # One valid solid, which displaces 52,000 m³ and has 8.2 m of freeboard and a forecastle.
    assert 52_000 < solid_volume(step) < 243.8 * 32.2 * 19


def test_an_uploaded_hull_is_inferred_overruled_and_towed(page, address, tmp_path):
    half = weld(clip(launch().triangles, 1, 0) * [-100, 100, 100])  # turned round, in centimetres
    trimesh.Trimesh(half.vertices, half.faces).export(path := tmp_path / "launch.stl")
    page.goto(f"{address}compare?brief=hull-paper")
    page.locator("input[type=file]").first.set_input_files(path)
    page.get_by_text("it states no unit").wait_for()

    for label, value in (("Unit", "0.01"), ("Draft", "1.2")):
        page.get_by_role("textbox", name=label).fill(value)
        page.get_by_role("textbox", name=label).press("Enter")
        page.get_by_text("The bow points to +x (inferred)").wait_for()
    page.get_by_text("Draft 1.2 m").wait_for()
    page.get_by_text("Waves and pressure").wait_for()
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]')

    knots, newtons = page.evaluate(DESIGN_POINT)
    (hull,) = analyze(path, conditions={"unit": 0.01, "draft": 1.2, "froude": 0.25})
    # The server tows on the standard grid, and the tests on the coarse one.
    assert (knots, newtons) == pytest.approx((hull["knots"], hull["resistance"]), rel=0.1)
    legend = page.frame_locator(".st-key-flow #stpyvistaframe").get_by_text("Pressure coefficient")
    legend.wait_for()


def test_three_tabs_at_once_each_save_their_own_run_and_harm_no_other(page, address):
    old, _ = saved("airfoil-paper", count=4, candidates=2)
    before = {file: file.read_bytes() for file in workspace.find("runs", old).iterdir()}
    # Each differs from the first in one thing, which a shared cache must tell apart.
    usual = {"brief": "airfoil-paper", "count": 8, "candidates": 2, "seed": 1}
    changes = [{}, {"seed": 2}, {"brief": "glider"}]
    tabs = [page, *(page.context.new_page() for _ in changes[1:])]
    for tab, change in zip(tabs, changes, strict=True):
        query = usual | change | {"verify": 0, "airfoil-model": "airfoil", "view": "Report"}
        tab.goto(f"{address}?{urlencode(query)}", wait_until="commit")
    for tab in tabs:
        tab.get_by_text("How it was made").wait_for()
    for tab in tabs:
        tab.get_by_role("button", name="Save run").dispatch_event("click")

    for tab, change in zip(tabs, changes, strict=True):
        alone = generate(**usual | change, model="pretrained", verify=0)
        found = load_run(saved_folder(tab)).designs().parameters
        np.testing.assert_allclose(found, alone.designs().parameters, atol=1e-6)
    assert before == {file: file.read_bytes() for file in before}

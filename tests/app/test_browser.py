"""The served app in Chromium, with every request to another host blocked."""

import io
import shutil
import socket
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image

from rdd_core import workflow, workspace
from rdd_core.results import runs
from rdd_core.runtime.storage import ROOT

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
FLAGS = "--enable-unsafe-swiftshader --disable-background-networking --disable-component-update"
PATIENCE_MS = 90_000
MEDIAN = """() => document.querySelector(".st-key-boxes .js-plotly-plot")
    ?.data?.find(trace => trace.name == "Guided")?.median[0]"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def address(home):
    """`streamlit run app.py`, which unlike `rdd` needs help with a deep link as first request."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    flags = ["--server.address=127.0.0.1", "--server.headless=true"]
    with subprocess.Popen(
        [*command, *flags, "--browser.gatherUsageStats=false"], cwd=ROOT
    ) as server:
        try:
            for _ in range(600):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.kill()


@pytest.fixture
def page(address):
    outside = []

    def block(route):
        outside.append(route.request.url)
        route.abort()

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS.split())
        page = browser.new_page(viewport={"width": 1400, "height": 1000}, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE_MS)
        page.context.route(lambda url: not url.startswith(address), block)
        yield page
        browser.close()
    assert not outside


def saved(brief, **settings):
    folder = workspace.new_folder("runs")
    return folder.name, workflow.generate(brief, verify=0, out=folder, **settings)


def download(page, tmp_path):
    page.wait_for_selector('[data-testid="stApp"][data-test-script-state="notRunning"]')
    with page.expect_download() as pending:
        page.locator(".st-key-download_designs button").click()
    pending.value.save_as(path := tmp_path / pending.value.suggested_filename)
    return path


def test_a_slider_changes_the_plots_and_a_download_reads_back(page, address, tmp_path):
    page.goto(address + "brief")
    playwright.expect(page.get_by_test_id("stTopNavLink")).to_have_count(8, timeout=PATIENCE_MS)
    page.get_by_role("combobox", name="Brief").fill("Most L/D")
    page.get_by_role("option").first.click()
    page.get_by_text("Maximise L/D").wait_for()
    page.get_by_role("link", name="Generate").click()
    guided = page.wait_for_function(MEDIAN).json_value()

    page.get_by_role("slider", name="Candidates per step").press("Home")
    page.wait_for_function(f"() => ({MEDIAN})() < {guided / 2}")  # M = 1 is unguided

    page.get_by_role("button", name="Save run").click()
    page.wait_for_url("**/?run=*")
    page.get_by_text("Saved run").wait_for()
    run = next(iter(workspace.listing("runs")))
    assert page.url.endswith(run.name)
    with zipfile.ZipFile(download(page, tmp_path)) as archive:
        best = archive.extract("rank-001.dat", tmp_path)
    # The file is fitted afresh from its printed coordinates.
    assert workflow.analyze(best)[0]["ld"] == pytest.approx(
        runs.load(run).table["estimate"][0], rel=0.01
    )


def test_a_hull_is_drawn_in_the_canvas_and_its_stl_is_a_closed_volume(page, address, tmp_path):
    run_id, run = saved("hull-paper", count=1)
    page.goto(f"{address}?run={run_id}")
    canvas = page.frame_locator("#stpyvistaframe").locator("canvas").first

    for _ in range(40):
        red, green, _ = np.array(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"), int).T
        if (below_water := np.mean(red > green + 25)) > 0.002:  # its bottom is painted red
            break
        page.wait_for_timeout(250)
    assert 0.002 < below_water < 0.5

    mesh = trimesh.load(download(page, tmp_path))
    assert mesh.is_volume
    assert mesh.extents[0] == pytest.approx(run.designs().parameters[0, 0], rel=0.05)

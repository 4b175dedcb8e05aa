"""What a user of the app waits for, timed in Chromium against a real server.

python benchmarks/waits.py ship      a first ship from an empty data folder, and its STEP file
python benchmarks/waits.py pages     sliders, changes of page, the 3D view and a large run

A wait ends when the browser has drawn the result. Each case has a new server and an empty data
folder. A ship is made twice over: on the very first start, when Numba has compiled nothing, and on
a later one. Its particulars are typed with no pause, which is the worst case. For `pages`, warm
waits are the median of three, and verification, which runs in the background, is off.
"""

import argparse
import contextlib
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from common import show
from OCP.Bnd import Bnd_Box
from OCP.BRepBndLib import BRepBndLib
from OCP.STEPControl import STEPControl_Reader
from playwright.sync_api import sync_playwright

from rdd_core.results.run import Run
from rdd_core.results.store import load_run

AIRFOIL, HULL = "glider", "container-ship"
BOXES = ("Length overall", "Beam", "Depth", "Draft", "Displacement", "Speed")
SHIPS = {"KCS": (243.8, 32.2, 19, 10.8, 53_330, 24), "Feeder": (172, 27.4, 14.3, 9.5, 29_000, 19)}
PAGES = ("Brief", "Compare", "Shortlist", "Runs", "Own data", "Generate")
IN_MENU = ("Models", "Training", "Reward model", "Training data")
FLAGS = "--enable-unsafe-swiftshader --disable-background-networking --disable-component-update"
ROWS, REPEATS = 100_000, 3

HELPERS = """
window.all = selector => [...document.querySelectorAll(selector)];
window.fresh = (selector, test = () => true) => all(`${selector} .js-plotly-plot`).some(
    plot => plot._fullLayout && !plot.seen && test(plot));
window.scene = () => all(".stBidiComponent *").find(each => each.shadowRoot)
    ?.shadowRoot.querySelector("iframe")?.contentWindow;
window.afloat = () => scene() && !scene().seen
    && scene().renderWindow?.getRenderers().every(each => each.getActors().length);
window.mark = () => {
    all(".js-plotly-plot").forEach(plot => plot.seen = true);  // new data gets a new element
    if (scene()) scene().seen = true;
};
window.settled = () => all('[data-test-script-state="notRunning"]').length
    && !all('[data-testid="stSkeleton"], [data-stale="true"]').length
    && all('[data-testid="stPlotlyChart"]').every(chart => chart.querySelector(".main-svg"));
"""
PLOTS = "fresh('[class*=st-key-boxes]')"
ALL_PLOTS = "fresh('.st-key-boxes') && settled()"
SCATTER = "fresh('.st-key-scatter') && settled()"


def first_ships() -> list[dict]:
    rows = []
    with tempfile.TemporaryDirectory() as compiled, _browser() as browser:
        for name, particulars in SHIPS.items():
            cached = "yes" if any(Path(compiled).iterdir()) else "no"
            page, began = _page(browser), time.perf_counter()
            with _server(compiled) as (address, _, server):
                page.goto(address, wait_until="commit")
                row = _first_ship(page, particulars, began, server)
                page.close()
            load = round(psutil.getloadavg()[0], 1)
            rows.append({"Ship": name, "Numba's cache": cached, **row, "Load": load})
    return rows


def _first_ship(page, particulars, began, server):
    """Each box that is filled and each click is an action."""
    generate = page.get_by_role("button", name="Use it and generate")
    generate.wait_for()
    ready = time.perf_counter()
    for label, value in zip(BOXES, particulars, strict=True):
        page.get_by_role("textbox", name=label).fill(str(value))
    generate.click()
    shown = _since(page, began, "afloat()")
    cpu = sum(psutil.Process(server.pid).cpu_times()[:4])
    verdict = page.get_by_test_id("stAlert").first.inner_text()

    asked = time.perf_counter()
    page.get_by_role("combobox", name="Format").click()
    page.get_by_role("option", name=".step").click()
    with page.expect_download() as pending:
        page.get_by_role("button", name="Download rank-001.step").click()
    exported = time.perf_counter() - asked
    length, beam = _step_size(pending.value.path())
    return {
        "Form [s]": round(ready - began, 1),
        "Ship in 3D, from starting the server [s]": round(shown, 1),
        "Server's CPU by then [s]": round(cpu, 1),
        "Actions": len(BOXES) + 1,
        "Verdict": verdict.partition(".")[0],
        "STEP, in 3 more [s]": round(exported, 1),
        "Its length and beam [m]": f"{length:.1f}, {beam:.1f}",
    }


def _step_size(path):
    """The length and the beam [m] of a STEP file, as Open CASCADE reads it."""
    reader, box = STEPControl_Reader(), Bnd_Box()
    reader.ReadFile(str(path))
    reader.TransferRoots()
    BRepBndLib.AddOptimal_s(reader.OneShape(), box)
    return np.subtract(box.CornerMax().Coord(), box.CornerMin().Coord())[:2] / 1000


def waits() -> list[dict]:
    rows = []
    with _browser() as browser:
        for preset, particular in ((AIRFOIL, _large_run), (HULL, _hull)):
            page, began = _page(browser), time.perf_counter()
            with tempfile.TemporaryDirectory() as compiled, _server(compiled) as (address, home, _):
                page.goto(f"{address}?brief={preset}&verify=0", wait_until="commit")
                found = [*_cold(page, began), *_slider(page), *_pages(page)]
                found += particular(page, home)
                page.close()
            rows += [
                {"Wait": f"{wait} ({preset})", "Target [s]": target, "Measured [s]": round(took, 2)}
                for wait, target, took in found
            ]
    return rows


@contextlib.contextmanager
def _browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=FLAGS.split())


def _page(browser):
    page = browser.new_page(viewport={"width": 1440, "height": 1000}, reduced_motion="reduce")
    page.set_default_timeout(300_000)
    page.add_init_script(HELPERS)
    return page


@contextlib.contextmanager
def _server(compiled):
    """The address, data folder and process of a server that keeps Numba's code in `compiled`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", "from rdd_core.cli import main; main()"]
    command += [f"--server.port={port}", "--server.headless=true"]
    with tempfile.TemporaryDirectory() as home:
        places = {"RDD_HOME": home, "NUMBA_CACHE_DIR": compiled}
        with subprocess.Popen(
            command, env=os.environ | places, stdout=subprocess.DEVNULL
        ) as server:
            try:
                while server.poll() is None:
                    with socket.socket() as client:
                        if client.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}/", Path(home), server
            finally:
                server.kill()


def _since(page, began, condition):
    page.wait_for_function(f"() => window.all && {condition}", polling=50)
    return time.perf_counter() - began


def _timed(page, act, *conditions):
    """The seconds from `act` to each condition in turn, starting from a page at rest."""
    _since(page, 0, "settled()")
    page.wait_for_timeout(300)
    page.evaluate("mark()")
    began = time.perf_counter()
    act()
    return [_since(page, began, condition) for condition in conditions]


def _click(page, target, *conditions):
    """As `_timed`, with the pointer in place: Playwright's own checks are no user's wait."""
    _since(page, 0, "settled()")
    target.hover(force=True)
    return _timed(page, lambda: (page.mouse.down(), page.mouse.up()), *conditions)


def _cold(page, began):
    drawn = "all('[data-testid=stSlider]').length && all('h3').length"
    yield "First page, from starting the server", 3.0, _since(page, began, drawn)
    yield "First-ever results, from starting the server", 30.0, _since(page, began, ALL_PLOTS)
    page.wait_for_timeout(2000)  # for what is loaded in the background


def _slider(page):
    box, times = page.locator(".st-key-temperature").bounding_box(), []
    for stop in range(1, REPEATS + 1):  # α, so that each move costs the same, at M = 10
        page.locator(".st-key-temperature [data-testid=stSliderThumbValue]").hover(force=True)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * stop / 10, box["y"] + box["height"] * 0.6)
        times.append(_timed(page, page.mouse.up, PLOTS, ALL_PLOTS))
    first, last = np.median(times, axis=0).tolist()
    yield "Slider release to new plots, 200 designs", 1.0, first
    yield "Slider release to every series plotted", 1.0, last


def _pages(page):
    times = {}
    for name in 2 * (*IN_MENU, *PAGES):  # the second round is warm
        if name in IN_MENU:
            page.get_by_test_id("stTopNavSection").click()
        link = page.get_by_role("menuitem" if name in IN_MENU else "link", name=name, exact=True)
        link.wait_for()
        (times[name],) = _click(page, link, f"document.title == '{name} · RDD' && settled()")
    yield "Page change, median", 0.5, statistics.median(times.values())
    slowest = max(times, key=times.get)
    yield f"Page change, slowest: {slowest}", 0.5, times[slowest]


def _tab(page, name, condition):
    return _click(page, page.get_by_role("tab", name=name), condition)[0]


def _hull(page, home):
    _tab(page, "Select and export", "afloat() && settled()")
    points = page.locator(".st-key-scatter .scatterlayer .trace").nth(-2).locator(".point")
    spread = np.linspace(0, points.count() - 1, REPEATS).astype(int).tolist()
    times = [_click(page, points.nth(index), "afloat()")[0] for index in spread]
    yield "A selected hull in 3D", 0.5, statistics.median(times)


def _large_run(page, home):
    """The rows are copies of a small run's, with scattered figures."""
    page.get_by_role("button", name="Save run").click()
    page.wait_for_url("**run=*")
    small = load_run(next((home / "runs").iterdir()))
    table = small.table.loc[small.table.index.repeat(ROWS // len(small.table))]
    table = table.reset_index(drop=True).assign(sample=range(ROWS))
    figures = [*small.problem.reported_columns(), "objective", "estimate"]
    table[figures] *= np.random.default_rng(0).normal(1, 0.002, (ROWS, 1))
    settings = small.record.settings | {"count": ROWS}
    Run(table, small.record.changed(settings=settings)).save(home / "runs" / "large")
    page.goto(page.url.partition("?")[0] + "?run=large")
    _since(page, 0, ALL_PLOTS)
    times = [
        (_tab(page, "Select and export", SCATTER), _tab(page, "Results", ALL_PLOTS))
        for _ in range(REPEATS)
    ]
    select, results = np.median(times, axis=0).tolist()
    yield f"Distributions of {ROWS:,} designs", 1.0, results
    yield f"Plot and table of {ROWS:,} designs", 1.0, select


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="What a user of the app waits for.")
    parser.add_argument("case", choices=("ship", "pages"))
    if parser.parse_args().case == "ship":
        show("A first ship", first_ships())
    else:
        show("Waits in the app", waits())

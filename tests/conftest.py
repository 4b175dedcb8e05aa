import os
from functools import partial

import pytest
from hypothesis import HealthCheck, settings

# Property tests draw the same examples every time, and no test depends on the clock.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs in a process a core, with a thread each; named files run in this one."""
    if config.args_source != pytest.Config.ArgsSource.TESTPATHS:
        return 0
    os.environ["OMP_NUM_THREADS"] = "1"
    return min(os.cpu_count() or 1, 4)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no process is left to finish one of them alone."""
    items.sort(key=lambda item: item.path.name not in ("test_workflow.py", "test_browser.py"))


@pytest.fixture(autouse=True, scope="session")
def home(tmp_path_factory):
    """One data folder a process, and one cache for all, so that each training set is built once."""
    folder, base = tmp_path_factory.mktemp("home"), tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        (base.parent / "cache").mkdir(exist_ok=True)
        (folder / "cache").symlink_to(base.parent / "cache", target_is_directory=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RDD_HOME", str(folder))
        yield folder


@pytest.fixture(autouse=True, scope="session")
def coarse_panels():
    """Commands and pages tow hulls on the coarse grid, which takes a quarter of the time."""
    from rdd_core.hydro import resistance, towing_tank

    with pytest.MonkeyPatch.context() as patch:
        coarse = partial(resistance.resistance, resolution=resistance.COARSE)
        patch.setattr(towing_tank, "resistance", coarse)
        yield


@pytest.fixture
def use_verifier(monkeypatch):
    """Give a domain a verifier, named Oracle, that answers with `verify(x, brief, wanted)`."""

    from rdd_core.domain.parts import Verifier

    def use(domain, verify, seconds=0.1):
        members = {"verify": staticmethod(verify), "cost": lambda *_: seconds, "name": "Oracle"}
        oracle = type("Oracle", (Verifier,), members)()
        monkeypatch.setattr(type(domain), "verifier", oracle)

    return use

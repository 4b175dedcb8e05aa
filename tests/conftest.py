import pytest


@pytest.fixture(autouse=True, scope="session")
def home(tmp_path_factory):
    """One data folder for all tests, so that each training set is built once."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RDD_HOME", str(folder))
        yield folder

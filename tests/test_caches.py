"""A cache is used only by the version of the code that filled it."""

import numpy as np
import pandas as pd
import pytest

import rdd_core as rdd
from rdd_core import registry
from rdd_core.domain import datasets
from rdd_core.method import reward_model
from rdd_core.own_data import predictors, store
from rdd_core.own_data.outputs import UserData
from rdd_core.runtime import versions
from rdd_core.views import Designs
from rdd_core.workflow.briefs import as_problem


def test_a_version_covers_what_a_module_imports_however_indirectly(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "_PACKAGE", tmp_path)
    (tmp_path / "physics").mkdir()
    (tmp_path / "top.py").write_text("def f():\n    from rdd_core.physics import (\n middle,\n)")
    (tmp_path / "physics/middle.py").write_text("from rdd_core.physics.constants import G")

    def version(constants, unrelated):
        (tmp_path / "physics/constants.py").write_text(constants)
        (tmp_path / "physics/unrelated.py").write_text(unrelated)
        return versions.code_version.__wrapped__(str(tmp_path / "top.py"))

    assert (
        version("G = 9.81", "a = 1") == version("G = 9.81", "a = 2") != version("G = 10", "a = 1")
    )


def test_a_training_set_is_built_again_by_other_code(home, monkeypatch):
    def load(version, value):
        monkeypatch.setattr(datasets, "code_version", lambda *_: version)
        built = datasets.Dataset(np.full((1, 1), value), np.zeros(1), {}, ("note",))
        return datasets.cached("trial", lambda: built).parameters.item()

    assert [load("old", 1), load("old", 2), load("new", 3)] == [1, 1, 3]
    assert len(list(home.glob("cache/trial-*"))) == 1


def test_a_table_is_fitted_again_by_other_code(monkeypatch):
    x = np.linspace(1, 2, 12)
    name = rdd.from_data(pd.DataFrame({"x": x, "y": x**2}), minimize="y").domain
    card, fits, fit = registry.find(name).own_data.card, [], predictors.predictor.fit
    monkeypatch.setattr(predictors.predictor, "fit", lambda *a: fits.append(1) or fit(*a))
    counts = []
    for version in ("old", "old", "new"):
        monkeypatch.setattr(predictors, "code_version", lambda *_, found=version: found)
        UserData(name, card).predictors()
        counts.append(len(fits))

    assert counts == [1, 1, 2] and len(list(store.folder(name).glob("fit-*"))) == 1


def test_a_reward_model_serves_only_the_start_that_it_was_fitted_for(tmp_path):
    designs = registry.find("airfoil").dataset().parameters
    first, second = (
        rdd.started("airfoil", Designs(["a"], designs[[i]]), hold=False) for i in (0, 1)
    )
    rdd.fit(first, trees=1, depth=1, out=tmp_path)

    assert reward_model.load(tmp_path, as_problem(first)).regressors
    with pytest.raises(rdd.InputError, match="another brief"):
        reward_model.load(tmp_path, as_problem(second))

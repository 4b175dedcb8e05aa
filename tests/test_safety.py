"""Nothing that is loaded is run, and users' names stay text."""

import ast
import io
import sys
from pathlib import Path

import numpy as np
import pytest

import rdd_core as rdd
from rdd_core.airfoil import xfoil
from rdd_core.domain import datasets
from rdd_core.domain.datasets import Dataset
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_table
from rdd_core.runtime.storage import ROOT
from rdd_core.views import Designs
from rdd_core.workflow.export import export_designs

OLD = Path(__file__).parent / "format1" / "files"
RUNNERS = {
    *("pickle", "cloudpickle", "dill", "joblib", "marshal", "shelve", "yaml", "runpy"),
    *("eval", "exec", "torch.load", "torch.jit.load", "os.system", "os.popen"),
    *(".eval(text)", ".query(text)", ".read_pickle(text)", "allow_pickle=True", "shell=True"),
}


def uses(node):
    match node:
        case ast.Import(names):
            yield from (alias.name.partition(".")[0] for alias in names)
        case ast.ImportFrom(str(module), names):
            yield from (module.partition(".")[0], *(f"{module}.{alias.name}" for alias in names))
        case ast.Call(function, arguments, keywords):
            yield from map(ast.unparse, (function, *keywords))
            match function, arguments:  # a model's eval() is harmless, as is a query of our own
                case ast.Attribute(attr="query"), [ast.Constant()]:
                    pass
                case ast.Attribute(value=ast.Name("tree"), attr="query"), _:  # SciPy's k-d tree
                    pass
                case ast.Attribute(attr=method), [_, *_]:
                    yield f".{method}(text)"


def test_only_a_simulator_that_the_user_names_is_run_or_pickled():
    paths = [ROOT / "app.py", *ROOT.glob("pages/**/*.py"), *ROOT.glob("rdd_core/**/*.py")]
    found = {
        (path.name, use)
        for path in paths
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        for use in RUNNERS.intersection(uses(node))
    }
    assert found == {("isolation.py", "cloudpickle"), ("simulators.py", "runpy")}


def test_an_array_of_objects_is_never_unpickled(tmp_path, monkeypatch):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    monkeypatch.setenv("RDD_HOME", str(tmp_path))
    objects, file = np.array([Marker()]), io.BytesIO()
    np.save(file, objects)
    with pytest.raises(InputError, match="Python objects"):
        read_table(Upload("a.npy", file.getvalue()))

    data = Dataset(np.eye(3), np.arange(3), {}, ("three",))
    datasets.cached("set", lambda: data)
    np.savez(*(tmp_path / "cache").iterdir(), parameters=objects, groups=objects, notes=objects)
    assert datasets.cached("set", lambda: data).notes == data.notes
    assert not (tmp_path / "ran").exists()


def test_every_design_gets_a_file_of_its_own_whatever_it_is_called():
    names = ["../up", "a/b", "a:b", "A b", "NUL", "", "two\n0.5 0.5"]
    parameters = rdd.load(OLD / "airfoil-run").designs([0] * len(names)).parameters
    files = export_designs("airfoil", Designs(names, parameters), "dat")

    stems = ["up", "a_b", "a_b-3", "A_b-4", "_NUL", "design", "two_0.5_0.5"]
    assert list(files) == [f"{stem}.dat" for stem in stems]
    assert len({data.count(b"\n") for data in files.values()}) == 1


def test_no_name_reaches_xfoil(monkeypatch):
    def listening(words, *, cwd, **options):
        heard.append(b" ".join([*map(str.encode, words), *map(Path.read_bytes, cwd.iterdir())]))
        return popen([sys.executable, "-c", ""], **options)

    heard, popen = [], xfoil.psutil.Popen
    monkeypatch.setattr(xfoil.shutil, "which", {"xfoil": "xfoil"}.get)
    monkeypatch.setattr(xfoil.psutil, "Popen", listening)
    start = Designs(["MINE\nquit"], rdd.load(OLD / "airfoil-run").designs([0]).parameters)
    brief = rdd.Brief(domain="airfoil", name="MINE", points=[{"name": "MINE", "angle": 1}])
    rdd.generate(rdd.started(brief, start), count=1, candidates=1, verify=1)

    assert heard and not any(b"mine" in text.lower() for text in heard)

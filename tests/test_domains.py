"""One contract for every domain: the built-in ones, the manual's toy, and users' own data."""

import numpy as np
import pandas as pd
import pytest
import torch
from plotly.graph_objects import Figure
from torch.testing import assert_close

import rdd_core as rdd
from rdd_core import registry
from rdd_core.domain import Fidelity
from rdd_core.fields import fill_in
from rdd_core.formats.files import Upload
from rdd_core.results import novelty
from rdd_core.runtime.storage import ROOT
from rdd_core.views import Designs
from rdd_core.workflow import briefs
from rdd_core.workflow.export import export_designs

TOY = "beam"


@pytest.fixture(scope="module", autouse=True)
def toy(tmp_path_factory, home):
    """The domain that docs/architecture.md shows, added by the steps that it gives."""
    folder, page = (
        tmp_path_factory.mktemp("toy"),
        (ROOT / "docs/architecture.md").read_text("utf-8"),
    )
    (folder / "beams.py").write_text(page.split("```python\n")[1].split("```")[0], "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setitem(registry.BUILT_IN, TOY, "beams:Beams")
        rdd.train(TOY, steps=400, out=home / "models" / TOY)
        yield
    rdd.delete(TOY)


@pytest.fixture(scope="module")
def own_table():
    x = np.random.default_rng(0).uniform(0.1, 1, (80, 3))
    table = pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=1 + x[:, 0] + x[:, 1] * x[:, 2])
    return rdd.from_data(table, minimize="y").domain


@pytest.fixture(scope="module")
def own_airfoils():
    library = registry.find("airfoil").views().library()
    files = [library[name]() for name in library if name.startswith("ag")][:16]
    rows = "".join(f"{file.name},{50 + row**0.5}\n" for row, file in enumerate(files))
    values = Upload("values.csv", f"file,noise\n{rows}".encode())
    return rdd.from_data(files, domain="airfoil", values=values, minimize="noise").domain


@pytest.fixture(params=[*registry.BUILT_IN, TOY, "own_table", "own_airfoils"])
def domain(request):
    own = request.param.startswith("own_")
    return registry.find(request.getfixturevalue(request.param) if own else request.param)


def some(domain, count=6):
    return torch.tensor(domain.dataset().parameters[:count]).float()


@pytest.mark.parametrize("name", registry.BUILT_IN)
def test_a_built_in_dataset_is_large(name):
    assert len(registry.find(name).dataset().parameters) >= 30_000


def test_the_dataset_is_valid_and_labelled(domain):
    data, problem = domain.dataset(), briefs.as_problem(domain.name)
    assert all(len(v) == len(data.groups) and np.isfinite(v).all() for v in data.labels.values())
    values = problem.measure(problem.conform(some(domain, 5000)), Fidelity.FAST)
    assert (problem.slack(values)[:, : len(domain.rules.validity)] >= 0).all()


@pytest.mark.parametrize("fidelity", [Fidelity.FAST, Fidelity.FINAL])
def test_every_metric_is_measured_alike_in_a_batch_and_alone(domain, fidelity):
    brief, x = domain.default_brief(), some(domain, 3)
    together = domain.evaluate(x, brief, list(domain.metrics), fidelity)
    for name, metric in domain.metrics.items():
        assert together[name].shape == ((3, 1) if metric.per_point else (3,))
        alone = domain.evaluate(x[1:2], brief, [name], fidelity)[name]
        # Stall is found by a smaller network when the greatest lift is not asked for with it.
        slack = 2 if name == "stall_margin" else 1e-4
        assert_close(alone, together[name][1:2], rtol=5e-3, atol=slack, equal_nan=True, msg=name)


def test_nonsense_is_infeasible_and_an_empty_batch_is_fine(domain):
    problem, x = briefs.as_problem(domain.name), some(domain, 2)
    assert not problem.feasible(problem.measure(x * torch.nan, Fidelity.FAST)).any()
    assert problem.feasible(problem.measure(x[:0], Fidelity.FINAL)).shape == (0,)


@pytest.mark.parametrize("domain", [*registry.BUILT_IN, "own_table"], indirect=True)
def test_targets_are_met_and_locks_are_kept(domain):
    name = list(domain.rules.target_fields)[-1]
    locked = {domain.parameters[2]: 0.25}
    brief = rdd.amended(
        domain.name, targets={name: domain.rules.target_fields[name].default}, locked=locked
    )
    table = rdd.generate(brief, count=24, verify=0).table
    assert table[name].median() == pytest.approx(domain.rules.target_fields[name].default, rel=0.02)
    assert (table[domain.parameters[2]] == 0.25).all()


def test_a_run_is_made_saved_reopened_and_exported(domain, tmp_path):
    run = rdd.generate(domain.name, count=4, candidates=2, verify=0, out=tmp_path)
    again = rdd.load(tmp_path)
    assert again.record == run.record and again.verdict() == run.verdict()
    assert len(rdd.export(again, top=2)) == 2


def test_the_toy_is_optimised_to_its_closed_form():
    """The lightest beam that is stiff enough is as narrow as it may be, and just deep enough."""
    best = rdd.optimize(TOY, count=4, effort=0.05).table.iloc[0]
    depth = (4 * 1000 / (70e9 * 0.01 * 0.002)) ** (1 / 3)
    assert best["feasible"] and best["mass"] == pytest.approx(2700 * 0.01 * depth, rel=0.01)


def test_training_examples_are_finite_and_include_their_context(domain):
    x = torch.tensor(domain.dataset().parameters[:100]).float()
    rows, conditioning = domain.training.examples(x, 0)
    assert all(v.shape == rows.shape and v.isfinite().all() for v in conditioning.values())
    assert {*domain.training.context} <= conditioning.keys() and rows.max() < len(x)


def test_every_panel_draws(domain):
    views, brief = domain.views(), briefs.as_problem(domain.name).brief
    designs = Designs(["<b>one</b>", "two"], domain.dataset().parameters[:2])
    options = fill_in(views.inspection_fields, {}, "the options")
    panels = [*views.draw(designs, brief), *views.inspect(designs, brief, options)]
    figures = [
        views.gallery(designs),
        *(p.content for p in panels if isinstance(p.content, Figure)),
    ]
    assert all(figure.data and "<b>" not in str(figure.data) for figure in figures)
    assert all(len(p.content) for p in panels if isinstance(p.content, pd.DataFrame))


@pytest.mark.parametrize(
    ("name", "format"), [("airfoil", "dat"), ("airfoil", "csv"), ("hull", "shipd")]
)
def test_an_export_reads_back_as_the_same_design(name, format):
    domain = registry.find(name)
    original = domain.dataset().parameters[2500:2501]
    ((file, data),) = export_designs(name, Designs(["../2412 12"], original), format).items()
    assert "/" not in file
    np.testing.assert_allclose(
        domain.views().read(Upload(file, data)).parameters, original, atol=1e-4
    )


def test_a_training_design_is_its_own_nearest_neighbour(domain):
    found = novelty.nearest(domain, domain.dataset().parameters[[5, 11]])
    assert found.rows.tolist() == [5, 11]
    assert found.distances.max() < 1e-6


def test_chamfer_distance_adds_both_mean_gaps():
    a, b = torch.tensor([[0.0, 0], [1, 0]]), torch.tensor([[0.0, 0], [1, 0], [1, 3]])
    assert novelty.chamfer(a, b) == 0 + 3 / 3

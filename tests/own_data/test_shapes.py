import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

import rdd_core as rdd
from rdd_core import registry
from rdd_core.airfoil import geometry
from rdd_core.domain import Fidelity
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload, zipped
from rdd_core.hull import parameters, sampling
from rdd_core.workflow.briefs import as_problem

THICKNESS = np.linspace(0.08, 0.2, 16)


def naca(thickness, points=97):
    x = (1 - np.cos(np.linspace(0, np.pi, points))) / 2
    y = 5 * thickness * (0.2969 * x**0.5 + np.polyval([-0.1015, 0.2843, -0.3516, -0.126, 0], x))
    return np.column_stack([np.r_[x[::-1], x[1:]], np.r_[y[::-1], -y[1:]]])


@pytest.fixture(scope="module")
def archive():
    files = {
        f"set/n{i}.dat": "\n".join(
            [f"NACA {i}", *(f"{x:.6f} {y:.6f}" for x, y in naca(t))]
        ).encode()
        for i, t in enumerate(THICKNESS)
    }
    return Upload("set.zip", zipped(files | {"set/notes.txt": b"Tunnel B"}))


def test_own_airfoils_train_a_model_under_the_usual_physics(archive):
    brief = rdd.from_data(archive, domain="airfoil", minimize="cd")
    run = rdd.generate(brief, count=16, candidates=1, verify=0)

    assert run.record.training.designs == 16
    assert "Dropped 1 that cannot be used: set/notes.txt" in run.record.notes[1]
    assert run.table["camber"].abs().median() < 0.005  # like the user's, unlike the library's
    assert set(run.table["solver"]) == {"NeuralFoil xxxlarge"}


def test_values_are_matched_by_name_and_take_the_place_of_the_physics(archive):
    values = pd.DataFrame({"File": [f"N{i}.dat" for i in range(16)], "cd": 3 + THICKNESS})[::-1]
    table = Upload("tunnel.csv", values.to_csv(index=False).encode())
    problem = as_problem(rdd.from_data(archive, domain="airfoil", values=table, minimize="cd"))
    between = torch.tensor(geometry.fit(naca(0.135))[0][None]).float()

    found = problem.measure(between, Fidelity.FINAL)
    assert_allclose(problem.objective(found), 3.135, atol=2e-3)
    assert problem.domain.verifier is None
    with pytest.raises(InputError, match="needs a column with each design's file name"):
        rdd.from_data(archive, domain="airfoil", values=Upload("v.csv", b"cd\n1\n2"), minimize="cd")


def test_a_table_of_384_columns_keeps_its_values():
    rows = [np.delete(naca(t), 1, 0).ravel() for t in THICKNESS]
    table = pd.DataFrame(rows, columns=[f"{a}{i}" for i in range(192) for a in "xy"])
    upload = Upload("a.csv", table.assign(noise=60 + THICKNESS).to_csv(index=False).encode())
    rows = registry.find(
        rdd.from_data(upload, domain="airfoil", minimize="noise").domain
    ).own_data.data.rows

    assert_allclose(rows.values[:, 0], 60 + THICKNESS)
    assert_allclose(
        geometry.MEASURES["thickness"](torch.tensor(rows.designs).float()), THICKNESS, atol=1e-3
    )


def test_own_hulls_keep_their_length_and_lose_the_infeasible():
    hulls = sampling.random_hulls(14, np.random.default_rng(0), ship_like=True)
    table = pd.DataFrame(hulls, columns=parameters.LABELS).assign(LOA=80.0, tow=np.arange(14.0) + 1)
    table.loc[3, parameters.LABELS[parameters.BD]] = -1
    upload = Upload("fleet.csv", table.to_csv(index=False).encode())
    problem = as_problem(rdd.from_data(upload, domain="hull", minimize="tow"))

    assert problem.domain.own_data.data.rows.values[:, 0].tolist() == [1, 2, 3, *range(5, 15)]
    assert problem.conform(torch.tensor(hulls).float())[:, parameters.LOA].tolist() == [80] * 14

import io

import numpy as np
import pandas as pd
import pytest
import trimesh
from ezdxf import recover, units
from numpy.testing import assert_array_equal

from rdd_core.formats.files import Upload
from rdd_core.hull.export import offsets_csv, shipd_csv
from rdd_core.hull.hydrostatics import hydrostatics
from rdd_core.hull.mesh import hull_mesh
from rdd_core.hull.parameters import DD
from rdd_core.hull.reading import read_hulls
from rdd_core.hull.sampling import random_hulls
from rdd_core.hydro import hydrostatics as geometry
from rdd_core.hydro.export import dxf_bytes, stl_bytes
from rdd_core.hydro.reading import read_hull


@pytest.fixture(scope="module")
def hulls():
    return random_hulls(20, np.random.default_rng(2), ship_like=True)


@pytest.mark.parametrize(("length", "fineness"), [(0.01, 0.4), (10, 1), (400, 0.1)])
def test_stls_are_closed_volumes_after_reloading(hulls, length, fineness):
    for hull in hulls:
        mesh = trimesh.load_mesh(
            io.BytesIO(stl_bytes(hull_mesh(hull, length, fineness))), file_type="stl"
        )
        assert mesh.is_volume
        assert mesh.euler_number == 2


def test_offsets_integrate_to_the_volume(hulls):
    table = pd.read_csv(io.BytesIO(offsets_csv(hulls[0], 100)), index_col=0)

    sections = 2 * np.trapezoid(table, dx=100 * hulls[0, DD] / 20)

    # A table of 41 by 21 offsets resolves the keel and the ends to a few percent.
    volume = 1000 * hydrostatics(hulls[0], 1.0).volume.item()
    assert np.trapezoid(sections, table.index) == pytest.approx(volume, rel=0.03)


def test_exports_read_back_as_the_same_hull(hulls):
    for hull in hulls[:5]:
        exact = hydrostatics(hull, 0.5)
        for upload, tolerance in [
            (Upload("a.stl", stl_bytes(hull_mesh(hull))), 0.003),
            (Upload("a.csv", offsets_csv(hull)), 0.02),  # its stations miss ledges and bulbs' ends
        ]:
            afloat = geometry.hydrostatics(read_hull(upload).mesh, exact.draft.item())
            found = afloat.volume, afloat.km, afloat.lcb - afloat.waterline_start
            wanted = exact.volume, exact.gm(0), exact.lcb - exact.waterline_start
            assert found[:2] == pytest.approx(np.ravel(wanted)[:2], rel=tolerance)
            assert found[2] == pytest.approx(wanted[2].item(), abs=10 * tolerance)


def test_shipd_csv_reads_back_exactly(hulls):
    assert_array_equal(read_hulls(Upload("hulls.csv", shipd_csv(hulls))).vectors, hulls)


def test_the_dxf_is_full_size_in_metres(hulls):
    document, auditor = recover.read(io.BytesIO(dxf_bytes(hull_mesh(hulls[0], 80))))

    assert not auditor.has_errors
    assert document.units == units.M
    profile = document.modelspace().query("LWPOLYLINE[layer=='PROFILE']")
    heights = [z for curve in profile for _, z in curve.vertices()]
    assert max(heights) == pytest.approx(80 * hulls[0, DD])
    assert len(document.modelspace().query("LWPOLYLINE[layer=='SECTIONS']")) >= 18

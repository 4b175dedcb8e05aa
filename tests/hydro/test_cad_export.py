import pytest
import trimesh
from numpy.testing import assert_allclose

from rdd_core.errors import InputError
from rdd_core.hydro.cad_export import FORMATS, cad_bytes
from rdd_core.hydro.nets import net_mesh
from rdd_core.ship.parameters import TYPES
from tests.hydro.shapes import box, wigley
from tests.hydro.solids import solid_volume
from tests.ship.test_forms import ordinary


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("name", TYPES)
def test_a_form_reads_back_as_a_valid_solid_of_its_volume(name, kind, tmp_path):
    net, path = ordinary(name)[0], tmp_path / f"hull.{kind}"
    mesh = net_mesh(net, 3)
    path.write_bytes(cad_bytes(net, kind))

    assert_allclose(
        solid_volume(path), trimesh.Trimesh(mesh.vertices, mesh.faces).volume, rtol=1e-3
    )
    assert path.read_text().count("ADVANCED_FACE") <= 5


@pytest.mark.parametrize(
    ("hull", "volume"), [(box, 40 * 10 * 8), (wigley, 100 * 10 * (4 / 9 * 6.25 + 2 / 3 * 3.75))]
)
def test_a_mesh_becomes_a_solid_of_its_known_volume(hull, volume, tmp_path):
    path = tmp_path / "hull.step"
    path.write_bytes(cad_bytes(hull(), "step"))
    assert_allclose(solid_volume(path), volume, rtol=2e-3)


@pytest.mark.parametrize(("kind", "metres"), [("step", "SI_UNIT($,.METRE.)"), ("iges", ",6,1HM,")])
def test_a_file_is_in_metres_carries_its_name_and_prints_nothing(kind, metres, capfd):
    text = cad_bytes(ordinary("yacht")[0], kind, "Ægir's hull").decode("ascii")
    if kind == "iges":
        text = "".join(line[:72].rstrip() for line in text.splitlines())

    assert metres in text
    assert "_gir_s hull" in text
    assert capfd.readouterr() == ("", "")


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="iges"):
        cad_bytes(box(), "3dm")

import io
import itertools

import numpy as np
import pytest
import trimesh

from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.hydro import export
from rdd_core.hydro.cuts import clip
from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.mesh import Mesh, weld
from rdd_core.hydro.reading import Placement, read_hull
from tests.hydro.shapes import box, closed, launch, wigley

DRAFT = 1.5
LAUNCH = launch(stations=25)


def saved(triangles, kind="stl"):
    mesh = weld(np.asarray(triangles))
    data = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(file_type=kind)
    return Upload(f"hull.{kind[:3]}", data.encode() if isinstance(data, str) else data)


def figures(mesh, draft=DRAFT):
    afloat = hydrostatics(mesh, draft)
    return afloat.volume, afloat.wetted_area, afloat.lcb, afloat.km, afloat.transom_area


def assert_is_the_launch(upload, given=None):
    hull = read_hull(upload, given)
    assert figures(hull.mesh) == pytest.approx(figures(LAUNCH), rel=1e-4)
    return hull


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "ply"])
def test_every_mesh_format_gives_the_same_hull(kind):
    assert_is_the_launch(saved(LAUNCH.triangles, kind))


def test_text_as_windows_saves_it():
    text = saved(LAUNCH.triangles, "stl_ascii").data.decode().replace("\n", "\r\n")
    assert_is_the_launch(Upload("HULL.STL", text.encode("utf-16")))


@pytest.mark.parametrize(("seed", "axes"), list(enumerate(itertools.permutations(range(3)))))
@pytest.mark.parametrize("is_closed", [False, True])
def test_any_axes_origin_and_normals(seed, axes, is_closed):
    random = np.random.default_rng([seed, is_closed])
    signs = random.choice([-1, 1], 3)
    triangles = (closed(LAUNCH) if is_closed else LAUNCH).triangles
    triangles = (triangles * signs)[..., axes] + random.normal(0, 20, 3)
    flipped = random.random(len(triangles)) < 0.4
    triangles[flipped] = triangles[flipped, ::-1]
    placement = assert_is_the_launch(saved(triangles)).placement
    assert placement.bow == "-+"[int(signs[0] < 0)] + "xyz"[axes.index(0)]
    assert placement.up == "+-"[int(signs[2] < 0)] + "xyz"[axes.index(2)]


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1), (2, 0, 1)])
def test_half_a_hull_is_mirrored(side, axes):
    half = clip(closed(LAUNCH).triangles, 1, 0) * [-1, side, 1] + np.array([3, 0, -DRAFT])
    assert assert_is_the_launch(saved(half[..., axes])).placement.half


def test_loose_patches_face_outward():
    # Gaps too fine to matter part the bottom, the sides, the deck and the transom.
    triangles = closed(LAUNCH).triangles
    patch = (triangles.mean(axis=1) // [4.99, 1.3, 1.4]) @ [1, 7, 49]
    triangles = triangles + 1e-5 * (patch % 11)[:, None, None] * np.array([1, 0, 0])
    triangles[patch % 2 == 0] = triangles[patch % 2 == 0, ::-1]
    assert_is_the_launch(saved(triangles))


def test_drafts_are_measured_from_the_keel_and_not_from_a_rudder():
    rudder = box(0.8, 0.1, 1.6).triangles + np.array([19, 0, -0.9])
    hull = read_hull(saved(np.concatenate([LAUNCH.triangles, rudder]) + np.array([0, 0, 7])))
    assert hull.placement.keel == pytest.approx(7)
    assert figures(hull.mesh)[0] == pytest.approx(figures(LAUNCH)[0] + 0.8 * 0.1 * 1.6, rel=1e-4)


@pytest.mark.parametrize(
    ("size", "place"),
    [((0.2, 0.2, 26), (8, 0, 3)), ((1, 1.5, 3), (12, 1.5, 3))],
    ids=["mast", "crane"],
)
def test_what_stands_on_deck_does_not_mislead(size, place):
    triangles = np.concatenate([closed(LAUNCH).triangles, box(*size).triangles + np.array(place)])
    assert_is_the_launch(saved(triangles * [-1, 1, 1]))


def test_millimetres_are_asked_for_and_then_read():
    upload = saved(1000 * LAUNCH.triangles)
    with pytest.raises(InputError, match=r"unit=0\.001"):
        read_hull(upload)
    assert_is_the_launch(upload, Placement.parse({"unit": "mm"}))
    assert_is_the_launch(upload, Placement(length=20))


def test_what_is_given_overrules_what_would_be_inferred():
    hull = read_hull(saved(LAUNCH.triangles), Placement.parse({"bow": "x", "keel": 0.5}))
    assert hydrostatics(hull.mesh, DRAFT - 0.5).lcb == pytest.approx(20 - figures(LAUNCH)[2])
    assert sum("as given" in note for note in hull.notes) == 2


@pytest.mark.parametrize("values", [{"unit": 0}, {"bow": "north"}, {"bow": "z", "up": "-z"}])
def test_a_placement_that_cannot_be_is_refused(values):
    with pytest.raises(InputError):
        Placement.parse(values)


def test_rdds_own_exports_keep_their_bow_even_if_it_looks_like_a_stern():
    astern = Mesh(closed(LAUNCH).vertices * [-1, -1, 1] + [20, 0, 0], closed(LAUNCH).faces)
    stl = read_hull(Upload("a.stl", export.stl_bytes(astern)))
    assert figures(stl.mesh) == pytest.approx(figures(astern), rel=1e-5)
    table = read_hull(Upload("a.csv", export.offsets_csv(astern)))
    assert figures(table.mesh)[:4] == pytest.approx(figures(astern)[:4], rel=0.01)


SLIM = wigley(stations=21).triangles
APART = np.array([0, 15, 0])


@pytest.mark.parametrize(
    ("triangles", "cause"),
    [
        (np.concatenate([SLIM + APART, SLIM - APART]), "catamaran"),
        (np.concatenate([SLIM + APART, SLIM, SLIM - APART]), "trimaran"),
        (trimesh.creation.icosphere(2).triangles, "no hull"),
        (trimesh.creation.annulus(0.9, 1, 10).triangles, "hollow"),
        (np.random.default_rng(0).random((300, 3, 3)) * [9, 2, 1], "no hull|neither a hull"),
        (SLIM * [1, 1, 0], "flat"),
    ],
)
def test_what_is_no_monohull_is_refused(triangles, cause):
    with pytest.raises(InputError, match=cause):
        read_hull(saved(triangles))


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "ply", "csv"])
def test_damaged_files_give_a_hull_or_a_reason(kind):
    small = launch(stations=9)
    upload = (
        Upload("a.csv", export.offsets(small, 7, 5).to_csv(index=False).encode())
        if kind == "csv"
        else saved(small.triangles, kind)
    )
    random, refused = np.random.default_rng(0), 0
    for trial in range(12):
        data = np.frombuffer(upload.data, np.uint8).copy()
        places = random.integers(len(data), size=trial)
        data[places] = random.permutation(data)[:trial]
        try:
            hull = read_hull(Upload(upload.name, data[: len(data) >> trial % 3 * trial].tobytes()))
        except InputError as error:
            refused += str(error).startswith(upload.name)
        else:
            assert np.isfinite(hull.mesh.vertices).all()
    assert refused > 3


# CAD files


@pytest.mark.parametrize(("suffix", "unit", "metres"), [("igs", "IN", 0.0254), ("step", "M", 1)])
def test_cad_files_are_read_in_the_unit_that_they_state(suffix, unit, metres, tmp_path, capfd):
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeCylinder
    from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
    from OCP.IGESControl import IGESControl_Writer
    from OCP.Interface import Interface_Static
    from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer

    # A trough 10 m long with a radius of 1 m; Open CASCADE works in millimetres.
    axes = gp_Ax2(gp_Pnt(500, 0, 200), gp_Dir(1, 0, 0), gp_Dir(0, -1, 0))
    trough = BRepPrimAPI_MakeCylinder(axes, 1000, 10_000, np.pi).Shape()
    path = tmp_path / f"trough.{suffix}"
    if suffix == "igs":
        writer = IGESControl_Writer(unit, 0)
        writer.AddShape(trough)
        writer.Write(str(path))
    else:
        STEPControl_Writer()  # which makes the setting
        Interface_Static.SetCVal_s("write.step.unit", unit)
        writer = STEPControl_Writer()
        writer.Transfer(trough, STEPControl_AsIs)
        writer.Write(str(path))
        Interface_Static.SetCVal_s("write.step.unit", "MM")
    capfd.readouterr()

    hull = read_hull(path)
    assert hull.placement.unit == pytest.approx(metres)
    assert hydrostatics(hull.mesh, 1).volume == pytest.approx(5 * np.pi, rel=2e-3)
    assert capfd.readouterr().out == ""


def test_a_damaged_cad_file_is_refused():
    with pytest.raises(InputError, match="no STEP file"):
        read_hull(Upload("a.stp", b"ISO-10303-21;\nHEADER;"))


# Tables of offsets, of Wigley's hull with its volume moved aft

X, Z = np.linspace(0, 100, 11), np.array([0, 1, 2, 3, 4.5, 6, 8])
PLAN = (1 - (X / 50 - 1) ** 2) * (1 + 0.2 * (X / 50 - 1))
Y = 5 * np.outer(PLAN, 1 - np.minimum(Z / 6 - 1, 0) ** 2)
POINTS = [[x, Y[i, j], z] for i, x in enumerate(X) for j, z in enumerate(Z)]


def grid(corner, columns, rows, cells=Y):
    return [[corner, *columns], *([name, *row] for name, row in zip(rows, cells, strict=True))]


def own_points(station):
    heights = np.r_[6 * np.linspace(0, 1, 7 + station) ** 1.3, 8]
    return [(5 * PLAN[station] * (1 - min(z / 6 - 1, 0) ** 2), z) for z in heights]


LAYOUTS = {
    "bare": grid("", Z, X),
    "titled": [["Table of offsets, 2 sides"], [], *grid("x", [f"WL {z:g}" for z in Z], X), ["End"]],
    "turned": grid("z \\ x", X, Z, Y.T),
    "turned, bare and from the top": grid("", X, Z[::-1], Y.T[::-1]),
    "mixed units": [["Half-breadths in mm"], *grid("x (m)", [f"{z:g} WL" for z in Z], X, Y * 1e3)],
    "feet": grid("x [ft]", [f"z = {z / 0.3048} ft" for z in Z], X / 0.3048, Y / 0.3048),
    "numbered and placed": [
        [name, *row]
        for name, row in zip(
            ["Station", "AP", *range(1, 10), "FP"],
            grid("Distance", ["Base", *Z[1:]], X, np.where(Y > 0, Y.astype(object), "-")),
            strict=True,
        )
    ],
    "points": POINTS,
    "named points": [["Z", "Station", "X", "Y"], *([z, x / 10, x, y] for x, y, z in POINTS[::-1])],
    "sections": [[x, -y, z - 6] for i, x in enumerate(X) for y, z in own_points(i)[::-1]],
}


def table(rows, separator=",", mark="."):
    cells = [
        [f"{c:.7g}".replace(".", mark) if isinstance(c, float) else str(c) for c in row]
        for row in rows
    ]
    quoted = [[f'"{cell}"' if separator in cell else cell for cell in row] for row in cells]
    return Upload("offsets.csv", "\n".join(separator.join(row) for row in quoted).encode())


def assert_is_wigleys(upload, given=None):
    afloat = hydrostatics(read_hull(upload, given).mesh, 6)
    # Straight lines through these few offsets would lose 2%.
    assert afloat.volume == pytest.approx(4 / 9 * 100 * 10 * 6, rel=5e-3)
    assert (afloat.lwl, abs(afloat.lcb - 50)) == pytest.approx((100, 2), rel=0.02)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_offsets_in_any_layout(layout):
    assert_is_wigleys(table(LAYOUTS[layout]))


@pytest.mark.parametrize(("separator", "mark"), [(";", ","), ("\t", "."), (" ", ".")])
def test_offsets_with_any_separator(separator, mark):
    assert_is_wigleys(table(LAYOUTS["bare"], separator, mark))


def test_offsets_in_a_workbook():
    from openpyxl import Workbook

    book, buffer = Workbook(), io.BytesIO()
    for row in LAYOUTS["titled"]:
        book.active.append(row)
    book.save(buffer)
    assert_is_wigleys(Upload("offsets.xlsx", buffer.getvalue()))


def test_stations_that_are_only_numbered_need_the_length():
    upload = table(grid("Station", [f"WL {z:g} m" for z in Z], range(11)))
    with pytest.raises(InputError, match="length"):
        read_hull(upload)
    assert_is_wigleys(upload, Placement(length=100))
    bare = table(grid("Station", Z, range(11)))
    assert_is_wigleys(bare, Placement(length=100))


def test_a_mistyped_offset_is_named():
    rows = grid("x", Z, X)
    rows[4][3] = "2.O5"
    with pytest.raises(InputError, match=r"row 5 has '2\.o5'"):
        read_hull(table(rows))

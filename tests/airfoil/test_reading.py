"""Every file in files/ holds, or derives from, one NACA 2412 computed from its formula."""

import io
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from rdd_core.airfoil.reading import read_outline, read_outlines
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload, gather

FILES = Path(__file__).parent / "files"


def naca_2412(per_side):
    x = (1 - np.cos(np.linspace(0, np.pi, per_side))) / 2
    half = 0.6 * (0.2969 * x**0.5 + np.polyval([-0.1015, 0.2843, -0.3516, -0.126, 0], x))
    bend = 0.02 / np.where(x < 0.4, 0.4, 0.6) ** 2
    camber = x + 1j * (0.02 - bend * (x - 0.4) ** 2)
    normal = 1j * np.exp(1j * np.arctan(-2 * bend * (x - 0.4)))
    z = np.r_[(camber + half * normal)[::-1], (camber - half * normal)[1:]]
    return np.column_stack([z.real, z.imag])


TRUE_OUTLINE = KDTree(naca_2412(4000))
POINTS = naca_2412(31)


def assert_same_section(points):
    assert TRUE_OUTLINE.query(points)[0].max() < 0.003
    assert_allclose(points[[0, -1]], [[1, 0.00126], [1, -0.00126]], atol=3e-4)
    assert points[:, 0].min() < 1e-3


def lines_of(points):
    return [f"{x:.6f} {y:.6f}" for x, y in points]


def read(lines):
    return read_outline(Upload("wing.dat", "\n".join(lines).encode()))


@pytest.mark.parametrize("upload", gather(sorted(FILES.glob("ok_*"))), ids=lambda file: file.name)
def test_saved_forms_give_the_same_section(upload):
    outline = read_outline(upload)
    assert_same_section(outline.points)
    assert len(outline.points) in (35, 81)
    assert ("4.0° nose up" in " ".join(outline.notes)) == ("rotated" in upload.name)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("multi_element", "more than one element"),
        ("one_side", "one side is missing"),
        ("truncated", "does not return to the tail"),
        ("crossing", "sides cross"),
        ("spike", "stray point in line 22"),
        ("nan", "line 30 .* not a number"),
        ("polar", "not an airfoil outline"),
        ("name_only", "no coordinates"),
    ],
)
def test_bad_files_are_refused_with_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        read_outline(*gather([FILES / f"bad_{name}.dat"]))


ORDERS = {
    "selig": lambda p: p,
    "reversed": lambda p: p[::-1],
    "lednicer": lambda p: np.r_[p[30::-1], p[30:]],
    "lower side first": lambda p: np.r_[p[30:], p[30::-1]],
    "tail to nose twice": lambda p: np.r_[p[:31], p[:29:-1]],
    "from the nose": lambda p: np.r_[p[30::-1], p[:29:-1]],
    "closed": lambda p: np.r_[p, p[:1]],
    "mirrored": lambda p: p * [-1, 1],
}
STYLES = [
    "{:.6f} {:.6f}".format,
    "{:.6f}, {:.6f},".format,
    "{:.6E}\t{:.6E}\t0".format,
    "0 {:.6f} {:.6f} ! point".format,
    lambda x, y: f"{x:.6f};{y:.6f}".replace(".", ","),
    lambda x, y: f'"{x:.6f}","{y:.6f}"'.replace(".", ","),
    lambda x, y: f"{x: .6f}{y: .6f}".replace(".", ","),
]
FRAMES = [
    ([], []),
    (["2412 12", "31. 31.", ""], ["", "999 999"]),
    (["Rib 3", "61"], ["t, c:", "1.5 2"]),
]


@pytest.mark.parametrize("order", ORDERS)
def test_forms_combine(order):
    rng = np.random.default_rng(0)
    for style, (header, footer) in itertools.product(STYLES, FRAMES):
        chord, pitch = rng.choice([1, 100, 240]), rng.choice([0, 0.07, -0.2])
        z = ORDERS[order](POINTS) @ [1, 1j] * np.exp(-1j * pitch) + rng.choice([0, -0.25 - 0.03j])
        lines = [style(point.real, point.imag) for point in chord * z]
        assert_same_section(read(header + lines + footer).points)


def test_a_loop_may_start_anywhere():
    for shift in (10, 15, 40):
        assert_same_section(read(lines_of(np.roll(POINTS, shift, axis=0))).points)


def test_a_well_formed_file_is_unchanged():
    outline = read(["NACA 2412", *lines_of(naca_2412(200))])
    assert_allclose(outline.points, naca_2412(200), atol=1e-6)
    assert (outline.name, outline.notes) == ("NACA 2412", ())


@pytest.mark.parametrize("line", [2, 12, 20, 45, 59])
@pytest.mark.parametrize(
    "damage", ["{x}", "{x} 0.O5", "{x} #REF!", "{x} inf", "{x} {y} 1", "{x} 7"]
)
def test_one_damaged_line_is_named(line, damage):
    lines = lines_of(POINTS)
    x, y = lines[line - 1].split()
    lines[line - 1] = damage.format(x=x, y=y)
    with pytest.raises(InputError, match=rf"line {line}\b"):
        read(lines)


@pytest.mark.parametrize("first", ["n/a,0.001257", ",0.001257", "#VALUE!,0.001257", "1.00008"])
def test_a_damaged_first_point_is_not_taken_for_a_header(first):
    with pytest.raises(InputError, match="line 2 "):
        read(["x,y", first, *lines_of(POINTS[1:])])


def test_titles_choose_the_columns():
    assert_same_section(read(["side,Y,X", *(f"top,{y},{x}" for x, y in POINTS)]).points)
    assert_same_section(read(["x (mm) y (mm)", *lines_of(100 * POINTS)]).points)


def test_brackets_for_minus_signs_are_refused():
    with pytest.raises(InputError, match="brackets"):
        read([f"{x:.5f} ({-y:.5f})" if y < 0 else f"{x:.5f} {y:.5f}" for x, y in POINTS])


def test_two_elements_without_a_marker_are_refused():
    with pytest.raises(InputError, match="more than one element"):
        read(lines_of(np.r_[POINTS, 0.3 * POINTS + [1.02, -0.03]]))


def test_coordinates_in_a_workbook():
    buffer = io.BytesIO()
    pd.DataFrame(POINTS, columns=["x", "y"]).to_excel(buffer, index=False)
    assert_allclose(read_outline(Upload("a.xlsx", buffer.getvalue())).points, POINTS, atol=1e-9)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("layout", ["C", "F"], ids=["x y x y", "x x y y"])
def test_a_table_gives_one_outline_a_row_and_keeps_its_values(header, layout):
    section = np.delete(naca_2412(97), 5, axis=0)
    rows = [(section * [1, scale]).ravel(layout) for scale in (1, 1, 0, 1.5)]
    frame = pd.DataFrame(rows).add_prefix("c").assign(lift=[0.1, 0.2, 0.3, 0.4]).astype(object)
    frame.iloc[1, 9] = "x"
    upload = Upload("set.csv", frame.to_csv(index=False, header=header).encode())

    found = read_outlines(upload)

    assert_allclose(found.outlines[1].points, section * [1, 1.5], atol=1e-9)
    assert found.values.iloc[:, 0].to_dict() == {1 + header: 0.1, 4 + header: 0.4}
    assert list(found.problems) == [2 + header, 3 + header]
    with pytest.raises(InputError, match="holds 2 airfoils"):
        read_outline(upload)

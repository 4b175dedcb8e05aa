"""The panel method's parts against closed forms: Lamb, Havelock and Michell."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.hydro.flow import viscous
from rdd_core.hydro.flow.differences import flux_divergence
from rdd_core.hydro.flow.influence import line_flow, line_velocities, panel_velocities
from rdd_core.hydro.flow.panels import bare_side, flat_panels
from rdd_core.hydro.flow.potential import BASE_SUCTION, WaveSystem, solve_double_body
from rdd_core.hydro.flow.surface import COARSE, STANDARD, water_surface
from rdd_core.hydro.flow.towing import Attitude, Body
from rdd_core.hydro.flow.wave_cut import wave_spectrum
from tests.hydro.shapes import box, wigley

ANGLES = np.linspace(0, np.pi / 2, 4000, endpoint=False)
SECANT = 1 / np.cos(ANGLES)
IMAGES = np.array([[1, 1, 1], [1, -1, 1], [1, 1, -1], [1, -1, -1]])


def sphere(radius, depth):
    along, up = np.meshgrid(
        np.linspace(1e-3, np.pi - 1e-3, 33), np.linspace(0, np.pi, 17), indexing="ij"
    )
    unit = np.stack([-np.cos(along), np.sin(along) * np.sin(up), -np.sin(along) * np.cos(up)], -1)
    return flat_panels([0.5, 0, -depth] + radius * unit)


def afloat(mesh, draft, resolution=COARSE):
    side = bare_side((mesh.triangles - [0, 0, draft]) / mesh.size[0])
    return Body(side, Attitude(), resolution)


def from_point_sources(points, sources, flux):
    offsets = points[:, None] - sources
    return flux / (4 * np.pi) * (offsets / np.linalg.norm(offsets, axis=2)[..., None] ** 3).sum(1)


def test_a_panel_and_its_images_act_as_many_point_sources():
    corner, along, up = np.array([[0, 0.3, -1], [1, 0.2, 0], [0, 0.4, 0.7]])

    def lattice(shares):
        return corner + shares[:, None, None] * along + shares[:, None] * up

    panel = flat_panels(lattice(np.array([0.0, 1.0])))
    sources = (lattice((np.arange(60) + 0.5) / 60).reshape(-1, 1, 3) * IMAGES).reshape(-1, 3)
    points = np.array([[0.5, 0.9, -0.7], [0.2, 0.2, -0.6], [1.3, 0.6, -0.1]])
    expected = from_point_sources(points, sources, panel.area / 60**2)
    assert_allclose(panel_velocities(points, panel)[..., 0], expected, atol=2e-4)


def test_a_line_and_its_image_act_as_many_point_sources():
    line, points = np.array([[0.1], [0.2], [0.6], [0.3]]), np.array([[0, 0.3, 0], [1, 1, -0.5]])
    y = 0.2 + 0.4 * (np.arange(200) + 0.5) / 200
    sources = np.stack(np.broadcast_arrays(0.1, np.r_[y, -y], 0.3), axis=1)
    expected = from_point_sources(points, sources, 0.4 / 200)
    axes = np.broadcast_to(np.eye(3), (2, 3, 3))
    assert_allclose(line_velocities(points, axes, line)[..., 0].T, expected, atol=1e-6)
    assert_allclose(line_flow(points, line, np.array([2.0])), 2 * expected, atol=1e-6)


def test_the_pressure_on_a_deep_sphere_is_lambs():
    panels = sphere(0.1, 10)
    expected = 1 - 9 / 4 * (1 - panels.normal[:, 0] ** 2)
    assert_allclose(solve_double_body(panels).pressure, expected, atol=0.04)


@pytest.mark.parametrize("froude", [0.35, 0.45])
def test_the_waves_of_a_submerged_sphere_are_havelocks(froude):
    radius, depth, gravity = 0.03, 0.15, 1 / froude**2
    panels = sphere(radius, depth)
    needle = np.zeros_like(panels.nodes) - [0, 0, 1e-4]  # the waterline that the grid is laid round
    needle[..., 0] = np.linspace(0, 1, len(needle))[:, None]
    flow = WaveSystem(solve_double_body(replace(panels, nodes=needle)), froude, STANDARD).flow

    waves = np.trapezoid(SECANT**5 * np.exp(-2 * gravity * depth * SECANT**2), ANGLES)
    havelock = 8 * np.pi * gravity**4 * radius**6 * waves
    assert (wave_spectrum(flow) ** 2).sum() == pytest.approx(havelock, rel=0.08)


@pytest.mark.parametrize("froude", [0.25, 0.3, 0.45])
def test_a_thin_hull_makes_the_waves_of_michells_integral(froude):
    beam, draft, gravity = 0.01, 0.0625, 1 / froude**2
    a, k = gravity * SECANT / 2, gravity * SECANT**2 * draft
    along = 2 * beam * (np.sin(a) - a * np.cos(a)) / a**2
    down = draft * (1 / k - 2 / k**3 + np.exp(-k) * (2 / k**2 + 2 / k**3))
    michell = 8 * gravity**2 / np.pi * np.trapezoid((along * down) ** 2 * SECANT**3, ANGLES)

    flow = WaveSystem(afloat(wigley(1, beam, draft), draft, STANDARD).flow, froude, STANDARD).flow
    # The cut leaves out the short diverging waves, which have about a tenth of the energy.
    assert 0.82 < (wave_spectrum(flow) ** 2).sum() / michell < 1


def test_differences_are_right_for_a_smooth_field_on_the_curved_grid():
    surface = water_surface(afloat(wigley(), 6.25).nodes, 0.3, STANDARD)
    x, y, _ = surface.points.T
    velocity = np.stack([1 + 0.1 * x, -0.2 * y, 0 * x], axis=1)
    matrix, _ = flux_divergence(surface, velocity, np.zeros(3), np.zeros(3))
    field = np.sin(3 * x) + y
    expected = 3 * np.cos(3 * x) * velocity[:, 0] + velocity[:, 1] - 0.1 * field
    is_clear = (x > 0.55) & (x < 0.9) & (y > 0.1) & (y < 0.4)  # of the grid's ends and kinks
    assert_allclose((matrix @ field)[is_clear], expected[is_clear], atol=0.01)


def test_a_transom_has_base_drag_when_wet_and_loses_its_hydrostatic_push_when_dry():
    nodes, beam, depth = afloat(box(40, 10, 8), 0.2, STANDARD).nodes, 10 / 40, 0.2 / 40
    # The panels cut the corner of the box, which loses a few percent.
    wet, dry = viscous.transom_drag(nodes, 0.02), viscous.transom_drag(nodes, 0.7)
    assert wet == pytest.approx(BASE_SUCTION * beam * depth, rel=0.06)
    assert dry == pytest.approx(beam * depth**2 / 0.7**2, rel=0.08)

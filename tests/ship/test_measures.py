import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rdd_core.hydro.hydrostatics import hydrostatics
from rdd_core.hydro.lofting import loft_net
from rdd_core.hydro.nets import net_mesh
from rdd_core.ship.measures import half_breadths, measure
from rdd_core.ship.parameters import TYPES
from tests.hydro.shapes import wigley
from tests.ship.test_forms import ordinary, usual


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize(("loading", "trim"), [(1.0, 0.0), (0.7, 0.3)])
def test_quick_measures_agree_with_exact_hydrostatics(name, loading, trim):
    nets, draft = ordinary(name), loading * usual(name).draft
    quick = measure(nets, draft, trim * draft)
    exact = hydrostatics(net_mesh(nets[0], 3), draft, trim * draft)

    slack = {"transom_area": 0.002 * exact.section_area, "bulb_area": 0.002 * exact.section_area}
    slack |= {"waterline_start": 0.1, "bulb_height": (0.05 if exact.bulb_area else 1) * draft}
    for field in dataclasses.fields(exact):
        ours, theirs = getattr(quick, field.name), getattr(exact, field.name)
        assert_allclose(ours, theirs, rtol=5e-3, atol=slack.get(field.name, 0), err_msg=field.name)


def test_a_wigley_hull_has_its_closed_forms():
    nets = loft_net(wigley(100, 10, 6.25))[None]
    x, z = np.linspace(5, 95, 7), np.linspace(0.5, 6, 5)
    figures = measure(nets, 6.25)

    assert_allclose(figures.block_coefficient, 4 / 9, rtol=2e-3)
    assert_allclose(figures.deck_area, 2 / 3 * 100 * 10, rtol=2e-3)
    assert_allclose(figures.propeller_diameter, 0, atol=0.2)
    offsets = 5 * np.outer(1 - (x / 50 - 1) ** 2, 1 - (z / 6.25 - 1) ** 2)
    assert_allclose(half_breadths(nets, x, z)[0], offsets, atol=0.01)


def test_the_propeller_that_fits_just_clears_the_counter():
    nets = ordinary("container")
    top = 1.3 * measure(nets, usual("container").draft).propeller_diameter[0]

    y = half_breadths(nets, [96.5], [*np.linspace(0, 0.99 * top, 20), 1.01 * top])[0, 0]

    assert not y[:-1].any()
    assert y[-1] > 0


def test_a_hull_that_is_sunk_or_dry_has_no_figures():
    volumes = measure(np.repeat(ordinary("tanker"), 3, axis=0), [-1, 3, 99]).volume
    assert np.isnan(volumes).tolist() == [True, False, True]

from dataclasses import replace

import numpy as np
import pytest

from rdd_core.errors import InputError
from rdd_core.hydro.holtrop import Particulars, holtrop_resistance, particulars, range_warnings
from rdd_core.hydro.hydrostatics import hydrostatics
from tests.hydro.shapes import wigley

EXAMPLE = Particulars(
    length=205,
    beam=32,
    draft=10,
    volume=37_500,
    lcb_percent=-0.75,
    midship_coefficient=0.98,
    waterplane_coefficient=0.75,
    bulb_area=20,
    bulb_height=4,
    transom_area=16,
    appendage_area=50,
    stern_shape=10,
)
SPEED = 25 * 1852 / 3600


def test_the_papers_worked_example():
    result = holtrop_resistance(EXAMPLE, SPEED, density=1025, viscosity=1.1883e-6)

    # To 0.1%, or to the last printed digit where that is coarser.
    assert result.form_factor == pytest.approx(1.156, rel=1e-3)
    assert result.friction == pytest.approx(869_630, rel=1e-3)
    assert result.appendages == pytest.approx(8_830, abs=10)
    assert result.waves == pytest.approx(557_110, rel=1e-3)
    assert result.bulb == pytest.approx(49, abs=1)
    assert result.transom == 0
    assert result.correlation == pytest.approx(221_980, rel=1e-3)
    assert result.total == pytest.approx(1_793_000, rel=1e-3)


def stretched(beam=32.0, draft=10.0, cp=0.6):
    return replace(
        EXAMPLE, beam=beam, draft=draft, volume=cp * 0.98 * 205 * beam * draft, bulb_area=0
    )


@pytest.mark.parametrize(
    ("name", "join"),
    [
        *[("draft", 205 * ratio) for ratio in (0.02, 0.04, 0.05)],
        *[("beam", 205 * ratio) for ratio in (1 / 12, 0.11, 0.25)],
        *[("draft", 205**2 / (cube * 0.6 * 0.98 * 32)) for cube in (512, 1727)],
        ("cp", 0.8),
    ],
)
def test_piecewise_formulas_meet_at_their_joins(name, join):
    below, above = (
        holtrop_resistance(stretched(**{name: join * side}), [5, SPEED]).total
        for side in (1 - 1e-9, 1 + 1e-9)
    )
    assert below == pytest.approx(above, rel=1e-3)  # the coefficients are rounded


def test_a_transom_drags_until_it_runs_dry():
    dry = 5 * np.sqrt(2 * 9.81 * 16 / (32 * 1.75))
    slow, nearly_dry = holtrop_resistance(EXAMPLE, [dry / 2, dry * (1 - 1e-9)]).transom
    assert slow == pytest.approx(1025 * (dry / 2) ** 2 / 2 * 16 * 0.1)
    assert nearly_dry == pytest.approx(0, abs=1e-2)


def test_the_range_check_names_what_is_outside():
    assert range_warnings(EXAMPLE, SPEED) == []
    (warning,) = range_warnings(EXAMPLE, [5, 30])
    assert "Froude number is 0.669" in warning


def test_a_barge_is_refused():
    with pytest.raises(InputError, match="prismatic coefficient"):
        holtrop_resistance(stretched(cp=0.97), SPEED)


def test_particulars_come_from_the_geometry():
    ship = particulars(hydrostatics(wigley(), 6.25))
    found = ship.length, ship.beam, ship.block_coefficient, ship.prismatic_coefficient
    assert found == pytest.approx((100, 10, 4 / 9, 2 / 3), rel=1e-3)
    assert ship.lcb_percent == pytest.approx(0, abs=0.01)

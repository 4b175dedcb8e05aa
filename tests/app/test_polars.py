import io

import pandas as pd

from tests.airfoil.test_xfoil import needs_xfoil


@needs_xfoil
def test_compare_downloads_the_polar_that_was_asked_for(app):
    page = app("airfoil-paper", "compare", **{"compare:airfoil:library": ["naca0012"]}).run()
    for name, value in {"reynolds": "6e6", "angle_min": "0", "angle_max": "1"}.items():
        page.at.text_input(f"polars:airfoil:{name}").set_value(value)
    table = pd.read_csv(io.BytesIO(page.press("Sweep").download("Download polars").data))

    assert table["angle"].tolist() == [0, 0.5, 1] and set(table["reynolds"]) == {6e6}
    assert 0.1 < table["cl"].iloc[-1] < 0.12  # 2π a radian, and a little for the thickness

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def brackets():
    """Every kind of column. Mass and stress are known formulas of them."""
    rng, count = np.random.default_rng(0), 120
    table = pd.DataFrame(
        {
            "Part": [f"B-{row}" for row in range(count)],
            "Alloy": rng.choice(["=mild", "None", "7075 T6"], count),
            "Coated": rng.choice(["No", "Yes"], count),
            "Bolts": rng.integers(2, 9, count),
            "Depth": rng.uniform(0.1, 0.9, count).round(3),
            "Filler": (rng.uniform(2, 5, count) * (rng.random(count) < 0.5)).round(2),
        }
    )
    density = table["Alloy"].map({"=mild": 3.0, "None": 2.0, "7075 T6": 1.0})
    mass = 1 + density * table["Depth"] + 0.1 * table["Bolts"] + 0.1 * table["Filler"]
    stress = 100 / (table["Depth"] * table["Bolts"] ** 0.5)
    return table.assign(
        Mass=(mass + 0.2 * (table["Coated"] == "Yes")).round(5), Stress=stress.round(3)
    )

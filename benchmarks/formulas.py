"""Problems with known formulas, for tables.py, simulator.py and bayesian.py. Each is minimised."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

MATERIALS = {  # E [Pa], yield stress [Pa], density [kg/m³], price [a kg]
    "steel": (210e9, 355e6, 7850, 1.0),
    "aluminium": (70e9, 240e6, 2700, 3.2),
    "titanium": (114e9, 880e6, 4430, 24.0),
}
METALS = {  # conductivity [W/mK], density [kg/m³], price [a kg]
    "aluminium": (200, 2700, 0.5),
    "copper": (390, 8960, 0.4),
    "steel": (50, 7850, 0.1),
}


@dataclass(frozen=True)
class Task:
    """A column is (low, high), whole if those are; or a list of choices.

    A formula fails by giving a cost of NaN. `noise` is the standard deviation of a reading.
    """

    formula: Callable[[dict], dict]
    columns: dict[str, tuple | list]
    limits: dict[str, tuple[str, float]]
    often_zero: tuple[str, ...] = ()
    noise: float = 0.0

    def read(self, design: dict) -> dict:
        """The outputs as a simulator gives them. The noise is seeded by the design."""
        outputs, seed = self.formula(design), zlib.crc32(repr(sorted(design.items())).encode())
        return outputs | {
            "cost": outputs["cost"] + np.random.default_rng(seed).normal(0, self.noise)
        }

    @property
    def require(self) -> list[str]:
        return [f"{name}{sense}{level}" for name, (sense, level) in self.limits.items()]

    def excess(self, outputs: dict) -> list[float]:
        """By how much of itself each limit is broken; at most 0 when it is met."""
        return [
            (outputs[name] - level) * (1 if sense == "<=" else -1) / (abs(level) or 1)
            for name, (sense, level) in self.limits.items()
        ]

    def score(self, design: dict) -> float:
        """The true cost, or infinity if a limit is broken or the formula fails."""
        outputs = self.formula(design)
        is_met = max(self.excess(outputs), default=0) <= 0 and math.isfinite(outputs["cost"])
        return outputs["cost"] if is_met else math.inf

    def table(self, rows: int, seed: int) -> pd.DataFrame:
        """Designs drawn evenly from the bounds, with their outputs."""
        rng, columns = np.random.default_rng(seed), {}
        for name, span in self.columns.items():
            if isinstance(span, list):
                columns[name] = rng.choice(span, rows)
            elif isinstance(span[0], int):
                columns[name] = rng.integers(span[0], span[1] + 1, rows)
            else:
                used = rng.random(rows) > 0.4 * (name in self.often_zero)
                columns[name] = rng.uniform(*span, rows) * used
        designs = pd.DataFrame(columns)
        return designs.join(pd.DataFrame(map(self.read, designs.to_dict("records"))))


def welded_beam(x: dict) -> dict:
    """The usual test problem, in inches and pounds. Its best known cost is 1.7249."""
    h, length, t, b = x["weld"], x["weld_length"], x["height"], x["width"]
    load, span, young, rigidity = 6000, 14, 30e6, 12e6
    radius = math.hypot(length / 2, (h + t) / 2)
    polar = 2 * math.sqrt(2) * h * length * (length**2 / 12 + ((h + t) / 2) ** 2)
    direct, twist = load / (math.sqrt(2) * h * length), load * (span + length / 2) * radius / polar
    stiffness = 4.013 * young * t * b**3 / 6 / span**2
    return {
        "cost": 1.10471 * h**2 * length + 0.04811 * t * b * (span + length),
        "shear": math.sqrt(direct**2 + direct * twist * length / radius + twist**2),
        "bending": 6 * load * span / (b * t**2),
        "deflection": 4 * load * span**3 / (young * t**3 * b),
        "buckling": stiffness * (1 - t / (2 * span) * math.sqrt(young / (4 * rigidity))),
        "weld_ratio": h / b,
    }


def pressure_vessel(x: dict) -> dict:
    """The usual test problem; plates are in sixteenths of an inch. Its least cost is 6059.7."""
    shell, head, radius, length = x["shell"] / 16, x["head"] / 16, x["radius"], x["length"]
    plates = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return {
        "cost": plates + shell**2 * (3.1661 * length + 19.84 * radius),
        "shell_load": 0.0193 * radius / shell,
        "head_load": 0.00954 * radius / head,
        "volume": math.pi * radius**2 * (length + 4 / 3 * radius),
    }


def box_girder(x: dict) -> dict:
    """60 kN at the middle of 6 m, by beam theory and the shear buckling of a plate; mm and kg."""
    young, strength, density, price = MATERIALS[x["material"]]
    names = ("depth", "breadth", "flange", "web", "cover_plate")
    depth, breadth, flange, web, cover = (x[name] / 1000 for name in names)
    load, span, clamped = 60e3, 6.0, x["clamped"] == "yes"
    plate = flange + cover
    inertia = web * depth**3 / 6 + breadth * plate * (depth + plate) ** 2 / 2
    moment = load * span / (8 if clamped else 4)
    critical = (
        (5.34 + 4 * (depth * (x["ribs"] + 1) / span) ** 2) * 0.904 * young * (web / depth) ** 2
    )
    volume = 2 * span * (web * depth + breadth * (flange + cover / 2))
    mass = density * (volume + x["ribs"] * depth * breadth * web)
    return {
        "cost": price * mass + 6 * x["ribs"] + 70 * clamped + 15 * (cover > 0),
        "stress_ratio": moment * (depth / 2 + plate) / inertia / strength,
        "deflection": 1000 * load * span**3 / ((192 if clamped else 48) * young * inertia),
        "buckling_ratio": load / (4 * web * depth) / critical,
    }


TASKS = {
    "welded beam": Task(
        welded_beam,
        {
            "weld": (0.1, 2.0),
            "weld_length": (0.1, 10.0),
            "height": (0.1, 10.0),
            "width": (0.1, 2.0),
        },
        {
            "shear": ("<=", 13_600),
            "bending": ("<=", 30_000),
            "deflection": ("<=", 0.25),
            "buckling": (">=", 6000),
            "weld_ratio": ("<=", 1),
        },
    ),
    "pressure vessel": Task(
        pressure_vessel,
        {"shell": (1, 40), "head": (1, 40), "radius": (10.0, 100.0), "length": (10.0, 200.0)},
        {"shell_load": ("<=", 1), "head_load": ("<=", 1), "volume": (">=", 1_296_000)},
    ),
    "box girder": Task(
        box_girder,
        {
            "material": list(MATERIALS),
            "clamped": ["no", "yes"],
            "ribs": (0, 12),
            "depth": (150.0, 600.0),
            "breadth": (60.0, 300.0),
            "flange": (3.0, 20.0),
            "web": (1.5, 10.0),
            "cover_plate": (0.0, 12.0),
        },
        {"stress_ratio": ("<=", 0.6), "deflection": ("<=", 10), "buckling_ratio": ("<=", 0.4)},
        often_zero=("cover_plate",),
    ),
}


def _vector(x: dict) -> np.ndarray:
    return np.array([value for name, value in x.items() if name.startswith("x")])


def _box(size: int, low: float, high: float) -> dict:
    return {f"x{i}": (low, high) for i in range(size)}


def valley(x: dict) -> dict:
    """Rosenbrock's function, which a few hundred rows say little about. Its least value is 0."""
    v = _vector(x)
    return {"cost": (100 * (v[1:] - v[:-1] ** 2) ** 2 + (1 - v[:-1]) ** 2).sum(), "size": v @ v}


def hartmann(x: dict) -> dict:
    """Hartmann's function of six variables, which has several basins. Its least value is −3.322."""
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    depths = np.exp(-(widths * (_vector(x) - np.array(centres) / 1e4) ** 2).sum(1))
    return {"cost": -depths @ [1, 1.2, 3, 3.2]}


def ackley(x: dict) -> dict:
    """Ackley's function: a funnel that is covered in ripples. Its least value is 0."""
    v = _vector(x)
    funnel = 20 * np.exp(-0.2 * np.sqrt((v**2).mean()))
    return {"cost": 20 + math.e - funnel - np.exp(np.cos(2 * math.pi * v).mean())}


def levy(x: dict) -> dict:
    """Levy's function, which has many local minima. Its least value is 0."""
    w = 1 + (_vector(x) - 1) / 4
    middle = (w[:-1] - 1) ** 2 @ (1 + 10 * np.sin(math.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * math.pi * w[-1]) ** 2)
    return {"cost": np.sin(math.pi * w[0]) ** 2 + middle + last}


def cliff(x: dict) -> dict:
    """A bowl whose bottom lies in the 40% of designs that fail. Its least cost is 1.09."""
    v = _vector(x)
    if v[0] + v[1] < 0.7 or v[2] > 0.8:
        return {"cost": math.nan}
    return {"cost": 1 + 2 * ((v - [0.2, 0.2, 0.6, 0.35]) ** 2).sum()}


def heat_sink(x: dict) -> dict:
    """Plate fins on a base of 100 mm: thermal resistance [K/W] plus the price of their metal."""
    conductivity, density, price = METALS[x["metal"]]
    height, thickness = x["height"] / 1000, x["thickness"] / 1000
    gap = (0.1 - x["fins"] * thickness) / (x["fins"] - 1)
    transfer = 40 * gap**2 / (gap**2 + 0.004**2)  # narrow channels choke the air
    reach = height * math.sqrt(2 * transfer / (conductivity * thickness))
    area = x["fins"] * 0.2 * height * math.tanh(reach) / reach
    return {"cost": 1 / (transfer * area) + price * density * x["fins"] * 0.1 * height * thickness}


def spring(x: dict) -> dict:
    """The usual tension spring, in inches. Its best known cost is 0.012665."""
    wire, coil, turns = x["wire"], x["coil"], x["turns"]
    twisting = (4 * coil**2 - wire * coil) / (12_566 * (coil * wire**3 - wire**4))
    return {
        "cost": (turns + 2) * coil * wire**2,
        "travel": coil**3 * turns / (71_785 * wire**4),
        "shear": twisting + 1 / (5108 * wire**2),
        "surge": 140.45 * wire / (coil**2 * turns),
    }


HARDER = {"valley": Task(valley, _box(10, -2.0, 2.0), {"size": ("<=", 15)})}

FEW_ROWS = {
    "noisy Hartmann": Task(hartmann, _box(6, 0.0, 1.0), {}, noise=0.1),
    "Ackley": Task(ackley, _box(5, -10.0, 20.0), {}),
    "short valley": Task(valley, _box(4, -2.0, 2.0), {}),
    "cliff": Task(cliff, _box(4, 0.0, 1.0), {}),
    "pressure vessel": TASKS["pressure vessel"],
    "heat sink": Task(
        heat_sink,
        {
            "metal": list(METALS),
            "fins": (4, 30),
            "height": (10.0, 80.0),
            "thickness": (0.3, 3.0),
        },
        {},
    ),
    "Levy": Task(levy, _box(5, -10.0, 10.0), {}),
    "spring": Task(
        spring,
        {"wire": (0.05, 0.2), "coil": (0.25, 1.3), "turns": (2.0, 15.0)},
        {"travel": (">=", 1), "shear": ("<=", 1), "surge": (">=", 1)},
    ),
}
"""For loops that start from few rows. Nothing in RDD was tuned on the last two."""

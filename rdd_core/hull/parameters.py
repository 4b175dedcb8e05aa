"""The 45 columns of a Ship-D hull vector (Bagazinski & Ahmed 2023): labels, bounds and indices.

Column 0 is the length in metres. All others are ratios, angles in degrees or bits, so a vector
keeps its shape and its verdict at any length.
"""

from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

MODEL_LENGTH: Final = 10.0
"""Length [m] at which every formula is evaluated; results are then scaled to LOA."""

_COLUMNS: Final = (
    ("LOA", MODEL_LENGTH, MODEL_LENGTH, "Length without bulbs [m]"),
    ("Lb", 0.05, 0.9, "Length of the entrance over LOA"),
    ("Ls", 0.0, 0.9, "Length of the run over LOA"),
    ("Bd", 0.08333, 0.333, "Midship deck beam over LOA"),
    ("Dd", 0.05, 0.25, "Depth over LOA"),
    ("Bs", 0.0, 1.0, "Transom deck beam over midship deck beam"),
    ("WL", 0.05, 0.8, "Design draft over depth; shapes the bulbs only"),
    ("Bc", 0.05, 0.5, "Midship chine beam over LOA"),
    ("Beta", 0.0, 45.0, "Midship deadrise [deg]"),
    ("Rc", 0.0, 1.0, "Midship bilge radius over the chine half-beam"),
    ("Rk", -1.0, 1.0, "Midship keel radius over depth; negative is hollow"),
    ("Abow", -4.0, 4.0, "Stem curve, quadratic term"),
    ("Bbow", -4.0, 4.0, "Stem curve, linear term"),
    ("BK_z", 0.0, 1.0, "Height of the forefoot over depth"),
    ("Kappa_bow", 0.0, 1.0, "Fore end of the straight keel, as a share of the entrance"),
    ("Adel_bow", -4.0, 4.0, "Fore shoulder curve, quadratic term"),
    ("Bdel_bow", -4.0, 4.0, "Fore shoulder curve, linear term"),
    ("Adrft", -4.0, 4.0, "Change of the entrance angle with height, quadratic term"),
    ("Bdrft", -4.0, 4.0, "Change of the entrance angle with height, linear term"),
    ("Cdrft", 0.0, 60.0, "Half angle of entrance at the keel [deg]"),
    ("bit_EP_S", 0.0, 1.0, "Run below the transom: 1 ellipse, 0 parabola"),
    ("bit_EP_T", 0.0, 1.0, "Run at the heights of the transom: 1 ellipse, 0 parabola"),
    ("Atrans", -3.0, 5.0, "Transom rake, aft per unit of height"),
    ("SK_z", 0.0, 1.0, "Height of the transom foot over depth"),
    ("Kappa_stern", 0.0, 1.0, "Aft end of the straight keel, as a share of the run"),
    ("Adel_stern", -4.0, 4.0, "Aft shoulder curve, quadratic term"),
    ("Bdel_stern", -4.0, 4.0, "Aft shoulder curve, linear term"),
    ("Beta_trans", 0.0, 60.0, "Transom deadrise [deg]"),
    ("Bc_trans", 0.0, 0.5, "Transom chine beam over LOA"),
    ("Rc_trans", 0.0, 0.5, "Transom bilge radius over its chine half-beam"),
    ("Rk_trans", -1.0, 0.5, "Transom keel radius over the transom's height"),
    ("bit_BB", 0.0, 1.0, "1 with a bow bulb"),
    ("bit_SB", 0.0, 1.0, "1 with a stern bulb"),
    ("Lbb", 0.0, 0.2, "Bow bulb length over LOA"),
    ("Hbb", 0.0, 1.0, "Height of the bow bulb's axis over the design draft"),
    ("Bbb", 0.0, 1.0, "Bow bulb width over the midship width at its axis"),
    ("Lbbm", -1.0, 1.0, "Start of the bow bulb's rounding, as a share of its length"),
    ("Rbb", 0.05, 0.33, "Size of the bow bulb's fillet"),
    ("Kappa_SB", 0.0, 1.0, "Root of the stern bulb, as a share of the run"),
    ("Lsb", 0.0, 0.2, "Stern bulb length over LOA"),
    ("HSBOA", 0.0, 1.0, "Height of the stern bulb's top over the design draft"),
    ("Hsb", 0.0, 1.0, "Height of the stern bulb's axis over its top"),
    ("Bsb", 0.0, 1.0, "Stern bulb width over the midship width at its axis"),
    ("Lsbm", -1.0, 1.0, "Start of the stern bulb's rounding, as a share of its length"),
    ("Rsb", 0.05, 0.33, "Size of the stern bulb's fillet"),
)

LABELS: Final = tuple(column[0] for column in _COLUMNS)
DESCRIPTIONS: Final = tuple(column[3] for column in _COLUMNS)
BOUNDS: Final = np.array([column[1:3] for column in _COLUMNS])
"""(45, 2) lower and upper sampling bounds. They are no part of feasibility."""
BOUNDS.flags.writeable = False

LOA, LB, LS, BD, DD, BS, WL, BC, BETA, RC, RK = range(11)
ABOW, BBOW, BK_Z, KAPPA_BOW, ADEL_BOW, BDEL_BOW, ADRFT, BDRFT, CDRFT = range(11, 20)
BIT_EP_S, BIT_EP_T, ATRANS, SK_Z, KAPPA_STERN, ADEL_STERN, BDEL_STERN = range(20, 27)
BETA_TRANS, BC_TRANS, RC_TRANS, RK_TRANS, BIT_BB, BIT_SB = range(27, 33)
LBB, HBB, BBB, LBBM, RBB = range(33, 38)
KAPPA_SB, LSB, HSBOA, HSB, BSB, LSBM, RSB = range(38, 45)

BIT_COLUMNS: Final = (BIT_EP_S, BIT_EP_T, BIT_BB, BIT_SB)
BOW_BULB_COLUMNS: Final = (LBB, HBB, BBB, LBBM, RBB)
STERN_BULB_COLUMNS: Final = (KAPPA_SB, LSB, HSBOA, HSB, BSB, LSBM, RSB)


def as_vectors(vectors: ArrayLike) -> NDArray[np.float64]:
    """Hull vectors as a contiguous, writeable (n, 45) float64 array; one vector becomes one row."""
    array = np.require(np.atleast_2d(vectors), np.float64, ["C", "W", "E"])
    if array.ndim != 2 or array.shape[1] != len(LABELS):
        raise ValueError(f"Hull vectors must have shape (n, {len(LABELS)}), not {array.shape}.")
    return array

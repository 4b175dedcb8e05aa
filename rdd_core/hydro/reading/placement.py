"""How a hull lies in its file."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from numpy.typing import NDArray

from rdd_core.errors import InputError

DIRECTIONS = ("-x", "+x", "-y", "+y", "-z", "+z")
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}  # [m]


@dataclass(frozen=True)
class Placement:
    """What must be known of a file to read its hull. None leaves a part to be inferred.

    Attributes:
        unit: metres in one of the file's units.
        bow: the direction in which the bow points, such as "-x".
        up: the direction from keel to deck, such as "+z".
        half: whether the file holds only one side.
        keel: the file's coordinate, on its upright axis, from which drafts are measured.
        length: a length overall [m] to stretch the hull to.
        beam: a beam overall [m] to stretch it to.
        height: a height overall [m] to stretch it to.
    """

    unit: float | None = None
    bow: str | None = None
    up: str | None = None
    half: bool | None = None
    keel: float | None = None
    length: float | None = None
    beam: float | None = None
    height: float | None = None

    def __post_init__(self) -> None:
        for name in ("unit", "length", "beam", "height"):
            if (size := getattr(self, name)) is not None and not 1e-9 <= size <= 1e9:
                raise InputError(f"{name} must be a size above 0, in metres, not {size:g}.")
        for name in ("bow", "up"):
            if (direction := getattr(self, name)) not in (None, *DIRECTIONS):
                raise InputError(f"{name} must be one of {' '.join(DIRECTIONS)}, not {direction}.")
        if self.bow and self.up and self.bow[1] == self.up[1]:
            raise InputError(f"bow and up cannot both lie along {self.up[1]}.")
        if self.keel is not None and not math.isfinite(self.keel):
            raise InputError(f"keel must be a number, not {self.keel}.")

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> "Placement":
        """The placement among `values`, as a user types it: unit=mm, bow=x, half=1."""
        parts = {f.name: values[f.name] for f in fields(cls) if values.get(f.name) is not None}
        for name, value in parts.items():
            text = str(value).strip().lower().replace("−", "-")
            if name in ("bow", "up"):
                parts[name] = f"+{text}" if text in ("x", "y", "z") else text
            elif name == "half":
                if text not in ("0", "0.0", "false", "1", "1.0", "true"):
                    raise InputError(f"half must be 1 or 0, not {value}.")
                parts[name] = text[0] in "1t"
            else:
                try:
                    parts[name] = UNITS[text] if name == "unit" and text in UNITS else float(text)
                except ValueError:
                    raise InputError(f"{name} must be a number, not {value!r}.") from None
        return cls(**parts)

    def known(self) -> dict[str, Any]:
        """The parts that have a value."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def over(self, other: "Placement") -> "Placement":
        """This placement, with its gaps filled from another."""
        return Placement(**other.known() | self.known())

    def describe(self, given: "Placement", stated: "Placement") -> list[str]:
        """A sentence for each part, saying whether it was given, stated by the file or inferred."""
        names = {size: name for name, size in UNITS.items()}
        sentences = {
            "unit": f"The unit is 1 {names[self.unit]}"
            if self.unit in names
            else f"The unit is {self.unit:g} m",
            "bow": f"The bow points to {self.bow}",
            "up": f"Up is {self.up}",
            "half": "One side is drawn, and was mirrored" if self.half else "Both sides are drawn",
            "keel": f"Drafts are measured from {str(self.up)[1]} = {self.keel:.6g}",
        } | {
            name: f"The {name} overall was stretched to {size:g} m"
            for name, size in self.known().items()
            if name in ("length", "beam", "height")
        }
        sources = (
            {"unit": "assumed", "keel": "the keel amidships"}
            | dict.fromkeys(stated.known(), "as the file states")
            | dict.fromkeys(given.known(), "as given")
        )
        return [f"{text} ({sources.get(name, 'inferred')})." for name, text in sentences.items()]


OWN_AXES = Placement(unit=1.0, bow="-x", up="+z", half=False, keel=0.0)  # of RDD's exports


@dataclass(frozen=True)
class Surface:
    """What a file holds.

    Attributes:
        triangles: (m, 3, 3) in the file's own axes and unit.
        stated: what the file itself says of how they lie.
        notes: what was left out, or had to be assumed.
        lacks_length: true where lengthwise positions are only station numbers.
    """

    triangles: NDArray
    stated: Placement = field(default_factory=Placement)
    notes: tuple[str, ...] = ()
    lacks_length: bool = False

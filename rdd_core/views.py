"""What a domain shows, reads and writes. Pages and commands are built from this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from rdd_core.briefs.schema import Brief
from rdd_core.errors import InputError
from rdd_core.fields import Field
from rdd_core.formats.files import Upload
from rdd_core.runtime.progress import OnProgress

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

PASSED, FAILED = "✓", "✗"
"""The marks that begin a table's cell to say that a check is met, or is not."""


@dataclass(frozen=True)
class Shape:
    """A design from a file, which no parameters describe, such as a hull from CAD.

    Attributes:
        geometry: the domain's own form of it.
        options: the value of each option that it was read with, whether given or inferred.
        source: a digest of the file, which tells apart two shapes of one name.
        notes: the options in sentences, with whatever was mended or left out.
    """

    name: str
    geometry: Any = field(repr=False)
    options: Mapping[str, float | str]
    source: str
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Designs:
    """Named designs: (n, d) parameters, and notes on how they were read, fitted or skipped.

    Attributes:
        outlines: for each design whose parameters are only a fit, its file's own points.
        shapes: further designs, which drawings and inspections show after the named ones.
        warnings: what must be shown beside their figures, such as that a file is fitted poorly.
    """

    names: Sequence[str]
    parameters: NDArray
    notes: Sequence[str] = ()
    shapes: Sequence[Shape] = ()
    warnings: Sequence[str] = ()
    outlines: Sequence[NDArray | None] = ()

    def outline(self, row: int) -> NDArray | None:
        return self.outlines[row] if self.outlines else None


@dataclass(frozen=True)
class Examples:
    """A user's designs to learn from.

    Attributes:
        designs: (n, d) the usable ones.
        values: what else their file says of each, indexed by its row in that file.
        names: for each, the names that a table of values might call it by.
        dropped: why each of the other designs cannot be used.
    """

    designs: NDArray
    values: "DataFrame"
    names: list[tuple[str, ...]]
    dropped: list[str]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Panel:
    """A figure or a table. The caption names the solver.

    Attributes:
        wide: it has a row to itself.
        leads: it answers the brief's own question, so it goes first, though it may be made last.
    """

    title: str
    content: "Figure | DataFrame"
    caption: str = ""
    wide: bool = False
    leads: bool = False


@dataclass(frozen=True)
class Scene:
    """A self-contained web page in 3D. The caption names the solver."""

    title: str
    page: str
    caption: str


@dataclass(frozen=True)
class Exporter:
    """`write(parameters, name, options)` gives one design's file; options follow `fields`."""

    label: str
    suffix: str
    write: Callable[[NDArray, str, Mapping[str, float]], bytes]
    fields: Mapping[str, Field] = field(default_factory=dict)


class ShapeReader(ABC):
    """Reads designs that a domain can inspect, though its parameters cannot describe them.

    Attributes:
        label: a sentence that tells users which files it takes.
        choices: the options that are words, each with its label and the words that it may be.
        fields: the options that are numbers. An option that is not given is inferred.
    """

    label: str
    choices: Mapping[str, tuple[str, tuple[str, ...]]]
    fields: Mapping[str, Field]

    @abstractmethod
    def claims(self, upload: Upload) -> bool:
        """Whether a file is one of these, and no file of the domain's parameters."""

    @abstractmethod
    def read(self, upload: Upload, brief: Brief, options: Mapping[str, float | str]) -> Shape:
        """The design in a file, as the brief would use it."""

    @abstractmethod
    def picture(self, shape: Shape) -> "Figure":
        """A drawing by which to check that the file was understood."""


@dataclass(frozen=True)
class Polar:
    """One design's figures over a sweep, such as of its angle of attack.

    Attributes:
        conditions: those that hold over the whole sweep.
        label: the same in a few words.
        table: a row for each step that the solver could solve.
        notes: which steps it could not, and which rows are in doubt.
    """

    name: str
    solver: str
    conditions: Mapping[str, float]
    label: str
    table: "DataFrame"
    notes: Sequence[str] = ()


class Polars(ABC):
    """Sweeps of designs by the domain's best solver, and the files that other programs take.

    Attributes:
        fields: the conditions and the range of a sweep.
        formats: the label of each kind of file; the first is the default.
    """

    fields: Mapping[str, Field]
    formats: Mapping[str, str]

    @abstractmethod
    def sweep(
        self,
        designs: Designs,
        brief: Brief,
        conditions: Mapping[str, Sequence[float]],
        on_progress: OnProgress,
    ) -> list[Polar]:
        """A polar of each design, for each combination of `conditions` over the brief's own."""

    @abstractmethod
    def write(self, polars: Sequence[Polar], format: str) -> dict[str, bytes]:
        """The files, by name."""

    @abstractmethod
    def draw(self, polars: Sequence[Polar]) -> Iterator[Panel]:
        """The polars, overlaid."""


class Families(ABC):
    """Designs that follow one another along a span, and the solid that runs through them.

    Attributes:
        fields: what may change from station to station.
        scaling: the metrics that those changes shift so far that their limits must follow.
    """

    fields: Mapping[str, Field]
    scaling: Collection[str] = ()

    @abstractmethod
    def briefs(self, brief: Brief, stations: Sequence[Mapping[str, float]]) -> list[Brief]:
        """The brief as it applies at each station. Stations that make no sense raise InputError."""

    @abstractmethod
    def loft(self, designs: Designs, stations: Sequence[Mapping[str, float]]) -> dict[str, bytes]:
        """The files of the solid through one design at each station, by name."""


class Views(ABC):
    """The drawings, readers and exporters of one domain.

    Attributes:
        exporters: by format; the first is the default.
        inspection_fields: the options of `inspect`. One from 0 to 1 with no unit is a switch.
        shape_reader: for files of geometry, if the domain can inspect those.
        polars, families: if its designs have those.
    """

    exporters: Mapping[str, Exporter]
    inspection_fields: Mapping[str, Field] = {}
    shape_reader: ShapeReader | None = None
    polars: Polars | None = None
    families: Families | None = None

    @abstractmethod
    def gallery(self, designs: Designs) -> "Figure":
        """Thumbnails."""

    @abstractmethod
    def draw(self, designs: Designs, brief: Brief) -> Iterator[Panel]:
        """A quick look at a few designs, overlaid."""

    def headline(self, designs: Designs, brief: Brief) -> str:
        """Sentences on how the designs and shapes compare, as a brief cannot judge a shape."""
        return ""

    def scene(self, designs: Designs, brief: Brief) -> str | None:
        """A self-contained page that shows the designs in 3D, if they have three dimensions."""
        return None

    def flow_scene(self, designs: Designs, brief: Brief) -> Scene | None:
        """The designs in 3D with the flow at the brief's first point. It may take some seconds."""
        return None

    def change_scene(self, designs: Designs, brief: Brief) -> Scene | None:
        """The designs in 3D, coloured by how far each has moved from the brief's start."""
        return None

    @abstractmethod
    def inspect(
        self, designs: Designs, brief: Brief, options: Mapping[str, float]
    ) -> Iterator[Panel]:
        """All that an engineer would check before choosing among a few designs."""

    @abstractmethod
    def read(self, upload: Upload) -> Designs:
        """The designs in a user's file."""

    def read_for(self, upload: Upload, brief: Brief) -> Designs:
        """Like `read`, where the brief's settings may say how to read the file, as by a unit."""
        return self.read(upload)

    def read_examples(self, upload: Upload) -> Examples:
        """The designs in a user's file that are fit to train a model on, and their other values."""
        raise InputError("Designs of this kind cannot be loaded as training data.")

    def claims(self, upload: Upload) -> bool:
        """Whether a file of unstated domain is plainly one of this domain's."""
        return False

    @abstractmethod
    def analyze(self, upload: Upload, conditions: Mapping[str, float]) -> list[dict[str, Any]]:
        """Plain data on each design in a file, by the final solver."""

    def library(self) -> Mapping[str, Callable[[], Upload]]:
        """The files of known designs, by lower-case name, to compare with or to start from."""
        return {}

    @abstractmethod
    def points(self, parameters: NDArray) -> NDArray:
        """(n, m, 2 or 3) points on each shape at unit length, for Chamfer distances."""

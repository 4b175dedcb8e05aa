"""Views for a domain with no drawings of its own: a design is shown and saved as its numbers."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from plotly.graph_objects import Figure, Heatmap
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, Fidelity, parameter_records, parameter_table
from rdd_core.errors import InputError
from rdd_core.fields import fill_in
from rdd_core.formats.cells import bad_cells, numbers
from rdd_core.formats.files import Upload, csv_bytes
from rdd_core.formats.numbers import format_number
from rdd_core.formats.tabular import find_column, read_table
from rdd_core.plots import palette
from rdd_core.views import Designs, Exporter, Panel, Views

MARGIN = {"l": 10, "r": 10, "t": 10, "b": 10}


class ParameterViews(Views):
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.exporters = {
            "csv": Exporter("One row (.csv)", ".csv", self._csv),
            "json": Exporter("Names and values (.json)", ".json", self._json),
        }

    def ranges(self) -> NDArray:
        """(2, d) the lowest and the highest value of each parameter."""
        designs = self.domain.dataset().parameters
        return np.array([designs.min(0), designs.max(0)])

    def evaluate(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        """The figures that `analyze` gives."""
        return self.domain.evaluate(x, brief, list(self.domain.metrics), Fidelity.FINAL)

    def gallery(self, designs: Designs) -> Figure:
        """A row a design, each value shaded by its place in its column's range."""
        low, high = self.ranges()
        shown = parameter_table(self.domain, designs.parameters).map(_short).map(palette.plain)
        cells = Heatmap(
            z=(designs.parameters - low) / np.where(high > low, high - low, 1),
            x=[palette.plain(name) for name in shown],
            y=[palette.plain(name) for name in designs.names],
            text=shown.to_numpy(),
            texttemplate="%{text}" if shown.shape[1] <= 24 else None,
            hovertemplate="%{y}, %{x}: %{text}<extra></extra>",
            colorscale=["#EAF3F9", palette.colour(0)],
            showscale=False,
            zmin=0,
            zmax=1,
            xgap=2,
            ygap=2,
        )
        return Figure(cells).update_layout(
            height=70 + 30 * len(shown),
            margin=MARGIN,
            xaxis={"side": "top", "type": "category", "automargin": True},
            yaxis={"autorange": "reversed", "type": "category", "automargin": True},
        )

    def draw(self, designs: Designs, brief: Brief) -> Iterator[Panel]:
        table = parameter_table(self.domain, designs.parameters).set_axis(list(designs.names))
        yield Panel("Design columns", table)

    def inspect(
        self, designs: Designs, brief: Brief, options: Mapping[str, float]
    ) -> Iterator[Panel]:
        return self.draw(designs, brief)

    def read(self, upload: Upload) -> Designs:
        table = read_table(upload)
        frame = table.frame[[find_column(table.frame, name) for name in self.domain.parameters]]
        for row, problem in bad_cells(frame).items():
            raise InputError(f"{upload.name}, row {row}: {problem}.")
        names = [f"{upload.name} row {row}" for row in frame.index]
        return Designs(names, numbers(frame), table.notes)

    def analyze(self, upload: Upload, conditions: Mapping[str, float]) -> list[dict[str, Any]]:
        fill_in({}, conditions, "the conditions")
        designs = self.read(upload)
        found = self.evaluate(torch.tensor(designs.parameters), self.domain.default_brief())
        solver = {"solver": self.domain.solvers[Fidelity.FINAL]}
        return [
            {"name": name} | {metric: v[row].item() for metric, v in sorted(found.items())} | solver
            for row, name in enumerate(designs.names)
        ]

    def points(self, parameters: NDArray) -> NDArray:
        """One point a design, halved, so that the Chamfer distance is the plain one."""
        return self.domain.signature(torch.tensor(parameters)).numpy()[:, None] / 2

    def _csv(self, parameters: NDArray, name: str, options: Mapping[str, float]) -> bytes:
        return csv_bytes(parameter_table(self.domain, parameters[None]))

    def _json(self, parameters: NDArray, name: str, options: Mapping[str, float]) -> bytes:
        return json.dumps(parameter_records(self.domain, parameters[None])[0]).encode()


def _short(cell: object) -> str:
    return format_number(cell, 4) if isinstance(cell, float) else str(cell)

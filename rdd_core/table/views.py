"""Showing, reading and writing the designs of a table."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from plotly.graph_objects import Figure, Heatmap

from rdd_core.brief import Brief
from rdd_core.domain import Domain, Fidelity, filled
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload, csv_bytes
from rdd_core.formats.tabular import read_table
from rdd_core.plots import palette
from rdd_core.table import importing
from rdd_core.table.columns import Column
from rdd_core.table.importing import UNCERTAINTY
from rdd_core.table.store import Card
from rdd_core.views import Designs, Exporter, Panel, Views

_MOST_SWEEPS = 24
_MARGIN = {"l": 10, "r": 10, "t": 10, "b": 10}


class TableViews(Views):
    def __init__(self, domain: Domain, card: Card) -> None:
        self.domain, self.card = domain, card
        self.exporters = {
            "csv": Exporter("One row (.csv)", ".csv", self._csv),
            "json": Exporter("Names and values (.json)", ".json", self._json),
        }

    def gallery(self, designs: Designs) -> Figure:
        """A row a design, each value shaded by its place in its column's range."""
        ends = np.array([(c.low, c.high - c.low or 1) for c in self.card.columns]).T
        shown = self.domain.frame(designs.parameters).map(_short).map(palette.plain)
        cells = Heatmap(
            z=(designs.parameters - ends[0]) / ends[1],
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
            margin=_MARGIN,
            xaxis={"side": "top", "type": "category", "automargin": True},
            yaxis={"autorange": "reversed", "type": "category", "automargin": True},
        )

    def draw(self, designs: Designs, brief: Brief) -> Iterator[Panel]:
        table = self.domain.frame(designs.parameters).set_axis(list(designs.names))
        yield Panel("Design columns", table)

    def inspect(
        self, designs: Designs, brief: Brief, options: Mapping[str, float]
    ) -> Iterator[Panel]:
        yield from self.draw(designs, brief)
        outputs = [output.name for output in self.card.outputs]
        name = next(
            (goal.metric for goal in brief.objectives if goal.metric in outputs), outputs[0]
        )
        varied = [(i, c) for i, c in enumerate(self.card.columns) if c.low < c.high]
        for index, column in varied[:_MOST_SWEEPS]:
            yield Panel(
                f"{name} against {column.name}",
                self._sweep(designs, brief, name, index, column),
                "Predicted, ± one standard deviation, with the other columns held.",
            )

    def read(self, upload: Upload) -> Designs:
        table = read_table(upload)
        frame = importing.named_as(self.card, table.frame, self.card.columns)
        x, usable, dropped = importing.designs_in(frame, self.card.columns)
        if not len(x):
            raise InputError(" ".join([f"{upload.name} holds no design.", *dropped]))
        names = [f"{upload.name} row {row}" for row in frame.index[usable]]
        return Designs(names, x, [*table.notes, *dropped])

    def analyze(self, upload: Upload, conditions: Mapping[str, float]) -> list[dict[str, Any]]:
        filled({}, conditions, "the conditions")
        designs, wanted = self.read(upload), self.domain.reported
        x, brief = torch.tensor(designs.parameters), self.domain.default_brief()
        found = self.domain.evaluate(x, brief, wanted, Fidelity.FINAL)
        solver = {"solver": self.domain.solvers[Fidelity.FINAL]}
        return [
            {"name": name} | {metric: found[metric][row].item() for metric in wanted} | solver
            for row, name in enumerate(designs.names)
        ]

    def points(self, parameters: NDArray) -> NDArray:
        """One point a design, halved, so that the Chamfer distance is the plain one."""
        return self.domain.signature(torch.tensor(parameters)).numpy()[:, None] / 2

    def _sweep(
        self, designs: Designs, brief: Brief, name: str, index: int, column: Column
    ) -> Figure:
        steps = column.snapped(torch.linspace(column.low, column.high, max(25, len(column.labels))))
        steps, figure = steps.unique(), Figure()
        across = [palette.plain(label) for label in column.labels] or steps.tolist()
        for row, (title, design) in enumerate(zip(designs.names, designs.parameters, strict=True)):
            x = torch.tensor(design).float().repeat(len(steps), 1)
            x[:, index] = steps
            found = self.domain.evaluate(x, brief, [name], Fidelity.FINAL)
            figure.add_scatter(
                x=across,
                y=found[name].tolist(),
                error_y={"array": found[name + UNCERTAINTY].tolist(), "thickness": 0.7, "width": 0},
                name=palette.plain(title),
                mode="markers" if column.labels else "lines",
                line_color=palette.colour(row),
                marker_color=palette.colour(row),
            )
        titles = {"xaxis_title": palette.plain(column.name), "yaxis_title": palette.plain(name)}
        return figure.update_layout(height=260, margin=_MARGIN, **titles)

    def _csv(self, parameters: NDArray, name: str, options: Mapping[str, float]) -> bytes:
        return csv_bytes(self.domain.frame(parameters[None]))

    def _json(self, parameters: NDArray, name: str, options: Mapping[str, float]) -> bytes:
        return json.dumps(self.domain.frame(parameters[None]).to_dict("records")[0]).encode()


def _short(cell: object) -> str:
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)

"""Showing, reading and writing the designs of a table."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from plotly.graph_objects import Figure
from torch import Tensor

from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain, Fidelity
from rdd_core.domain.parameter_views import MARGIN, ParameterViews
from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.formats.tabular import read_table
from rdd_core.own_data import importing, results
from rdd_core.own_data.columns import Column
from rdd_core.own_data.outputs import UserData
from rdd_core.own_data.roles import UNCERTAINTY
from rdd_core.plots import palette
from rdd_core.views import Designs, Panel

_MOST_SWEEPS = 24


class TableViews(ParameterViews):
    def __init__(self, domain: Domain, own_data: UserData) -> None:
        super().__init__(domain)
        self.own_data, self.card = own_data, own_data.card

    def ranges(self) -> NDArray:
        return np.array([(column.low, column.high) for column in self.card.columns]).T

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
        table = read_table(upload, self.card.kinds)
        frame = results.named_as(self.card, table.frame, self.card.columns)
        x, usable, dropped = importing.designs_in(frame, self.card.columns)
        if not len(x):
            raise InputError(" ".join([f"{upload.name} holds no design.", *dropped]))
        names = [f"{upload.name} row {row}" for row in frame.index[usable]]
        return Designs(names, x, [*table.notes, *dropped])

    def evaluate(self, x: Tensor, brief: Brief) -> dict[str, Tensor]:
        return self.own_data.evaluate(x, brief, self.own_data.reported, Fidelity.FINAL)

    def _sweep(
        self, designs: Designs, brief: Brief, name: str, index: int, column: Column
    ) -> Figure:
        steps = column.snapped(np.linspace(column.low, column.high, max(25, len(column.labels))))
        steps, figure = np.unique(steps), Figure()
        across = [palette.plain(label) for label in column.labels] or steps.tolist()
        for row, (title, design) in enumerate(zip(designs.names, designs.parameters, strict=True)):
            x = torch.tensor(design).double().repeat(len(steps), 1)
            x[:, index] = torch.tensor(steps)
            found = self.own_data.evaluate(x, brief, [name], Fidelity.FINAL)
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
        return figure.update_layout(height=260, margin=MARGIN, **titles)

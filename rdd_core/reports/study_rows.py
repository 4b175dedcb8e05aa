"""A study as the paper's figures: XGBoost's reward on the left, and the physics on the right."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from rdd_core.domain import Fidelity
from rdd_core.fields import fill_in
from rdd_core.formats.numbers import format_quantity
from rdd_core.plots import palette
from rdd_core.reports import charts, series, tables, words
from rdd_core.reports.design_rows import flagged
from rdd_core.reports.document import Note, Row, abreast, percent
from rdd_core.reports.series import Series
from rdd_core.reports.study import PHYSICS, PRETRAINED, REWARDS, TUNINGS, Case, Study
from rdd_core.results.novelty import diverse_rows
from rdd_core.results.run import Run
from rdd_core.views import Designs, Panel

_THUMBNAILS = 4
_COLOURS = dict(zip(TUNINGS, (palette.colour(6), series.COLOURS[series.TUNED]), strict=True))
_COLOURS[PRETRAINED] = series.COLOURS[series.GUIDED]


def rows(study: Study, inspected: Sequence[Panel]) -> Iterator[Row]:
    problem, pair = study.problem, partial(_pair, study)
    count, solver = len(study.final(PHYSICS, PRETRAINED).table), problem.solver
    scored = f"{count} designs a series, in or out of limits, by {solver(Fidelity.FINAL)}."
    swept = f"{scored} Dashed: the training data's median."
    staged = f"{scored} Guided series are at M = {study.scale.candidates[-1]}."
    yield Note(problem.brief.description)
    yield Note(f"{study.task.published} {problem.domain.caveat}")
    yield _fits(study)
    yield pair("boxes", "Each stage", _boxes, f"{staged} A star is the best within limits.")
    yield pair("before", "Before fine-tuning", partial(_sweep, [PRETRAINED]), swept)
    about = f"The median of unguided designs after each round, by {solver(Fidelity.FAST)}."
    yield pair("history", "Reward history", _history, about)
    yield pair("after", "After fine-tuning", partial(_sweep, list(TUNINGS)), swept)
    number = study.task.numbers.get("densities")
    yield tuple(
        Panel(_title(number, "Distribution", reward), _densities(study, reward), staged)
        for reward in REWARDS
    )
    yield from (_gallery(study, reward) for reward in REWARDS)
    yield from abreast(inspected)
    yield _times(study), _temperatures(study, swept)
    yield _summary(study)


def inspection(study: Study) -> list[Panel]:
    """The task's panels for the best design of each fine-tuned model, under each reward in turn."""
    task, problem, found = study.task, study.problem, {}
    views = problem.domain.views()
    options = fill_in(views.inspection_fields, task.inspection, "the inspection")
    for reward in REWARDS:
        runs = {model: study.final(reward, model) for model in TUNINGS}
        names = [flagged(model, run, 0) for model, run in runs.items()]
        best = Designs(names, np.vstack([run.designs([0]).parameters for run in runs.values()]))
        wanted = (p for p in views.inspect(best, problem.brief, options) if p.title in task.panels)
        for panel in islice(wanted, len(task.panels)):  # those after them may be slow
            found[panel.title, reward] = _recoloured(panel)
    return [
        replace(found[title, reward], title=_title(number, title, reward))
        for title, number in task.panels.items()
        for reward in REWARDS
    ]


def galleried(study: Study, reward: str) -> Iterator[tuple[str, Run, list[int]]]:
    """Each fine-tuned model, its run, and the rows of good designs in it that differ."""
    for model in TUNINGS:
        run = study.final(reward, model)
        yield model, run, diverse_rows(run, _THUMBNAILS)


def _recoloured(panel: Panel) -> Panel:
    """A domain colours designs by their order; here each takes its model's colour."""
    if isinstance(panel.content, Figure):
        for index, model in enumerate(TUNINGS):
            colour, usual = _COLOURS[model], {"line_color": palette.colour(index)}
            panel.content.update_traces(line_color=colour, marker_color=colour, selector=usual)
    return panel


def _title(number: str | None, title: str, reward: str = "") -> str:
    numbered = f"Fig. {number}. {title}" if number else title
    return f"{numbered} ({reward} reward)" if reward else numbered


def _pair(
    study: Study, key: str, title: str, draw: Callable[[Study, str], Figure], caption: str
) -> Row:
    figures = _on_one_scale(study, [draw(study, reward) for reward in REWARDS])
    return tuple(
        Panel(_title(study.task.numbers.get(key), title, reward), figure, caption)
        for reward, figure in zip(REWARDS, figures, strict=True)
    )


def _is_cost(study: Study) -> bool:
    """Whether the objective is compared by its logarithm, as in the reward."""
    return study.problem.sign < 0 and bool((study.training.table["estimate"].dropna() > 0).all())


def _on_one_scale(study: Study, figures: list[Figure]) -> list[Figure]:
    values = [
        value
        for figure in figures
        for trace in figure.data
        for value in ([*trace.lowerfence, *trace.upperfence] if trace.type == "box" else trace.y)
    ]
    values += [line.y0 for figure in figures for line in figure.layout.shapes]
    ends = np.array([min(values), max(values)])
    ends = np.log10(ends) if _is_cost(study) else ends
    axis = {"range": ends + np.ptp(ends) * np.array([-0.06, 0.06]), "tickformat": ","}
    if _is_cost(study):
        axis |= {"type": "log", "dtick": "D2" if np.ptp(ends) > 1 else "D1"}
    return [figure.update_yaxes(axis).update_layout(height=350) for figure in figures]


def _training(study: Study) -> Series:
    name = series.TRAINING
    return Series(name, study.training, name, series.COLOURS[name])


def _model(model: str, run: Run, name: str = "") -> Series:
    return Series(name or model, run, model, _COLOURS[model])


def _stages(study: Study, reward: str) -> list[Series]:
    unguided, name = study.runs[Case(reward, PRETRAINED, 1)], series.UNGUIDED
    return [
        _training(study),
        Series(name, unguided, name, series.COLOURS[name]),
        _model(PRETRAINED, study.final(reward, PRETRAINED), series.GUIDED),
        *(_model(model, study.final(reward, model), f"{model} + guided") for model in TUNINGS),
    ]


def _boxes(study: Study, reward: str) -> Figure:
    return charts.boxes(_stages(study, reward), feasible_only=False).update_xaxes(tickfont_size=10)


def _densities(study: Study, reward: str) -> Figure:
    stages = _stages(study, reward)
    if not _is_cost(study):
        return charts.densities(stages, feasible_only=False).update_layout(height=380)
    tabled = [each.run.table.assign(estimate=np.log(each.run.table["estimate"])) for each in stages]
    logs = [replace(s, run=Run(t, s.run.record)) for s, t in zip(stages, tabled, strict=True)]
    figure = charts.densities(logs, feasible_only=False).update_layout(height=380)
    figure.for_each_trace(lambda trace: trace.update(x=np.exp(trace.x)))
    return figure.update_xaxes(type="log", dtick=1, tickformat=",")


def _swept(study: Study, runs: dict[Any, list[Series]]) -> Figure:
    """The caption names the dashed line, whose own label would cover a box."""
    figure = charts.sweep(_training(study), runs)
    figure.layout.annotations = ()
    return figure


def _sweep(models: Sequence[str], study: Study, reward: str) -> Figure:
    runs: dict[int, list[Series]] = {}
    for case, run in study.runs.items():
        if case.reward == reward and case.model in models and not case.temperature:
            runs.setdefault(case.candidates, []).append(_model(case.model, run))
    return _swept(study, runs)


def _temperatures(study: Study, caption: str) -> Panel:
    most = study.scale.candidates[-1]
    runs = {
        f"{value:g}": [_model(PRETRAINED, study.runs[Case(PHYSICS, PRETRAINED, most, value)])]
        for value in (0.0, *study.scale.temperatures)
    }
    (figure,) = _on_one_scale(study, [_swept(study, runs).update_xaxes(title="Temperature, α")])
    return Panel(_title(None, f"α at M = {most}", PHYSICS), figure, caption)


def _history(study: Study, reward: str) -> Figure:
    figure = charts.axes("Round", words.objective_axis(study.problem))
    for model, rounds in study.history[study.history["reward"] == reward].groupby("model"):
        x, y, line = rounds["step"], rounds["median objective"], {"color": _COLOURS[model]}
        figure.add_scatter(x=x, y=y, name=model, mode="lines+markers", line=line, marker_size=4)
    return figure


def _gallery(study: Study, reward: str) -> Panel:
    problem, names, parameters = study.problem, [], []
    unit = problem.metric(problem.columns[0]).unit
    for model, run, places in galleried(study, reward):
        for row, value in run.table["estimate"][places].items():
            names.append(flagged(f"{model}: {format_quantity(value, unit)}", run, row))
        parameters.append(run.designs(places).parameters)
    figure = problem.domain.views().gallery(Designs(names, np.vstack(parameters)))
    about = f"Good designs that differ. {_judged(study)}"
    return Panel(_title(study.task.numbers.get("gallery"), "Gallery", reward), figure, about)


def _times(study: Study) -> Panel:
    figure = charts.axes("Candidates per step, M", "Sampling time [s]", 350)
    candidates = [*study.scale.candidates, *study.scale.beyond]
    for reward, dash in zip(REWARDS, ("dash", "solid"), strict=True):
        runs = [study.runs[Case(reward, PRETRAINED, m)] for m in candidates]
        seconds = [run.record.sampling_seconds for run in runs]
        line, name = {"color": _COLOURS[PRETRAINED], "dash": dash}, f"Reward: {reward}"
        figure.add_scatter(x=candidates, y=seconds, name=name, mode="lines+markers", line=line)
    about = (
        f"{len(runs[0].table)} designs from the pre-trained model on {runs[0].record.device}, "
        "by the clock: other work on the machine adds to it."
    )
    title = _title(study.task.numbers.get("time"), "Time against M")
    return Panel(title, figure.update_yaxes(rangemode="tozero"), about)


def _fits(study: Study) -> Panel:
    problem = study.problem
    titles = {
        "split": "Split",
        "training": "Designs learned",
        "held_out": "Designs held out",
        "r2": "Held-out R²",
        "mean_error": words.with_unit("Mean error", problem.metric(problem.columns[0]).unit),
        "solver": "Labels by",
    }
    return Panel(f"XGBoost's fit: {problem.objective_title}", study.fits.rename(columns=titles))


def _summary(study: Study) -> Panel:
    found, whole = study.summary(), study.training.record.training
    assert whole
    columns = {
        "Model": found["model"],
        "Reward": found["reward"],
        "M": found["M"].astype(float),
        "α": found["alpha"],
        "Median": found["median"],
        "Best": found["best"],
    }
    if verifier := found["verifier"].max():
        columns[f"Best by {verifier}"] = found["best_verified"]
    shares = {"meet_brief": "Meet the brief", "valid": "Valid", "distinct_pairs": "Distinct pairs"}
    columns |= {title: found[name].map(percent) for name, title in shares.items()}
    about = (
        f"{_judged(study)} Medians are of all designs, and the best is of those that meet the "
        f"brief. The first row is a sample: of all {whole.designs:,} training designs, "
        f"{whole.meet_brief:,} meet the brief"
    )
    if whole.best is not None:
        about += f", and the best has {tables.figures([whole.best])[0]}"
    return Panel("Every series", pd.DataFrame(columns), f"{about}.")


def _judged(study: Study) -> str:
    return f"{study.problem.objective_title}, by {study.problem.solver(Fidelity.FINAL)}."

"""The report of a run of any domain: one HTML file to hand to someone who was not there."""

from collections.abc import Iterator, Mapping, Sequence

from rdd_core.errors import InputError
from rdd_core.reports import brief_rows, design_rows, document, result_rows, verdict, words
from rdd_core.reports.document import Listing, Note, Row, Section, TextTable
from rdd_core.results.run import Run

_OVERLAID = 4
_MOST_INSPECTED = 24


def html(
    run: Run,
    settings: Mapping[str, object],
    name: str = "",
    command: str = "",
    stars: Sequence[int] = (),
    selected: Sequence[int] = (),
) -> bytes:
    """The report. Its size does not grow with the number of designs.

    Args:
        settings: the options that it was made with, by label.
        name: the run's own; else the brief's is the title.
        command: what repeats the run.
        stars: rows of the table, counted from 0, to show beside the best.
        selected: more rows to show, with no star.
    """
    problem, count, starred = run.problem, len(run.table), set(stars)
    if outside := sorted(row for row in starred if not 0 <= row < count):
        raise InputError(f"The run has ranks 1 to {count:,}, and no rank {outside[0] + 1}.")
    chosen = list(dict.fromkeys([run.record.closest_rank - 1, *sorted({*starred, *selected})]))
    sections = [
        Section("Brief", list(brief_rows.rows(problem))),
        Section("Results", list(result_rows.rows(run, chosen, starred))),
        *_in_depth(run, chosen, starred),
        Section("How it was made", list(_making(run, settings, command))),
    ]
    about = words.summary(problem)
    if name:
        about = f"{words.brief_name(problem)}: {about}"
    return document.html(name or words.brief_name(problem), [Note(about), *_verdict(run)], sections)


def _verdict(run: Run) -> Iterator[Row]:
    yield Note(*verdict.with_tone(run))
    if not run.table["feasible"].any():
        yield from result_rows.obstacles(run)
    caveat = run.problem.domain.caveat  # on the domain's own solver, which a simulator replaces
    if caveat and run.record.verb != "simulate":
        yield Note(caveat)


def _in_depth(run: Run, chosen: list[int], stars: set[int]) -> Iterator[Section]:
    """A section for each few of the chosen designs, as more would blur one drawing."""
    lead = "Top-ranked" if run.problem.brief.pareto else "Best"
    lead = lead if run.table["feasible"].iloc[0] else "Closest"
    kind = "starred" if stars.issuperset(chosen[1:]) else "selected"
    for first in range(0, min(len(chosen), _MOST_INSPECTED), _OVERLAID):
        group = chosen[first : first + _OVERLAID]
        title = f"{lead} and {kind} designs" if len(group) > 1 else f"{lead} design"
        rows = list(design_rows.rows(run, group, stars))
        if first + _OVERLAID == _MOST_INSPECTED < len(chosen):
            count = len(stars) if kind == "starred" else len(chosen)
            rows.append(Note(f"Of {count:,} {kind} designs, the rest are only listed.", "info"))
        yield Section(f"{kind.capitalize()}, from rank {group[0] + 1}" if first else title, rows)


def _making(run: Run, settings: Mapping[str, object], command: str) -> Iterator[Row]:
    record = run.record
    settings = {"Made by": f"rdd {record.verb}", "Seed": record.seed, **settings}
    reported = run.table["solver"].value_counts()
    judges = {
        "Model": record.model,
        "Guided by": record.guide,
        "Every design scored by": result_rows.estimator(run),
        **{f"Reported by {solver}": f"{count:,} designs" for solver, count in reported.items()},
        "Search": f"{record.sampling_seconds:,.1f} s on {record.device}",
    }
    yield tuple(
        TextTable(title, (), [(key, _text(value)) for key, value in entries.items()])
        for title, entries in (("Settings", settings), ("Model and solvers", judges))
    )
    if notes := record.notes:
        yield TextTable("The data, and how well it predicts", (), [(note,) for note in notes])
    if command:
        yield Listing("To repeat it", command)
    yield Listing("The brief as TOML", run.problem.brief.to_toml())


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)

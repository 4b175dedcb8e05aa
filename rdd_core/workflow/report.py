"""The verb `report`."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rdd_core.errors import InputError
from rdd_core.reports import run_report
from rdd_core.results import annotations
from rdd_core.results.annotations import Annotations
from rdd_core.results.run import Run
from rdd_core.runtime import storage, workspace
from rdd_core.workflow import catalogue, repeat
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import VERBS, ReportOptions


@verb(ReportOptions)
def report(options: ReportOptions) -> bytes:
    """Return one offline HTML page on the run, and write it to the new file `out` if given."""
    if options.out is not None:
        storage.require_new(Path(options.out))
    folder = None if isinstance(options.run, Run) else workspace.find("runs", options.run)
    run = catalogue.load(options.run)
    page = render(run, folder, annotations.read_checked(folder) if folder else Annotations())
    if options.out is not None:
        storage.write_new(Path(options.out), page)
    return page


def render(
    run: Run, folder: Path | None, noted: Annotations, selected: Sequence[int] = ()
) -> bytes:
    """The page on a run, which is saved in `folder` if it has one. It shows `selected` rows too."""
    command = ""
    with contextlib.suppress(InputError):  # a run that cannot be repeated still has a report
        command = repeat.command(run, folder)
    return run_report.html(run, labelled_settings(run), noted.name, command, noted.stars, selected)


def labelled_settings(run: Run) -> dict[str, Any]:
    """The options that the run was made with, under their labels."""
    kind = VERBS.get(run.record.verb)
    return kind.labelled(run.record.settings) if kind else {}

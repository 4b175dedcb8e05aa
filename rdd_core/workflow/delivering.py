"""The verbs that turn runs and designs into files, and files into figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rdd_core import registry, workspace
from rdd_core.domain import filled
from rdd_core.errors import InputError, unknown
from rdd_core.formats.files import Upload, gather, safe_names
from rdd_core.results import catalogue, keeping, repeating
from rdd_core.results.catalogue import RunLike
from rdd_core.results.novelty import shortlist
from rdd_core.results.runs import Run
from rdd_core.runtime import storage
from rdd_core.runtime.compute import pick_device
from rdd_core.runtime.progress import Report, silent
from rdd_core.settings import check
from rdd_core.views import Designs
from rdd_core.workflow.preparing import Out, free


def export(
    run: "RunLike | None" = None,
    *,
    top: int = 10,
    format: str | None = None,
    diverse: bool = False,
    starred: bool = False,
    options: Mapping[str, float] | None = None,
    out: Out = None,
) -> dict[str, bytes]:
    """Files of the run's `top` designs, by names that sort by rank.

    Args:
        diverse: take good designs that differ from each other.
        starred: take all the starred designs instead; with no run, those of every kept run.
    """
    check(top=top)
    folder = free(out)
    if starred and diverse:
        raise InputError("Export the starred designs or diverse ones, not both.")
    if starred:
        files = _starred(run, format, options)
    elif run is None:
        raise InputError("Name the run to export, or ask for the starred designs (--starred).")
    else:
        run = catalogue.load(run)
        rows = shortlist(run, top) if diverse else range(min(top, len(run.table)))
        files = exported(run.problem.domain.name, run.designs(rows), format, options)
    if folder:
        storage.write_folder(folder, files)
    return files


def exported(
    domain: str, designs: Designs, format: str | None, options: Mapping[str, float] | None = None
) -> dict[str, bytes]:
    """Any designs as files, by name."""
    exporters = registry.find(domain).views().exporters
    format = format or next(iter(exporters))
    if format not in exporters:
        raise unknown(f"format for {domain} designs:", format, exporters)
    exporter = exporters[format]
    options = filled(exporter.fields, options or {}, f"the {format} export")
    return {
        file + exporter.suffix: exporter.write(parameters, name, options)
        for file, name, parameters in zip(
            safe_names(designs.names), designs.names, designs.parameters, strict=True
        )
    }


def report(run: RunLike, out: Out = None) -> bytes:
    """One offline HTML page on the run. `out` is a new file to write it to."""
    from rdd_core.reports import run_report

    if out is not None:
        storage.require_new(Path(out))
    folder = None if isinstance(run, Run) else workspace.find("runs", run)
    run, notes = catalogue.load(run), keeping.checked_notes(folder) if folder else keeping.Notes()
    try:
        command = repeating.command(run, folder)
    except InputError:
        command = ""
    page = run_report.html(run, notes.name, command, notes.stars)
    if out is not None:
        storage.write_new(Path(out), page)
    return page


def figures(
    *,
    seed: int = 0,
    quick: bool = False,
    device: str = "auto",
    out: Out = None,
    report: Report = silent,
) -> dict[str, bytes]:
    """The papers' figures, made afresh, by file name. `quick` uses fewer designs and rounds."""
    check(seed=seed)
    folder, place = free(out), pick_device(device)
    from rdd_core.reports import papers

    files = papers.figures(seed, quick, str(place), report)
    if folder:
        storage.write_folder(folder, files)
    return files


def analyze(
    files: Sequence[str | Path] | str | Path,
    *,
    domain: str | None = None,
    conditions: Mapping[str, float] | None = None,
) -> list[dict[str, Any]]:
    """Plain data on each design in the files, by the final solver."""
    uploads = gather([files] if isinstance(files, str | Path) else files)
    return [
        design
        for upload in uploads
        for design in registry.find(domain or _domain_of(upload))
        .views()
        .analyze(upload, conditions or {})
    ]


def _domain_of(upload: Upload) -> str:
    """The domain whose own files look like this one; the first reads whatever is left."""
    first, *others = registry.BUILT_IN
    return next((name for name in others if registry.find(name).views().claims(upload)), first)


def _starred(
    source: "RunLike | None", format: str | None, options: Mapping[str, float] | None
) -> dict[str, bytes]:
    """Those of several runs have their run's id in front of their rank."""
    if isinstance(source, Run):
        raise InputError("Stars belong to a saved run: give its folder or id.")
    files: dict[str, bytes] = {}
    for folder in workspace.folders("runs") if source is None else [workspace.find("runs", source)]:
        if rows := keeping.checked_notes(folder).stars:
            run, prefix = catalogue.load(folder), f"{folder.name}-" * (source is None)
            made = exported(run.problem.domain.name, run.designs(rows), format, options)
            files |= {prefix + name: data for name, data in made.items()}
    if not files:
        raise InputError("No design is starred: star some in the app, or with `rdd star`.")
    return files

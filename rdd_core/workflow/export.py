"""The verb `export`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rdd_core import registry
from rdd_core.errors import InputError, notify, unknown
from rdd_core.fields import fill_in
from rdd_core.formats.files import safe_names
from rdd_core.results import annotations
from rdd_core.results.novelty import diverse_rows
from rdd_core.results.record import VERIFIED
from rdd_core.results.run import Run
from rdd_core.runtime import storage, workspace
from rdd_core.views import Designs
from rdd_core.workflow import catalogue
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import ExportOptions

_MOST_NAMED = 3  # of the exported designs that fall short


@verb(ExportOptions)
def export(options: ExportOptions) -> dict[str, bytes]:
    """Return the files of a run's best, diverse or starred designs, by names that sort by rank.

    If any of them does not meet the brief, a `Notice` warning says so.
    """
    folder = storage.free_folder(options.out)
    if options.starred and options.diverse:
        raise InputError("Export the starred designs or diverse ones, not both.")
    if options.starred:
        files = _starred(options)
    elif options.run is None:
        raise InputError("Name the run to export, or ask for the starred designs (--starred).")
    else:
        run, top = catalogue.load(options.run), options.top
        rows = diverse_rows(run, top) if options.diverse else range(min(top, len(run.table)))
        files = _export_rows(run, rows, options)
    if folder:
        storage.write_folder(folder, files)
    return files


def export_designs(
    domain: str, designs: Designs, format: str | None, options: Mapping[str, float] | None = None
) -> dict[str, bytes]:
    """Any designs as files, by name."""
    exporters = registry.find(domain).views().exporters
    format = format or next(iter(exporters))
    if format not in exporters:
        raise unknown(f"format for {domain} designs:", format, exporters)
    exporter = exporters[format]
    options = fill_in(exporter.fields, options or {}, f"the {format} export")
    return {
        file + exporter.suffix: exporter.write(parameters, name, options)
        for file, name, parameters in zip(
            safe_names(designs.names), designs.names, designs.parameters, strict=True
        )
    }


def shortfall(run: Run, rows: Sequence[int]) -> str:
    """What to say on exporting these rows of a run; empty if all are sure to meet the brief."""
    table, sentences = run.table.iloc[list(rows)], []
    if not run.table["feasible"].any():
        closest = run.record.closest_rank
        sentences.append(f"No design of this run meets its brief; rank {closest} is the closest.")
    doubtful = table["feasible"] & ~table["verification"].isin(("", VERIFIED))
    reasons = [
        f"Rank {row + 1} breaks {u}." for row, u in table["unmet"][~table["feasible"]].items()
    ]
    reasons += [
        f"Rank {row + 1} could not be verified: {why.rstrip('.')}."
        for row, why in table["verification"][doubtful].items()
    ]
    if len(reasons) > _MOST_NAMED:
        reasons[_MOST_NAMED:] = [f"{len(reasons) - _MOST_NAMED:,} more fall short too."]
    return " ".join([*sentences, *reasons])


def _export_rows(run: Run, rows: Sequence[int], options: ExportOptions) -> dict[str, bytes]:
    designs = run.designs(rows)
    if name := (options.name or "").strip():
        numbered = [each.replace("rank", name) for each in designs.names]
        designs = replace(designs, names=numbered if len(rows) > 1 else [name])
    files = export_designs(run.problem.domain.name, designs, options.format, options.options)
    if message := shortfall(run, rows):
        notify(message)
    return files


def _starred(options: ExportOptions) -> dict[str, bytes]:
    """The files of starred designs. Those of all kept runs have their run's id in front."""
    source = options.run
    if isinstance(source, Run):
        raise InputError("Stars belong to a saved run: give its folder or id.")
    files: dict[str, bytes] = {}
    for folder in workspace.folders("runs") if source is None else [workspace.find("runs", source)]:
        if rows := annotations.read_checked(folder).stars:
            run, prefix = catalogue.load(folder), f"{folder.name}-" if source is None else ""
            made = _export_rows(run, rows, options)
            files |= {prefix + name: data for name, data in made.items()}
    if not files:
        raise InputError("No design is starred: star some in the app, or with `rdd star`.")
    return files

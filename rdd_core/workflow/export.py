"""The verb `export`."""

from collections.abc import Mapping

from rdd_core import registry
from rdd_core.errors import InputError, unknown
from rdd_core.fields import fill_in
from rdd_core.formats.files import safe_names
from rdd_core.results import annotations
from rdd_core.results.novelty import diverse_rows
from rdd_core.results.run import Run
from rdd_core.runtime import storage, workspace
from rdd_core.views import Designs
from rdd_core.workflow import catalogue
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import ExportOptions, RunLike


@verb(ExportOptions)
def export(options: ExportOptions) -> dict[str, bytes]:
    """Return the files of a run's best, diverse or starred designs, by names that sort by rank."""
    folder = storage.free_folder(options.out)
    if options.starred and options.diverse:
        raise InputError("Export the starred designs or diverse ones, not both.")
    if options.starred:
        files = _starred(options.run, options.format, options.options)
    elif options.run is None:
        raise InputError("Name the run to export, or ask for the starred designs (--starred).")
    else:
        run, top = catalogue.load(options.run), options.top
        rows = diverse_rows(run, top) if options.diverse else range(min(top, len(run.table)))
        files = export_designs(
            run.problem.domain.name, run.designs(rows), options.format, options.options
        )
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


def _starred(
    source: "RunLike | None", format: str | None, options: Mapping[str, float] | None
) -> dict[str, bytes]:
    """The files of starred designs. Those of all kept runs have their run's id in front."""
    if isinstance(source, Run):
        raise InputError("Stars belong to a saved run: give its folder or id.")
    files: dict[str, bytes] = {}
    for folder in workspace.folders("runs") if source is None else [workspace.find("runs", source)]:
        if rows := annotations.read_checked(folder).stars:
            run, prefix = catalogue.load(folder), f"{folder.name}-" if source is None else ""
            made = export_designs(run.problem.domain.name, run.designs(rows), format, options)
            files |= {prefix + name: data for name, data in made.items()}
    if not files:
        raise InputError("No design is starred: star some in the app, or with `rdd star`.")
    return files

"""The verb `polar`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from rdd_core import registry
from rdd_core.briefs.schema import Brief
from rdd_core.domain import Domain
from rdd_core.errors import InputError, notify, unknown
from rdd_core.formats.files import gather
from rdd_core.results.record import RECORD
from rdd_core.results.run import Run
from rdd_core.runtime import storage, workspace
from rdd_core.runtime.progress import OnProgress
from rdd_core.views import Designs, Polar, Polars
from rdd_core.workflow import catalogue
from rdd_core.workflow.briefs import find_design
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import PolarOptions, RunLike


@verb(PolarOptions)
def polar(options: PolarOptions) -> list[Polar]:
    """Return the polars of each design, and write them to the new folder `out` if it is given.

    A run's designs are swept under each of its brief's conditions, less those that are set here.
    A `Notice` warning names the steps that the solver could not solve.
    """
    folder, polars = storage.free_folder(options.out), []
    for brief, designs in _read(options.designs, options.top):
        maker = _maker(registry.find(brief.domain))
        format = options.format or next(iter(maker.formats))
        if format not in maker.formats:
            raise unknown("format for polars:", format, maker.formats)
        polars += sweep(brief, designs, options.conditions or {}, options.report)
    for each in polars:
        for note in each.notes:
            notify(f"{each.name}, {each.label}: {note}")
    if folder:
        storage.write_folder(folder, maker.write(polars, format))
    return polars


def sweep(
    brief: Brief,
    designs: Designs,
    conditions: Mapping[str, float | Sequence[float]],
    on_progress: OnProgress,
) -> list[Polar]:
    """The polars of any designs, under a completed brief's conditions and then these."""
    listed = {name: np.atleast_1d(values).tolist() for name, values in conditions.items()}
    return _maker(registry.find(brief.domain)).sweep(designs, brief, listed, on_progress)


def _maker(domain: Domain) -> Polars:
    if not (maker := domain.views().polars):
        raise InputError(f"{domain.title} have no polars.")
    return maker


def _read(source: RunLike, top: int) -> Iterator[tuple[Brief, Designs]]:
    if isinstance(source, Run) or _is_run(source):
        run = catalogue.load(source)
        yield run.problem.brief, run.designs(range(min(top, len(run.table))))
        return
    domain = next(d for d in map(registry.find, registry.BUILT_IN) if d.views().polars)
    if not Path(source).exists():
        yield domain.default_brief(), find_design(domain, source)
        return
    yield from [(domain.default_brief(), domain.views().read(file)) for file in gather([source])]


def _is_run(source: str | Path) -> bool:
    kept = (folder.name for folder in workspace.folders("runs"))
    return (Path(source) / RECORD).is_file() or str(source) in kept

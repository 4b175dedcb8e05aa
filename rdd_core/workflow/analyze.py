"""The verb `analyze`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rdd_core import registry
from rdd_core.formats.files import Upload, gather
from rdd_core.hydro import analysis
from rdd_core.workflow.option import verb
from rdd_core.workflow.options import AnalyzeOptions


@verb(AnalyzeOptions)
def analyze(options: AnalyzeOptions) -> list[dict[str, Any]]:
    """Return plain data on each design in the files."""
    files = [options.files] if isinstance(options.files, str | Path) else options.files
    conditions: Mapping[str, Any] = options.conditions or {}
    designs = []
    for upload in gather(files):
        if options.domain is None and analysis.claims(upload, conditions):
            designs.append(analysis.analyze_hull(upload, conditions))
        else:
            views = registry.find(options.domain or _domain_of(upload)).views()
            designs += views.analyze(upload, conditions)
    return designs


def _domain_of(upload: Upload) -> str:
    """The domain whose own files look like this one."""
    claiming = (name for name in registry.BUILT_IN if registry.find(name).views().claims(upload))
    return next(claiming, registry.UNCLAIMED)

"""From the command line's options to a brief."""

from pathlib import Path
from typing import Any

import rdd_core
from rdd_core.errors import InputError
from rdd_core.formats import tabular
from rdd_core.workflow import briefs
from rdd_core.workflow.options import BriefLike

_AMENDMENTS = ("minimize", "maximize", "require", "targets", "conditions", "locked")
_ABOUT_DATA = (
    *("domain", "values", "outputs", "design", "ignore", "categories"),
    *("ranges", "group", "keep", "ties"),
)


def described(options: dict[str, Any], simulated: bool) -> BriefLike:
    """The brief that the options describe. Those options are taken out."""
    brief = options["brief"]
    changes = {name: options.pop(name) for name in _AMENDMENTS if name in options}
    about_data = {name: options.pop(name) for name in _ABOUT_DATA if name in options}
    keep = about_data.get("keep", ())
    if "domain" in about_data or Path(brief).suffix.lower() in (*tabular.ANY_SUFFIX, ".zip"):
        brief = rdd_core.from_data(brief, unmeasured=simulated, **about_data, **changes)
    else:
        if simulated and "outputs" in about_data:
            options["outputs"] = about_data.pop("outputs")
        if "results" in options:
            about_data.pop("keep", None)
        if about_data or (Path(brief).is_dir() and not briefs.is_name(brief)):
            raise InputError(
                f"{brief} is no table, as options about columns need. For airfoils or hulls of "
                "your own, add --domain airfoil or --domain hull."
            )
        brief = briefs.amended(brief, **changes) if changes else brief
    for results in options.pop("results", ()):
        brief = rdd_core.add_results(brief, results, keep)
    about_start = {n: options.pop(n) for n in ("distance", "lock", "hold") if n in options}
    if "start" in options:
        return briefs.started(brief, options.pop("start"), **about_start)
    if about_start:
        raise InputError("--distance, --lock and --no-hold need --start.")
    return brief

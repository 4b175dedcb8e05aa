"""The `rdd` command. It parses and prints; the verbs do the work, and are imported only then."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import rdd_core
from rdd_core.cli import printing
from rdd_core.cli.options import parser
from rdd_core.errors import InputError
from rdd_core.runtime.signals import terminating_cleanly
from rdd_core.workflow.options import VERBS

_MAKING_RUNS = ("optimize", "generate", "repeat")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
        from rdd_core.launcher import launch

        return launch(arguments)
    try:
        options = vars(parser().parse_args(arguments))
        with terminating_cleanly(), printing.notices():
            _run(options.pop("verb"), options)
    except (InputError, OSError) as error:
        print(f"{printing.clear_line()}rdd: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{printing.clear_line()}rdd: interrupted.", file=sys.stderr)
        return 130
    return 0


def _run(verb: str, options: dict[str, Any]) -> None:
    from rdd_core.runtime import parallel, workspace

    if "brief" in options:
        from rdd_core.cli import briefs

        options["brief"] = briefs.described(options, verb == "simulate")
    if "command" in options:
        options["simulator"] = rdd_core.Command(options.pop("command"))
    if verb in _MAKING_RUNS:
        options.setdefault("out", workspace.new_folder("runs"))
    if hasattr(VERBS.get(verb), "report"):
        options["report"] = printing.show
    as_json = options.pop("json", False)
    with parallel.cluster(options.pop("scheduler", None), options.pop("workers", None)):
        result = getattr(rdd_core, verb)(**options)
    print(printing.clear_line(), end="", file=sys.stderr)
    if as_json:
        print(json.dumps(result, allow_nan=False))
    else:
        printing.write(printing.outcome(verb, options, result))

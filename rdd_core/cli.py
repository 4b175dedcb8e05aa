"""The `rdd` command. It parses and prints; `workflow` does the work, and is imported only then."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from rdd_core.errors import InputError
from rdd_core.runtime.progress import Progress
from rdd_core.settings import ALGORITHMS

_BRIEF = "a preset, a TOML file, a domain's name for its defaults, or your own table or designs"
_AMENDMENTS = ("minimize", "maximize", "require", "targets", "conditions", "locked")
_ABOUT_DATA = ("domain", "values", "outputs", "design", "ignore", "categories", "ranges", "group")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help).")


class _Assign(argparse.Action):
    """Collects NAME=NUMBER options into a dict. `const` reads a value of another kind."""

    def __call__(self, parser: Any, namespace: Any, text: Any, option: str | None = None) -> None:
        name, _, value = text.rpartition("=")
        try:
            entry = {name.strip(): (self.const or float)(value)}
        except ValueError:
            entry = {}
        if not name or not entry:
            parser.error(
                f"{option} takes {self.metavar if self.const else 'NAME=NUMBER'}, not {text!r}"
            )
        setattr(namespace, self.dest, getattr(namespace, self.dest, {}) | entry)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _range(text: str) -> tuple[float, float]:
    low, high = map(float, text.split(":"))
    return low, high


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
        from rdd_core.launcher import launch

        return launch(arguments)
    try:
        options = vars(parser().parse_args(arguments))
        _run(options.pop("verb"), options)
    except (InputError, OSError) as error:
        print(f"{_clear_line()}rdd: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{_clear_line()}rdd: interrupted.", file=sys.stderr)
        return 130
    return 0


def parser() -> argparse.ArgumentParser:
    """Options that are not given are left out, so that defaults are set in `workflow` alone."""
    root = _Parser(
        prog="rdd",
        description="Reward-directed diffusion for engineering design. With no command, or with "
        "only Streamlit's flags, it starts the app on 127.0.0.1.",
    )
    verbs = root.add_subparsers(dest="verb", required=True, metavar="COMMAND")

    def verb(name: str, text: str) -> argparse.ArgumentParser:
        return verbs.add_parser(
            name, help=text, description=text, argument_default=argparse.SUPPRESS
        )

    optimize = verb("optimize", "the whole method: fine-tune, sample, polish, verify")
    generate = verb("generate", "guided sampling alone")
    export = verb("export", "write a run's best designs as files")
    analyze = verb("analyze", "score airfoil files or Ship-D tables")
    train = verb("train", "pre-train a diffusion model")
    fit = verb("fit", "fit an XGBoost reward model for a brief")
    finetune = verb("finetune", "fine-tune a model towards a brief")
    simulate = verb("simulate", "propose, simulate and learn, within a budget of calls")
    propose = verb("propose", "write the designs to test next, for a loop that you run by hand")

    for command in (optimize, generate, fit, finetune, simulate, propose):
        _add_brief_options(command)
        _add_data_options(command)
    for command in (optimize, generate, simulate):
        add = command.add_argument
        add("--workers", type=int, metavar="N", help="solver calls at once (one a core)")
        add("--scheduler", metavar="ADDRESS", help="run them on this Dask cluster instead")
    for command in (optimize, generate):
        add = command.add_argument
        add("-n", dest="count", type=int, metavar="N", help="designs to return (200)")
        add("--verify", type=int, metavar="K", help="designs to confirm by XFOIL (20)")
    for command in (optimize, generate, finetune):
        command.add_argument("--model", help="a model's name or folder (the pre-trained one)")
        command.add_argument("--reward", help="physics (default), xgboost, or a fitted folder")
    for command in (optimize, finetune):
        command.add_argument(
            "--algorithm", choices=ALGORITHMS, help="paper: Algorithm 1 as printed"
        )
    for command in (optimize, generate, finetune, train, simulate, propose):
        command.add_argument("--device", help="auto (default), cpu or cuda")
    for command in (optimize, generate, finetune, train, fit, simulate, propose):
        command.add_argument("--seed", type=int, metavar="S", help="(0)")
    for command in (optimize, generate, export):
        command.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    for command in (finetune, train, fit):
        command.add_argument("--out", metavar="DIR", help="(a new folder among your data)")

    add = optimize.add_argument
    add("--effort", type=float, help="scales the length of the search (1)")
    add("--no-polish", dest="polish", action="store_false", help="diffusion alone")
    add = generate.add_argument
    add("-M", dest="candidates", type=int, metavar="M", help="candidates a step (10)")
    add("--alpha", dest="temperature", type=float, metavar="A", help="temperature (0: greedy)")
    add("--guidance-scale", type=float, metavar="W", help="towards the targets (1)")
    add = export.add_argument
    add("run", metavar="DIR", help="a run's folder")
    add("--top", type=int, metavar="K", help="(10)")
    add("--format", help="airfoils: dat, csv; hulls: stl, offsets, shipd, dxf; tables: csv, json")
    add("--diverse", action="store_true", help="a shortlist of good designs that differ")
    add("--set", dest="options", action=_Assign, metavar="NAME=X", help="such as length=12")
    add = analyze.add_argument
    add("files", nargs="+", metavar="FILE", help="files, folders or zips")
    add("--json", action="store_true", help="print a JSON list")
    add("--domain", help="(told from each file)")
    add("--set", dest="conditions", action=_Assign, metavar="NAME=X", help="such as angle=4")
    add = train.add_argument
    add("domain", help="airfoil, hull, or the id of your own data")
    add("--denoiser", help="mlp (default), or for airfoils unet")
    add("--steps", type=int, help="(as for the shipped model)")
    add = fit.add_argument
    add("--trees", type=int)
    add("--depth", type=int)
    add("--learning-rate", type=float)
    add("--subsample", type=float)
    add("--split", help="hold out rows at random (default), or by family")
    finetune.add_argument("--rounds", type=int)
    add = simulate.add_mutually_exclusive_group(required=True).add_argument
    add("--simulator", metavar="NAME", help="FILE.py:FUNCTION, MODULE:FUNCTION or xfoil")
    add("--command", metavar="LINE", help="a program that reads and prints JSON")
    add = simulate.add_argument
    add("--budget", type=int, metavar="N", help="calls in all (200)")
    add("--batch", type=int, metavar="N", help="calls a round (10, or one a worker)")
    add("--timeout", type=float, metavar="SECONDS", help="of one call (3600)")
    add("--out", required=True, metavar="DIR", help="a new folder, or one to resume")
    propose.add_argument("-n", dest="count", type=int, metavar="N", help="candidates (10)")
    propose.add_argument("--out", required=True, metavar="FILE", help="a new CSV file")
    return root


def _add_data_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("your own data").add_argument
    for flag, name, about in (
        ("--output", "outputs", "a measured column besides the objective"),
        ("--design", "design", "a design column (all the others)"),
        ("--ignore", "ignore", "a column to leave out"),
        ("--category", "categories", "a column whose numbers are codes"),
    ):
        add(flag, dest=name, action="append", metavar="COL", help=about)
    about = "where a column may go (where it has been)"
    add("--range", dest="ranges", action=_Assign, const=_range, metavar="COL=LOW:HIGH", help=about)
    add("--group", metavar="COL", help="hold out rows that share it together")
    add("--domain", help="airfoil or hull, if BRIEF is a file, folder or zip of those")
    add("--values", metavar="TABLE", help="what you measured on those")
    add("--results", action="append", metavar="TABLE", help="candidates with outputs filled in")


def _add_brief_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("brief", metavar="BRIEF", help=_BRIEF)
    add = command.add_argument_group("changes to the brief").add_argument
    add("--minimize", action="append", metavar="METRIC", help="two objectives give a Pareto front")
    add("--maximize", action="append", metavar="METRIC")
    add("--require", action="append", metavar="LIMIT", help='such as "cm>=-0.1"')
    add("--target", dest="targets", action=_Assign, metavar="METRIC=X", help="such as cl=0.8")
    add("--set", dest="conditions", action=_Assign, metavar="NAME=X", help="such as reynolds=5e5")
    add("--fix", dest="locked", action=_Assign, const=_number_or_word, metavar="PARAMETER=VALUE")
    add("--start", metavar="DESIGN", help="improve on this file or library design")
    add("--distance", type=float, metavar="D", help="how far from the start results may stray")
    add("--lock", action="append", metavar="PARAMETER", help="keep it at the start's value")
    add("--no-hold", dest="hold", action="store_false", help="free the start's size and duty")


def _run(verb: str, options: dict[str, Any]) -> None:
    import rdd_core
    from rdd_core.runtime import parallel

    if "brief" in options:
        options["brief"] = _brief(options, verb == "simulate")
    if "command" in options:
        options["simulator"] = rdd_core.Command(options.pop("command"))
    as_json = options.pop("json", False)
    if verb not in ("export", "analyze"):
        options["report"] = _show
    with parallel.cluster(options.pop("scheduler", None), options.pop("workers", None)):
        result = getattr(rdd_core, verb)(**options)
    print(_clear_line(), end="", file=sys.stderr)
    if verb == "analyze":
        print(json.dumps(result, allow_nan=False) if as_json else _as_text(result))
    elif verb == "export":
        print(f"Wrote {len(result)} files to {options['out']}.")
    elif verb == "fit":
        for column, quality in result[1].card["columns"].items():
            print(f"{column}: held-out R² {quality['r2']:.4f}, error {quality['mean_error']:.3g}")
        print(f"Saved in {result[0]}.")
    elif verb in ("train", "finetune"):
        print(f"Saved in {result}.")
    elif verb == "propose":
        print(*result.notes, f"Wrote {len(result.names)} candidates to {options['out']}.", sep="\n")
    else:
        notes = result.record.get("notes", ())
        print(*notes, result.verdict(), f"Saved in {options['out']}.", sep="\n")


def _brief(options: dict[str, Any], simulated: bool) -> Any:
    """The brief that the options describe. Those options are taken out."""
    import rdd_core
    from rdd_core.formats import tabular
    from rdd_core.problems import briefing

    brief = options["brief"]
    changes = {name: options.pop(name) for name in _AMENDMENTS if name in options}
    about_data = {name: options.pop(name) for name in _ABOUT_DATA if name in options}
    if "domain" in about_data or Path(brief).suffix.lower() in (*tabular.ANY_SUFFIX, ".zip"):
        brief = rdd_core.from_data(brief, unmeasured=simulated, **about_data, **changes)
    else:
        if simulated and "outputs" in about_data:
            options["outputs"] = about_data.pop("outputs")
        if about_data or (Path(brief).is_dir() and not briefing.is_name(brief)):
            raise InputError(
                f"{brief} is no table, as options about columns need. For airfoils or hulls of "
                "your own, add --domain airfoil or --domain hull."
            )
        brief = briefing.amended(brief, **changes) if changes else brief
    for results in options.pop("results", ()):
        brief = rdd_core.add_results(brief, results)
    about_start = {n: options.pop(n) for n in ("distance", "lock", "hold") if n in options}
    if "start" in options:
        return briefing.started(brief, options.pop("start"), **about_start)
    if about_start:
        raise InputError("--distance, --lock and --no-hold need --start.")
    return brief


def _as_text(designs: list[dict[str, Any]]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(shown, value))}]"
        return f"{value:.5g}" if isinstance(value, float) else str(value)

    return "\n\n".join(
        "\n".join(f"{name:<20} {shown(value)}" for name, value in design.items() if value != [])
        for design in designs
    )


def _clear_line() -> str:
    return f"\r{'':<70}\r" if sys.stderr.isatty() else ""


def _show(progress: Progress) -> None:
    if sys.stderr.isatty():
        print(f"\r{progress.done:4.0%} {progress.text:<64.64}", end="", file=sys.stderr, flush=True)

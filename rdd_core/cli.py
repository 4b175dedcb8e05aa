"""The `rdd` command. It parses and prints; `workflow` does the work, and is imported only then."""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from rdd_core.errors import InputError
from rdd_core.progress import Progress
from rdd_core.settings import ALGORITHMS

_BRIEF = "a preset, a TOML file, or a domain's name for its defaults"
_AMENDMENTS = ("minimize", "maximize", "require", "targets", "conditions", "locked")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help).")


class _Assign(argparse.Action):
    """Collects NAME=NUMBER options into a dict."""

    def __call__(self, parser: Any, namespace: Any, text: Any, option: str | None = None) -> None:
        name, _, value = text.rpartition("=")
        try:
            entry = {name.strip(): float(value)}
        except ValueError:
            entry = {}
        if not name or not entry:
            parser.error(f"{option} takes NAME=NUMBER, not {text!r}")
        setattr(namespace, self.dest, getattr(namespace, self.dest, {}) | entry)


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

    for command in (optimize, generate, fit, finetune):
        _add_brief_options(command)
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
    for command in (optimize, generate, finetune, train):
        command.add_argument("--device", help="auto (default), cpu or cuda")
    for command in (optimize, generate, finetune, train, fit):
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
    add("--format", help="airfoils: dat, csv; hulls: stl, offsets, shipd, dxf")
    add("--diverse", action="store_true", help="a shortlist of good designs that differ")
    add("--set", dest="options", action=_Assign, metavar="NAME=X", help="such as length=12")
    add = analyze.add_argument
    add("files", nargs="+", metavar="FILE", help="files, folders or zips")
    add("--json", action="store_true", help="print a JSON list")
    add("--domain", help="(told from each file)")
    add("--set", dest="conditions", action=_Assign, metavar="NAME=X", help="such as angle=4")
    add = train.add_argument
    add("domain", help="airfoil or hull")
    add("--denoiser", help="mlp (default), or for airfoils unet")
    add("--steps", type=int, help="(as for the shipped model)")
    add = fit.add_argument
    add("--trees", type=int)
    add("--depth", type=int)
    add("--learning-rate", type=float)
    add("--subsample", type=float)
    add("--split", help="hold out rows at random (default), or by family")
    finetune.add_argument("--rounds", type=int)
    return root


def _add_brief_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("brief", metavar="BRIEF", help=_BRIEF)
    add = command.add_argument_group("changes to the brief").add_argument
    add("--minimize", action="append", metavar="METRIC", help="two objectives give a Pareto front")
    add("--maximize", action="append", metavar="METRIC")
    add("--require", action="append", metavar="LIMIT", help='such as "cm>=-0.1"')
    add("--target", dest="targets", action=_Assign, metavar="METRIC=X", help="such as cl=0.8")
    add("--set", dest="conditions", action=_Assign, metavar="NAME=X", help="such as reynolds=5e5")
    add("--fix", dest="locked", action=_Assign, metavar="PARAMETER=X")
    add("--start", metavar="DESIGN", help="improve on this file or library design")
    add("--distance", type=float, metavar="D", help="how far from the start results may stray")
    add("--lock", action="append", metavar="PARAMETER", help="keep it at the start's value")
    add("--no-hold", dest="hold", action="store_false", help="free the start's size and duty")


def _run(verb: str, options: dict[str, Any]) -> None:
    from rdd_core import workflow

    if "brief" in options:
        options["brief"] = _brief(options)
    as_json = options.pop("json", False)
    if verb not in ("export", "analyze"):
        options["report"] = _show
    result = getattr(workflow, verb)(**options)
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
    else:
        print(f"{result.verdict()}\nSaved in {options['out']}.")


def _brief(options: dict[str, Any]) -> Any:
    """The brief that the options describe. Those options are taken out."""
    from rdd_core import briefing

    brief = options["brief"]
    if changes := {name: options.pop(name) for name in _AMENDMENTS if name in options}:
        brief = briefing.amended(brief, **changes)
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

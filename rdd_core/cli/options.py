"""The commands and their options. It imports nothing heavy, so that help is quick."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from rdd_core.errors import InputError
from rdd_core.settings import ALGORITHMS

_BRIEF = "a preset, a TOML file, a domain's name for its defaults, or your own table or designs"
_FORMATS = "airfoils: dat, csv, dxf, stl; hulls: stl, offsets, shipd, dxf; tables: csv, json"
_RUN = "a run's folder, or a kept run's id"
_KEPT = "the id or folder of a run or a model"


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
    repeat = verb("repeat", "make a run again from its seed")
    report = verb("report", "write one offline HTML page on a run")
    figures = verb("figures", "make the papers' figures afresh")
    _add_keeping_verbs(verb)

    for command in (optimize, generate, fit, finetune, simulate, propose):
        _add_brief_options(command)
        _add_data_options(command)
    for command in (optimize, generate, simulate, repeat):
        add = command.add_argument
        add("--workers", type=int, metavar="N", help="solver calls at once (one a core)")
        add("--scheduler", metavar="ADDRESS", help="run them on this Dask cluster instead")
    for command in (optimize, generate):
        add = command.add_argument
        add("-n", dest="count", type=int, metavar="N", help="designs to return (200)")
        add("--verify", type=int, metavar="K", help="designs to confirm by XFOIL (20)")
    for command in (optimize, generate, finetune):
        command.add_argument("--model", help="a model's id or folder (the pre-trained one)")
        command.add_argument("--reward", help="physics (default), xgboost, or an id or folder")
    for command in (optimize, finetune):
        command.add_argument(
            "--algorithm", choices=ALGORITHMS, help="paper: Algorithm 1 as printed"
        )
    for command in (optimize, generate, finetune, train, simulate, propose, figures):
        command.add_argument("--device", help="auto (default), cpu or cuda")
    for command in (optimize, generate, finetune, train, fit, simulate, propose, figures):
        command.add_argument("--seed", type=int, metavar="S", help="(0)")
    for command in (export, figures):
        command.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    for command in (optimize, generate, repeat, finetune, train, fit):
        command.add_argument("--out", metavar="DIR", help="a new or empty folder (among your data)")
    for command in (repeat, report):
        command.add_argument("run", metavar="RUN", help=_RUN)

    add = optimize.add_argument
    add("--effort", type=float, help="scales the length of the search (1)")
    add("--no-polish", dest="polish", action="store_false", help="diffusion alone")
    add = generate.add_argument
    add("-M", dest="candidates", type=int, metavar="M", help="candidates a step (10)")
    add("--alpha", dest="temperature", type=float, metavar="A", help="temperature (0: greedy)")
    add("--guidance-scale", type=float, metavar="W", help="towards the targets (1)")
    add = export.add_argument
    add("run", nargs="?", metavar="RUN", help=_RUN)
    add("--top", type=int, metavar="K", help="(10)")
    add("--format", help=_FORMATS)
    add("--diverse", action="store_true", help="a shortlist of good designs that differ")
    add("--starred", action="store_true", help="the starred designs; with no RUN, of all kept runs")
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
    report.add_argument("--out", required=True, metavar="FILE", help="a new HTML file")
    figures.add_argument("--quick", action="store_true", help="fewer designs and rounds")
    return root


def _add_keeping_verbs(verb: Callable[[str, str], argparse.ArgumentParser]) -> None:
    for name, text in (("runs", "list the kept runs"), ("models", "list models and reward models")):
        verb(name, text).add_argument("--json", action="store_true", help="print a JSON list")
    add = verb("rename", "name a run or a model; its id stays").add_argument
    add("item", metavar="ID", help=_KEPT)
    add("name", metavar="NAME", help='"" removes the name')
    add = verb("star", "add designs of a run to the shortlist").add_argument
    add("run", metavar="RUN", help=_RUN)
    add("ranks", nargs="+", type=int, metavar="RANK", help="1 is the best")
    add("--off", dest="on", action="store_false", help="take them off it")
    add = verb("delete", "delete kept runs or models, for good").add_argument
    add("items", nargs="+", metavar="ID", help=_KEPT)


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

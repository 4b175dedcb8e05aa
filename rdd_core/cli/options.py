"""The commands and their options. It imports nothing heavy, so that help is quick."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import Any, NoReturn

from rdd_core.errors import InputError
from rdd_core.workflow.option import Options
from rdd_core.workflow.options import VERBS

_BRIEF = "a preset, a TOML file, a domain's name for its defaults, or your own table or designs"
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


def _numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def _range(text: str) -> tuple[float, float]:
    low, high = map(float, text.split(":"))
    return low, high


def parser() -> argparse.ArgumentParser:
    """Options that are not given are left out, so that their defaults are those of the verbs."""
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

    commands = {}
    for name, options in VERBS.items():
        summary = str(options.__doc__).splitlines()[0].rstrip(".")
        commands[name] = verb(name, summary[0].lower() + summary[1:])
        _add_verb_options(commands[name], options)
    _add_subjects(commands)
    _add_keeping_verbs(verb)
    return root


def _add_verb_options(command: argparse.ArgumentParser, options: type[Options]) -> None:
    """A flag for each described field of the verb's options, and those that make up a brief."""
    defaults = {each.name: each.default for each in dataclasses.fields(options)}
    for name, option in options.described().items():
        flag, default = options.flag(name), defaults[name]
        if isinstance(default, bool):
            action = "store_false" if default else "store_true"
            command.add_argument(flag, dest=name, action=action, help=option.help)
        else:
            shown = f" ({default})" if isinstance(default, int | float | str) else ""
            command.add_argument(
                flag,
                dest=name,
                type=option.kind,
                choices=option.choices or None,
                required=option.required,
                metavar=option.metavar,
                help=option.help + shown,
            )
    if "brief" in defaults:
        _add_brief_options(command)
        _add_data_options(command)


def _add_subjects(commands: dict[str, argparse.ArgumentParser]) -> None:
    """What each command works on, and the options that are no field of its verb's."""
    for name in ("optimize", "generate", "simulate", "repeat", "polar", "family"):
        add = commands[name].add_argument
        add("--workers", type=int, metavar="N", help="solver calls at once (one a core)")
        add("--scheduler", metavar="ADDRESS", help="run them on this Dask cluster instead")
    for name in ("repeat", "report"):
        commands[name].add_argument("run", metavar="RUN", help=_RUN)
    add = commands["export"].add_argument
    add("run", nargs="?", metavar="RUN", help=_RUN)
    add("--set", dest="options", action=_Assign, metavar="NAME=X", help="such as length=12")
    add = commands["family"].add_argument
    about = "at each station from the root: span and chord [m], reynolds, thickness, sweep, twist"
    add("--along", action=_Assign, const=_numbers, required=True, metavar="NAME=X,X", help=about)
    add = commands["polar"].add_argument
    add("designs", metavar="FILE|NAME|RUN", help="a file or folder, a library design, or a run")
    about = "such as reynolds=2e5,4e5 for two polars, ncrit=7, flap=5 or angle_max=12"
    add("--set", dest="conditions", action=_Assign, const=_numbers, metavar="NAME=X", help=about)
    add = commands["analyze"].add_argument
    add("files", nargs="+", metavar="FILE", help="files, folders or zips")
    add("--json", action="store_true", help="print a JSON list")
    about = "such as angle=4 for an airfoil, or draft=6.2 and knots=18 for a hull"
    add(
        "--set",
        dest="conditions",
        action=_Assign,
        const=_number_or_word,
        metavar="NAME=X",
        help=about,
    )
    commands["train"].add_argument("domain", help="a built-in domain, or the id of your own data")
    add = commands["simulate"].add_mutually_exclusive_group(required=True).add_argument
    add("--simulator", metavar="NAME", help="FILE.py:FUNCTION, MODULE:FUNCTION or xfoil")
    add("--command", metavar="LINE", help="a program that reads and prints JSON")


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
        ("--keep", "keep", "a column whose odd values, such as 9999, are true"),
    ):
        add(flag, dest=name, action="append", metavar="COL", help=about)
    about = "where a column may go (where it has been)"
    add("--range", dest="ranges", action=_Assign, const=_range, metavar="COL=LOW:HIGH", help=about)
    add("--no-ties", dest="ties", action="store_false", help="free the columns of their ties")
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
    add("--fix", dest="locked", action=_Assign, const=str.strip, metavar="PARAMETER=VALUE")
    add("--start", metavar="DESIGN", help="improve on this file or library design")
    add("--distance", type=float, metavar="D", help="how far from the start results may stray")
    add("--lock", action="append", metavar="PARAMETER", help="keep it at the start's value")
    add("--no-hold", dest="hold", action="store_false", help="free the start's size and duty")

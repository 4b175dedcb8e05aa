"""What the commands say."""

import contextlib
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import rdd_core
from rdd_core.errors import Notice
from rdd_core.formats.numbers import format_number
from rdd_core.runtime.progress import Progress


def outcome(verb: str, options: dict[str, Any], result: Any) -> Iterator[str]:
    """The lines on what the verb returned."""
    match verb:
        case "analyze":
            yield "\n\n".join(map(_listed, result))
        case "export" | "figures":
            yield f"Wrote {len(result)} files to {options['out']}."
        case "polar":
            yield from (f"{p.name}, {p.label}: {len(p.table)} rows by {p.solver}." for p in result)
            yield f"Saved in {options['out']}."
        case "family":
            yield from result.verdicts()
            yield f"Saved in {options['out']}."
        case "report":
            yield f"Wrote {options['out']}."
        case "fit":
            for column, fit in result[1].card["columns"].items():
                yield f"{column}: held-out R² {fit['r2']:.4f}, error {fit['mean_error']:.3g}"
            yield f"Saved in {result[0]}."
        case "train" | "finetune":
            yield f"Saved in {result}."
        case "propose":
            yield from result.notes
            yield f"Wrote {len(result.names)} candidates to {options['out']}."
        case "runs" | "models":
            yield from _table(result) if result else [f"No {verb} are kept."]
        case "rename":
            yield f"Renamed {options['item']}."
        case "star":
            yield f"Starred ranks: {_shown(result)}."
        case "delete":
            yield from (f"Deleted {folder}." for folder in result)
        case _:
            yield from result.record.notes
            yield result.verdict()
            if verb == "repeat":
                yield _likeness(result, rdd_core.load(options["run"]))
            yield f"Saved in {options['out']}."


def write(lines: Iterable[str]) -> None:
    """Print them. On Windows a pipe's code page has no ≤ or α, which is no reason to fail."""
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding))


def show(progress: Progress) -> None:
    if sys.stderr.isatty():
        print(f"\r{progress.done:4.0%} {progress.text:<64.64}", end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def notices() -> Iterator[None]:
    """Within the block, each different `Notice` is printed once, as one line."""
    with warnings.catch_warnings():
        show_other = warnings.showwarning

        def show_warning(message: Any, category: type[Warning], *place: Any) -> None:
            if category is Notice:
                print(f"{clear_line()}rdd: {message}", file=sys.stderr)
            else:
                show_other(message, category, *place)

        warnings.simplefilter("default", Notice)
        vars(warnings)["showwarning"] = show_warning
        yield


def clear_line() -> str:
    return f"\r{'':<70}\r" if sys.stderr.isatty() else ""


def _likeness(run: Any, original: Any) -> str:
    if run.files()["designs.csv"] == original.files()["designs.csv"]:
        return "The table is the same as the original's."
    return (
        "The table differs from the original's: the version of RDD, the model, the processor, "
        "the number of threads or the installed solvers are not the same."
    )


def _listed(design: dict[str, Any]) -> str:
    """A line for each figure, and for each of a list's sentences."""
    width, lines = max(20, *map(len, design)), []
    for name, value in design.items():
        is_prose = isinstance(value, list) and all(isinstance(each, str) for each in value)
        if isinstance(value, dict):
            value = " ".join(f"{key}={_shown(each)}" for key, each in value.items())
        for index, text in enumerate(value if is_prose else [_shown(value)]):
            lines.append(f"{'' if index else name:<{width}} {text}")
    return "\n".join(lines)


def _table(items: list[dict[str, Any]]) -> Iterator[str]:
    """Aligned columns, without the empty ones and the folders."""
    names = [n for n in items[0] if n != "folder" and any(_cell(item[n]) for item in items)]
    rows = [names, *([_cell(item[name]) for name in names] for item in items)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(value: Any) -> str:
    text = "" if value is None or value == [] else _shown(value)
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return format_number(value) if isinstance(value, float) else str(value)

"""Formulas of named columns, such as `water/(cement+slag)`. They are parsed, and never run as code.

A formula has names, numbers, + − * /, brackets, and ^ before a number.
"""

import math
import operator
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from rdd_core.errors import InputError, unknown

MAX_TOKENS = 600  # enough to weigh and sum a hundred columns
_MAX_DEPTH = 20  # of brackets
_OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}
_SYMBOLS = {"−": "-", "×": "*", "·": "*", "÷": "/", "**": "^"}
_SYMBOL = re.compile(r"\*\*|[-+*/^()−×·÷]")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w)")

type Range = tuple[float, float]


@dataclass(frozen=True)
class _Name:
    name: str


type _Token = _Name | float | str


@dataclass(frozen=True)
class Formula:
    """Attributes:
    text: the one spelling of all the ways to space it and to write its names and numbers.
    steps: its operands and operators, in postfix order.
    """

    text: str
    steps: tuple[_Token, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.name for step in self.steps if isinstance(step, _Name)))

    def renamed(self, names: Mapping[str, str]) -> "Formula":
        """The formula with these new names for some of its columns."""
        tokens = _tokens(self.text, self.names)
        words = [names.get(t.name, t.name) if isinstance(t, _Name) else _spelled(t) for t in tokens]
        return parse_formula(" ".join(words), [names.get(name, name) for name in self.names])

    def value(self, columns: Mapping[str, Any]) -> Any:
        """Its value for columns that are arrays or tensors."""
        stack: list[Any] = []
        for step in self.steps:
            if isinstance(step, str):
                right = stack.pop()
                stack.append(_OPERATIONS[step](stack.pop(), right))
            else:
                stack.append(columns[step.name] if isinstance(step, _Name) else step)
        return stack[0]

    def reach(self, ranges: Mapping[str, Range]) -> Range:
        """A range that holds every value which it can take with its columns in theirs."""
        stack: list[Range] = []
        for step in self.steps:
            if isinstance(step, str):
                right = stack.pop()
                stack.append(_combined(step, stack.pop(), right))
            else:
                stack.append(ranges[step.name] if isinstance(step, _Name) else (step, step))
        return stack[0]


def has_operator(text: str) -> bool:
    return bool(_SYMBOL.search(text))


def parse_formula(text: str, names: Collection[str]) -> Formula:
    """The formula over these names, which it may have in any letter case. Raises InputError."""
    tokens = _tokens(text, names)
    parser = _Parser(text, tokens)
    parser.read_sum(depth=0)
    if parser.ahead:
        raise _unreadable(text, f"{_spelled(parser.ahead[-1])!r} is out of place")
    words, previous = [], None
    for token in tokens:
        is_between = token in ("+", "-") and (
            previous == ")" or isinstance(previous, _Name | float)
        )
        words.append(f" {token} " if is_between else _spelled(token))
        previous = token
    formula = Formula("".join(words), tuple(parser.steps))
    if not formula.names:
        raise _unreadable(text, "it names no column")
    return formula


class _Parser:
    """Recursive descent, which writes the steps in postfix order."""

    def __init__(self, text: str, tokens: list[_Token]) -> None:
        self.text, self.ahead = text, tokens[::-1]
        self.steps: list[_Token] = []

    def read_sum(self, depth: int) -> None:
        self._read_product(depth)
        while symbol := self._take("+", "-"):
            self._read_product(depth)
            self._apply(symbol)

    def _read_product(self, depth: int) -> None:
        self._read_factor(depth)
        while symbol := self._take("*", "/"):
            self._read_factor(depth)
            self._apply(symbol)

    def _read_factor(self, depth: int) -> None:
        sign = self._take("+", "-")
        if self._take("("):
            if depth == _MAX_DEPTH:
                raise _unreadable(self.text, f"it has over {_MAX_DEPTH} levels of brackets")
            self.read_sum(depth + 1)
            if not self._take(")"):
                raise _unreadable(self.text, "a bracket is not closed")
        elif self.ahead and not isinstance(self.ahead[-1], str):
            self.steps.append(self.ahead.pop())
        else:
            raise _unreadable(self.text, "a column or a number is missing")
        if self._take("^"):
            direction = -1 if self._take("+", "-") == "-" else 1
            if not (self.ahead and isinstance(power := self.ahead.pop(), float)):
                raise _unreadable(self.text, "^ needs a number after it")
            self.steps.append(direction * power)
            self._apply("^")
        if sign == "-":
            self.steps.append(-1.0)
            self._apply("*")

    def _take(self, *symbols: str) -> str:
        return str(self.ahead.pop()) if self.ahead and self.ahead[-1] in symbols else ""

    def _apply(self, symbol: str) -> None:
        """Add an operator. Two plain numbers are combined at once, so that a fault shows here."""
        left, right = self.steps[-2:]
        if symbol == "/" and right == 0:
            raise _unreadable(self.text, "it divides by 0")
        if not (isinstance(left, float) and isinstance(right, float)):
            self.steps.append(symbol)
            return
        value, _ = _combined(symbol, (left, left), (right, right))
        if not math.isfinite(value):
            raise _unreadable(self.text, f"{left:g}{symbol}{right:g} is no number")
        self.steps[-2:] = [value]


def _tokens(text: str, names: Collection[str]) -> list[_Token]:
    """The longest name that fits comes first, so that a name may hold spaces and brackets."""
    patterns = {
        name: r"[\s_]*".join(map(re.escape, re.split(r"[\s_]+", name))) + r"(?!\w)"
        for name in sorted(names, key=len, reverse=True)
        if not _NUMBER.fullmatch(name)
    }
    tokens: list[_Token] = []
    rest = text.strip()
    while rest:
        fits = {n: m.end() for n, p in patterns.items() if (m := re.match(p, rest, re.IGNORECASE))}
        if fits:
            name = max(fits, key=lambda name: (fits[name], rest.startswith(name)))
            tokens.append(_Name(name))
            end = fits[name]
        elif found := _NUMBER.match(rest):
            tokens.append(float(found[0]))
            end = found.end()
        elif found := _SYMBOL.match(rest):
            tokens.append(_SYMBOLS.get(found[0], found[0]))
            end = found.end()
        else:
            raise unknown("column", _SYMBOL.split(rest)[0].strip(), names)
        if len(tokens) > MAX_TOKENS:
            raise _unreadable(text, f"it has over {MAX_TOKENS} parts")
        rest = rest[end:].lstrip()
    return tokens


def _combined(symbol: str, left: Range, right: Range) -> Range:
    """Interval arithmetic. Where a value may have no bound, the range is the whole line."""
    everything = -math.inf, math.inf
    if symbol == "/" and right[0] <= 0 <= right[1]:
        return everything
    try:
        ends = [_OPERATIONS[symbol](a, b) for a in left for b in right]
        if symbol == "^" and left[0] < 0 < left[1]:
            ends.append(0.0 ** right[0])
        return everything if any(map(math.isnan, ends)) else (min(ends), max(ends))
    except (ArithmeticError, TypeError):  # the root of a negative number is complex
        return everything


def _spelled(token: _Token) -> str:
    if isinstance(token, _Name):
        return token.name
    return token if isinstance(token, str) else repr(token).removesuffix(".0")


def _unreadable(text: str, cause: str) -> InputError:
    return InputError(f"Cannot read the formula {text[:80]!r}: {cause}.")

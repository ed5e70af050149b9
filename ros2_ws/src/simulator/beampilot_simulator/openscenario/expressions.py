"""OpenSCENARIO's `${...}` expressions, parsed by precedence climbing and never given to Python."""

import functools
import math
import operator
import re
from collections.abc import Callable, Mapping

from beampilot_core.errors import InputError, unknown
from beampilot_simulator.xml_files import LARGEST, as_number, shown

Value = bool | int | float | str
Values = Mapping[str, Value]
Term = Callable[[Values], float]

MAX_LENGTH = 4000  # characters
MAX_TOKENS = 500  # also bounds how deep the evaluation recurses
MAX_NESTING = 50
TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\$?[^\W\d]\w*|\S")
CONSTANTS = {"pi": math.pi, "true": True, "false": False}
# With how tightly each binds.
BINARY: dict[str, tuple[int, Callable[[float, float], float]]] = {
    "or": (1, lambda a, b: bool(a or b)),
    "and": (2, lambda a, b: bool(a and b)),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "*": (5, operator.mul),
    "/": (5, operator.truediv),
    "%": (5, math.fmod),
}
UNARY: dict[str, tuple[int, Callable[[float], float]]] = {
    "not": (3, operator.not_),
    "-": (6, operator.neg),
    "+": (6, operator.pos),
}
# With how many arguments each takes.
FUNCTIONS: dict[str, tuple[int, Callable[..., float]]] = {
    **{name: (1, getattr(math, name)) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    "round": (1, lambda x: math.copysign(math.floor(abs(x) + 0.5), x)),
    "floor": (1, lambda x: float(math.floor(x))),
    "ceil": (1, lambda x: float(math.ceil(x))),
    "sign": (1, lambda x: float((x > 0) - (x < 0))),
    "sqrt": (1, math.sqrt),
    "abs": (1, abs),
    "pow": (2, math.pow),
    "min": (2, min),
    "max": (2, max),
}


def resolve(text: str, values: Values) -> Value:
    """Return what an attribute stands for: an expression's result, a parameter, or itself."""
    if not text.startswith("$"):
        return text
    if not text.startswith("${"):
        return _parameter(text[1:], values)
    try:
        result = _compiled(text)(values)
    except (ArithmeticError, ValueError) as error:
        raise InputError(f"{shown(text)} has no value: {error}") from error
    if as_number(result) is None:
        raise InputError(f"{shown(text)} is not a number within {LARGEST:g}")
    return result


def _parameter(name: str, values: Values) -> Value:
    try:
        return values[name]
    except KeyError:
        raise unknown("parameter", name, values, "$") from None


def _operand(name: str, values: Values) -> float:
    value = _parameter(name, values)
    number = value if isinstance(value, bool) else as_number(value)
    if number is None:
        raise InputError(f"${name} is {shown(value)}, where an expression needs a number")
    return number


@functools.lru_cache(maxsize=4096)
def _compiled(text: str) -> Term:
    if len(text) > MAX_LENGTH or len(tokens := TOKEN.findall(text[2:])) > MAX_TOKENS:
        raise InputError(
            f"an expression is over the limit of {MAX_LENGTH} characters or {MAX_TOKENS} symbols"
        )
    parser = _Parser(text, tokens[::-1])
    term = parser.expression(0, 0)
    parser.expect("}")
    parser.expect("")
    return term


class _Parser:
    def __init__(self, text: str, reversed_tokens: list[str]) -> None:
        self._text, self._tokens = text, reversed_tokens

    def expression(self, binding: int, depth: int) -> Term:
        if depth > MAX_NESTING:
            raise InputError(f"an expression is nested deeper than the limit of {MAX_NESTING}")
        term = self._primary(depth + 1)
        while self._tokens and BINARY.get(self._tokens[-1], (0,))[0] > binding:
            tightness, function = BINARY[self._next()]
            term = _applied(function, term, self.expression(tightness, depth + 1))
        return term

    def expect(self, wanted: str) -> None:
        if (token := self._next()) != wanted:
            raise self._unexpected(token)

    def _primary(self, depth: int) -> Term:
        token = self._next()
        if token in UNARY:
            tightness, function = UNARY[token]
            return _applied(function, self.expression(tightness, depth))
        if token in FUNCTIONS:
            count, called = FUNCTIONS[token]
            return _applied(called, *self._arguments("(", count, depth))
        if token == "(":
            term = self.expression(0, depth)
            self.expect(")")
            return term
        if token.startswith("$") and token[1:]:
            return functools.partial(_operand, token[1:])
        if token.isidentifier() and token not in CONSTANTS:
            raise unknown("function", token, [*FUNCTIONS, *CONSTANTS])
        number = CONSTANTS[token] if token in CONSTANTS else as_number(token)
        if number is None:
            raise self._unexpected(token)
        return lambda _: number

    def _arguments(self, opening: str, count: int, depth: int) -> list[Term]:
        terms = []
        for before in opening + "," * (count - 1):
            self.expect(before)
            terms.append(self.expression(0, depth))
        self.expect(")")
        return terms

    def _next(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _unexpected(self, token: str) -> InputError:
        found = f"has an unexpected {shown(token)}" if token else "ends too soon"
        return InputError(f"the expression {shown(self._text)} {found}")


def _applied(function: Callable[..., float], first: Term, second: Term | None = None) -> Term:
    if second is None:
        return lambda values: function(first(values))
    return lambda values: function(first(values), second(values))

"""Tell whether a message is free of NaN and infinity."""

import math
from collections.abc import Callable
from typing import Any

from beampilot_core import msgs

_summers: dict[type, Callable[[Any], float]] = {}


def is_finite(message: msgs.Message) -> bool:
    # A sum is finite only if all its terms are, and is far quicker than testing each. It is
    # compiled once for each type, because every message of every drive passes here.
    kind = type(message)
    if kind not in _summers:
        _summers[kind] = eval(f"lambda m: {_terms(kind, 'm')}")
    return math.isfinite(_summers[kind](message))


def _terms(kind: type[msgs.Message], path: str) -> str:
    terms = []
    for line in kind.__msgdef__:
        declared, name = line.split(" ", 1)
        item, is_array, _ = declared.partition("[")
        field = f"{path}.{name}"
        if item.startswith("float") and "=" not in name:
            terms.append(f"float({field}.dot({field}))" if is_array else field)
        elif "/" in item:
            inner = getattr(msgs, item.partition("/")[2])
            each = _terms(inner, name if is_array else field)
            if each != "0":
                terms.append(f"sum([{each} for {name} in {field}])" if is_array else each)
    return " + ".join(terms) or "0"

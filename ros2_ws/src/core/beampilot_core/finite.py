"""Tell whether a message is free of NaN and infinity."""

import functools
import math
from collections.abc import Callable
from typing import Any

from beampilot_core import msgs


def is_finite(message: msgs.Message) -> bool:
    # A sum is finite only if all its terms are, and is far quicker than testing each.
    return math.isfinite(_summer(type(message))(message))


@functools.cache
def _summer(kind: type[msgs.Message]) -> Callable[[Any], float]:
    """Compile the sum of a message type's floats. Every message of every drive passes here."""
    summer: Callable[[Any], float] = eval(f"lambda m: {_terms(kind, 'm')}")
    return summer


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

"""Cut a failing scenario down to the smallest that still shows its failure."""

from collections.abc import Callable, Iterator
from typing import Any

from beampilot.search.families import Keys
from beampilot_core.errors import InputError

KEPT = ("duration", "speed", "set_speed")  # without these it would be another drive altogether


def shrink(keys: Keys, still_fails: Callable[[Keys], bool]) -> Keys:
    """Leave out each key and each item in turn, from the outside in, if the failure stays."""
    tried = 0
    while True:
        for number, smaller in enumerate(_without_one(keys)):
            if number < tried:
                continue
            try:
                if still_fails(smaller):
                    keys = smaller
                    break
            except InputError:  # it cannot do without that key
                pass
            tried += 1
        else:
            return keys


def outline(value: Any) -> Any:
    """Return a scenario without its numbers. Failures with one outline count as one."""
    if isinstance(value, dict):
        return tuple(sorted((key, outline(each)) for key, each in value.items() if key != "seed"))
    if isinstance(value, list):
        return tuple(map(outline, value))
    return value if isinstance(value, str) else None


def _without_one(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, each in value.items():
            if key not in (*KEPT, "ego", "actors"):
                yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: smaller} for smaller in _without_one(each))
    elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
        for index, each in enumerate(value):
            before, after = value[:index], value[index + 1 :]
            yield before + after
            yield from ([*before, smaller, *after] for smaller in _without_one(each))

"""The one kind of error that users see without a traceback."""

import difflib
from collections.abc import Iterable

MAX_SHOWN = 80  # characters of what the user wrote, in a message


class InputError(Exception):
    """Something the user gave is wrong. The message is one line that names the cause."""


def nearest(name: str, valid: Iterable[str], likeness: float = 0.6) -> str | None:
    """Return the valid name that is most like `name` in any letter case, if one is alike."""
    names = {each.casefold(): each for each in valid}
    found = difflib.get_close_matches(name[:MAX_SHOWN].casefold(), names, 1, likeness)
    return names[found[0]] if found else None


def unknown(kind: str, name: object, valid: Iterable[str], prefix: str = "") -> InputError:
    """Return the error for a name that is not among `valid`, suggesting the nearest that is.

    A `prefix` is shown before the names, but not compared: it would make them all look alike.
    """
    names, given = sorted(set(valid)), str(name)[:MAX_SHOWN]
    hint = f"choose from: {', '.join(names)}" if names else "there are none"
    if meant := nearest(given, names):
        hint = f"did you mean '{prefix}{meant}'?"
    return InputError(f"unknown {kind} {prefix + given!r}; {hint}")

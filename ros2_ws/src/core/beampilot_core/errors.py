"""The one kind of error that users see without a traceback."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Something the user gave is wrong. The message is one line that names the cause."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Return the error for a name that is not among `valid`, suggesting the nearest that is."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(names)}"
    return InputError(f"unknown {kind} {name!r}; {hint if names else 'there are none'}")

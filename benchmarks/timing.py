"""Time a node's handler while a drive runs."""

import functools
import time
from collections.abc import Callable


def time_calls(
    node: type,
    handler: str,
    note: Callable[[float], None],
    clock: Callable[[], float] | None = None,
) -> None:
    """From now on, pass `note` the seconds that each call takes: of CPU, or else by `clock`."""
    method, now = getattr(node, handler), clock or time.thread_time

    @functools.wraps(method)  # which also carries over what triggers it
    def timed(*arguments: object, **keywords: object) -> None:
        start = now()
        method(*arguments, **keywords)
        note(now() - start)

    setattr(node, handler, timed)

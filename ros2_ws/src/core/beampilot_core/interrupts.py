"""Keep Ctrl-C and SIGTERM from breaking into work that must not be left half done."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

ENDING = (signal.SIGINT, signal.SIGTERM)
PATIENCE = 5.0  # s after which work that holds a signal counts as hung
_waiting: list[tuple[float, Callable[[], object]]] = []  # each with when it came


@contextmanager
def calling(action: Callable[[], object]) -> Iterator[None]:
    """Have each signal call `action`, and do nothing else."""
    with ExitStack() as undo:
        for number in ENDING * _on_main_thread():
            undo.callback(signal.signal, number, signal.signal(number, lambda *_: action()))
        yield


@contextmanager
def held() -> Iterator[None]:
    """Keep the signals from their Python handlers until `release`, or the end of the block.

    One that comes long after another that still waits gets through at once.
    """
    with ExitStack() as undo:
        undo.callback(release)
        for number in ENDING * _on_main_thread():
            handler = signal.getsignal(number)
            if callable(handler) and not isinstance(handler, _Holder):
                undo.callback(signal.signal, number, signal.signal(number, _Holder(handler)))
        yield


def release() -> None:
    """Hand over the first signal that is being held. For Ctrl-C, this raises."""
    if _waiting and _on_main_thread():
        (_, first), _waiting[:] = _waiting[0], []
        first()


class _Holder:
    def __init__(self, handler: Callable[..., object]) -> None:
        self._handler = handler

    def __call__(self, *arguments: object) -> None:
        _waiting.append((now := time.monotonic(), partial(self._handler, *arguments)))
        if now - _waiting[0][0] > PATIENCE:
            release()


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()

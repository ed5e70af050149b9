"""A node's process tells the launch that started it that it still runs, and learns the same.

It is a local socket, so that it works when DDS does not. Only Linux has its kind.
"""

import contextlib
import operator
import os
import select
import socket
import threading
from collections.abc import Callable, Sequence

ADDRESS_VARIABLE = "BEAMPILOT_LIFELINE"
PERIOD = 0.3  # s


def address(name: str) -> str:
    """Return an abstract address, which is no file, and so is freed however its owner ends."""
    return f"\0{name}"


def hold(progress: Callable[[], Sequence[int]], on_cut: Callable[[], None]) -> None:
    """Report whenever every count in `progress` has moved, and call `on_cut` if the launch ends.

    It has a thread to itself, so that a node which is only behind with its work is not killed.
    """

    def report() -> None:
        line = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        with contextlib.suppress(ConnectionError), line:
            line.connect(address(name))
            reported = progress()
            while True:
                select.select([], [], [], PERIOD)  # `time.sleep` fails under libfaketime
                if all(map(operator.ne, counts := progress(), reported)):
                    line.send(str(os.getpid()).encode())
                    reported = counts
        on_cut()

    if name := os.environ.pop(ADDRESS_VARIABLE, ""):
        threading.Thread(target=report, name="lifeline", daemon=True).start()

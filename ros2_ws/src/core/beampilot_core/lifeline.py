"""A node's process tells the launch that started it that it still runs, and learns the same.

It is a local socket, so that it works when DDS does not. Only Linux has its kind.
"""

import os
import socket
from collections.abc import Collection

ADDRESS_VARIABLE = "BEAMPILOT_LIFELINE"
PERIOD = 0.3  # s


def address(name: str) -> str:
    """Return an abstract address, which is no file, and so is freed however its owner ends."""
    return f"\0{name}"


class Lifeline:
    """Sends the process's number each time that all the `watched` parts have been fed."""

    def __init__(self, watched: Collection[object]) -> None:
        self.cut = False  # the launch has ended
        self._watched, self._hungry = watched, set(watched)
        self._socket: socket.socket | None = None
        if name := os.environ.pop(ADDRESS_VARIABLE, ""):
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
            self.cut = bool(self._socket.connect_ex(address(name)))

    def feed(self, part: object) -> None:
        self._hungry.discard(part)
        if self._socket and not self._hungry:
            self._hungry = set(self._watched)
            try:
                self._socket.send(str(os.getpid()).encode())
            except BlockingIOError:
                pass  # the launch is busy, and does not count that time
            except OSError:
                self.cut = True

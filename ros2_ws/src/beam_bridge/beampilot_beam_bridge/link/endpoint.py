"""The bridge's socket. Holding its port is what makes a bridge the only one."""

import contextlib
import errno
import socket
from collections import Counter
from collections.abc import Iterator

from beampilot_beam_bridge.link.protocol import (
    HOST,
    MAX_PACKET,
    Address,
    BadPacketError,
    WrongVersionError,
    encode,
)
from beampilot_beam_bridge.link.reports import Report, parse
from beampilot_core.errors import InputError

MAX_READS = 200  # packets a tick; a flood must not stall the control thread
BUFFER = 1 << 20  # bytes; Windows' own 64 kB would not hold one answer of road chunks


class Endpoint:
    def __init__(self, port: int) -> None:
        self.dropped: Counter[str] = Counter()
        self.mismatch = ""  # what the last packet of another version was refused with
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER)
        try:
            self.socket.bind((HOST, port))
        except OSError as error:
            self.close()
            if error.errno == errno.EADDRINUSE:
                text = f"UDP port {port} is taken: another beampilot is talking to the game"
                raise InputError(f"{text}, so stop that one first") from error
            raise InputError(f"cannot open UDP port {port}: {error.strerror}") from error
        self.port: int = self.socket.getsockname()[1]

    def receive(self) -> Iterator[tuple[Report, Address]]:
        """Yield the good packets that are waiting, and count the rest."""
        for _ in range(MAX_READS):
            try:
                data, address = self.socket.recvfrom(MAX_PACKET)
                yield parse(data), address
            except BlockingIOError:
                return
            except ConnectionError:  # Windows' way to say that an earlier packet found nobody
                continue
            except BadPacketError as error:
                self.dropped[error.kind] += 1
                if isinstance(error, WrongVersionError):
                    self.mismatch = str(error)

    def send(self, address: Address | None, kind: str, **fields: object) -> None:
        if address:
            with contextlib.suppress(BlockingIOError, ConnectionError):  # a lost packet, no more
                self.socket.sendto(encode(kind, **fields), address)

    def close(self) -> None:
        self.socket.close()

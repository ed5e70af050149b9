"""LuaSocket's UDP on real loopback sockets, losing a seeded share of the packets each way."""

import random
import socket

from beampilot_beam_bridge.link.protocol import HOST

MAX_READ = 8192  # bytes; LuaSocket cuts a longer packet short
BYTES = "latin-1"  # how Lua's strings reach Python: a character a byte


class Network:
    def __init__(self, loss: float = 0.0, seed: int = 0) -> None:
        self.loss = loss
        self.heard = False  # whether any packet has reached the mod
        self._chance = random.Random(f"network {seed}").random
        self._marker = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._marker.bind((HOST, 0))
        self._marker.connect(self._marker.getsockname())

    def loses(self) -> bool:
        return self.loss > 0 and self._chance() < self.loss

    def settle(self) -> None:
        """Wait until what has been sent has arrived, which a busy kernel may put off."""
        self._marker.send(b".")
        self._marker.recv(1)

    def close(self) -> None:
        self._marker.close()


class Udp:
    """Its methods return what LuaSocket's do: a result, or nil and a reason."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)

    @property
    def is_open(self) -> bool:
        return self.socket.fileno() >= 0

    def bind(self, host: str, port: int) -> int | tuple[None, str]:
        assert host == HOST, "the mod must stay on loopback"
        try:
            self.socket.bind((host, port))
        except OSError as error:
            return None, str(error.strerror).lower()
        return 1

    def send(self, data: str, host: str, port: int) -> int:
        assert host == HOST, "the mod must stay on loopback"
        if not self._network.loses():
            self.socket.sendto(data.encode(BYTES), (host, port))
        return len(data)

    def receive(self) -> tuple[str, str, int] | tuple[None, str]:
        while True:
            try:
                data, (host, port) = self.socket.recvfrom(MAX_READ)
            except BlockingIOError:
                return None, "timeout"
            except ConnectionError:
                return None, "closed"
            if not self._network.loses():
                self._network.heard = True
                return data.decode(BYTES), host, port

    def close(self) -> None:
        self.socket.close()

"""Run the console's web application on a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from ipaddress import IPv4Address, IPv6Address
from urllib.parse import quote

from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream

from beampilot_hud.console.access import Access, kept_token
from beampilot_hud.console.controls import Controls
from beampilot_hud.console.web import MAX_BODY, Site, application

PORTS = 10  # tried in turn, before taking any that is free
MAX_CONNECTIONS = 64  # besides the streams
MAX_HEADERS = 16_384  # bytes
IDLE_TIME = 10.0  # s for which a connection may say nothing
STOP_TIME = 1.0  # s
Address = IPv4Address | IPv6Address


@contextmanager
def serving(address: Address, port: int, controls: Controls) -> Iterator[tuple[int, str]]:
    """Serve for as long as the block lasts. Yield the port, and the address to open."""
    token = "" if address.is_loopback else kept_token()
    site = Site(Access(token), controls)
    ending: Future[None] = Future()
    with _listen(address, port) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(
            target=asyncio.run, args=(_serve(listener, site, ending),), name="web", daemon=True
        )
        thread.start()
        host = f"[{address}]" if address.version == 6 else str(address)
        host = socket.gethostname() if address.is_unspecified else host
        try:
            yield port, f"http://{host}:{port}/" + (token and f"?token={quote(token, safe='')}")
        finally:
            ending.set_result(None)
            thread.join(STOP_TIME)


def _listen(address: Address, first: int) -> socket.socket:
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    for port in range(first, min(first + PORTS, 2**16)):
        with suppress(OSError):
            return socket.create_server((str(address), port), family=family)
    return socket.create_server((str(address), 0), family=family)


class _Server(HTTPServer):
    """Strangers need no token to connect, and must not use up the files that a drive may open."""

    _open = 0

    def handle_stream(self, stream: IOStream, address: tuple[object, ...]) -> None:
        if self._open >= MAX_CONNECTIONS:
            stream.close()
        else:
            self._open += 1
            super().handle_stream(stream, address)

    def on_close(self, server_conn: object) -> None:
        self._open -= 1
        super().on_close(server_conn)


async def _serve(listener: socket.socket, site: Site, ending: Future[None]) -> None:
    server = _Server(
        application(site),
        max_body_size=MAX_BODY,
        max_header_size=MAX_HEADERS,
        idle_connection_timeout=IDLE_TIME,
        body_timeout=IDLE_TIME,
    )
    listener.setblocking(False)
    server.add_socket(listener)
    await asyncio.wrap_future(ending)
    server.stop()
    await site.close()
    await server.close_all_connections()

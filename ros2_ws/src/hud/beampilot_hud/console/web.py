"""The console's routes. docs/console.md lists them."""

import asyncio
import json
import math
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from tornado.web import Application, HTTPError, RequestHandler, StaticFileHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from beampilot_core import msgs, topics
from beampilot_core.client import UnansweredError
from beampilot_core.errors import InputError
from beampilot_hud.console import views
from beampilot_hud.console.access import Access
from beampilot_hud.console.controls import Controls
from beampilot_hud.console.snapshot import PERIOD, Snapshot
from beampilot_hud.jpeg import compressed

PAGE = Path(__file__).with_name("page")
MAX_BODY = 4096  # bytes, of a request or a message
MAX_STREAMS = 16  # a page opens two
PING = 20.0  # s, and as long again before a browser that is gone loses its streams
HEALTH_PERIOD = 0.25  # s
COOKIE, COOKIE_DAYS = "beampilot_token", 365
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Not by `mimetypes`: Windows's registry often calls scripts plain text, and modules then fail.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Site:
    access: Access
    controls: Controls
    streams: list["Stream"] = field(default_factory=list)  # the oldest first

    async def close(self) -> None:
        for stream in self.streams[:]:
            stream.close()
        await asyncio.sleep(2 * PERIOD * bool(self.streams))  # for the answers under way


def application(site: Site) -> Application:
    return Application(
        [
            (r"/api/stream/state", StateStream),
            (r"/api/stream/hud", HudStream),
            (r"/api/(roads|route)", Map),
            (r"/api/call/([\w/]+)", Call),
            (r"/api/settings/(\w+)", Settings),
            (r"/api/settings/(\w+)/(\w+)", Change),
            (r"/api/save", Save),
            (r"/(|\w+\.\w+)", Page, {"path": str(PAGE), "default_filename": "index.html"}),
        ],
        site=site,
        default_handler_class=Missing,
        log_function=lambda handler: None,  # a line for each request would show the token
        websocket_max_message_size=MAX_BODY,
        websocket_ping_interval=PING,
    )


class RefusalError(HTTPError):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(status)
        self.text = text


class Guarded(RequestHandler):
    """The base of every route, the WebSockets' too."""

    @property
    def site(self) -> Site:
        site: Site = self.settings["site"]
        return site

    def set_default_headers(self) -> None:
        self.clear_header("Server")
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        request, access = self.request, self.site.access
        if not access.knows_host(request.host_name):
            raise RefusalError(403, "the console does not answer to that host name")
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            raise RefusalError(403, "the console does not answer other sites")
        linked = self.get_query_argument("token", "")
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not access.admits(linked or bearer or unquote(self.get_cookie(COOKIE, ""))):
            raise RefusalError(401, "open the address that beampilot printed, with its token")
        if linked and access.token and request.path == "/":
            kept = quote(linked, safe="")
            self.set_cookie(COOKIE, kept, expires_days=COOKIE_DAYS, httponly=True, samesite="Lax")
            self.redirect("/")  # which takes the token out of the address bar

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", (None, None))[1]
        self.finish({"message": error.text if isinstance(error, RefusalError) else self._reason})

    def body(self) -> object:
        # A form on another site can post any text, but not of this type.
        if self.request.headers.get("Content-Type", "").partition(";")[0] != "application/json":
            raise RefusalError(415, "send application/json")
        try:
            return json.loads(self.request.body or b"null")
        except (ValueError, RecursionError) as error:
            raise RefusalError(400, "the request is not JSON") from error

    async def outcome(self, action: Awaitable[Any]) -> Any:
        try:
            return await action
        except InputError as error:
            raise RefusalError(422, str(error)) from error
        except UnansweredError as error:
            raise RefusalError(504, str(error)) from error


class Missing(Guarded):
    def prepare(self) -> None:
        super().prepare()
        raise HTTPError(404)


class Page(Guarded, StaticFileHandler):
    def get_content_type(self) -> str:
        return f"{TYPES[Path(self.absolute_path or '').suffix]}; charset=utf-8"


class Map(Guarded):
    def get(self, which: str) -> None:
        snapshot = self.site.controls.snapshot()
        self.set_header("Content-Type", "application/octet-stream")
        if which == "roads":
            self.write(views.road_bytes(snapshot.latest(topics.ROADS) or msgs.RoadGraph()))
        else:
            self.write(views.route_bytes(snapshot.latest(topics.ROUTE) or msgs.Route()))


class Call(Guarded):
    async def post(self, service: str) -> None:
        self.write({"message": await self.outcome(self.site.controls.call(service, self.body()))})


class Settings(Guarded):
    async def get(self, node: str) -> None:
        parameters = await self.outcome(self.site.controls.parameters(node))
        self.write({"settings": views.declarations(parameters)})


class Change(Guarded):
    async def post(self, node: str, name: str) -> None:
        change = self.site.controls.change(node, name, self.body())
        self.write({"message": await self.outcome(change)})


class Save(Guarded):
    async def post(self) -> None:
        if self.body():
            raise RefusalError(422, "saving takes no arguments")
        self.write({"message": await self.outcome(self.site.controls.save())})


class Stream(Guarded, WebSocketHandler):
    """Answers each message with the newest frame. So nothing queues for a browser that hangs."""

    _due = 0.0

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        streams = self.site.streams
        if len(streams) >= MAX_STREAMS:  # forgotten tabs must not lock their owner out
            streams.pop(0).close()
        streams.append(self)

    def on_close(self) -> None:
        with suppress(ValueError):
            self.site.streams.remove(self)

    async def on_message(self, message: str | bytes) -> None:
        await asyncio.sleep(self._due - time.monotonic())
        self._due = max(self._due + PERIOD, time.monotonic())
        frame = self.frame(self.site.controls.snapshot())
        with suppress(WebSocketClosedError):
            await self.write_message(frame, binary=isinstance(frame, bytes))

    def frame(self, snapshot: Snapshot) -> str | bytes:
        raise NotImplementedError


class StateStream(Stream):
    _sampled = _checked = -math.inf

    def frame(self, snapshot: Snapshot) -> str:
        controls, now = self.site.controls, snapshot.now
        fresh = [sample for sample in snapshot.samples if sample.time > self._sampled]
        frame = views.state(snapshot) | {"samples": fresh}
        self._sampled = now
        if time.monotonic() - self._checked >= HEALTH_PERIOD:
            self._checked = time.monotonic()
            unsaved = [".".join(key) for key in controls.unsaved]
            frame["health"] = views.health(snapshot) | {
                "unsaved": unsaved,
                "file": controls.save_to,
            }
        return json.dumps(frame, separators=(",", ":"))


class HudStream(Stream):
    _shown: msgs.Image | None = None

    def frame(self, snapshot: Snapshot) -> bytes:
        """Return a JPEG; nothing if there is no new picture."""
        shown, self._shown = self._shown, snapshot.latest(topics.HUD)
        if self._shown is None or self._shown is shown:
            return b""
        return compressed(self._shown).data.tobytes()

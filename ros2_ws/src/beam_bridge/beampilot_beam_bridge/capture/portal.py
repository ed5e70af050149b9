"""Ask a Wayland desktop to share a window, through org.freedesktop.portal.ScreenCast."""

import itertools
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from jeepney import DBusAddress, MatchRule, Properties, message_bus, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import DBusErrorResponse, unwrap_msg

from beampilot_beam_bridge.capture.source import NoPictureError
from beampilot_core.files import write_atomically

PORTAL = "org.freedesktop.portal"
ROOT = "/org/freedesktop/portal/desktop"
SCREEN_CAST = DBusAddress(ROOT, f"{PORTAL}.Desktop", f"{PORTAL}.ScreenCast")
WINDOW, HIDDEN_CURSOR, UNTIL_REVOKED = 2, 1, 2
REPLY_TIME, POLL = 10.0, 0.1  # s
USE_X11 = "Set capture.source=x11, which reads the game's window through XWayland."


class ScreenCast:
    """One session with the portal. Setting `closing` ends any wait for the player's answer."""

    def __init__(self, token_file: Path, closing: threading.Event) -> None:
        self._token_file, self._closing = token_file, closing
        self._serials = itertools.count()
        try:
            self._bus = open_dbus_connection("SESSION", enable_fds=True)
        except (OSError, KeyError) as error:  # KeyError: the environment names no bus
            raise NoPictureError("no_portal", "there is no D-Bus session", USE_X11) from error

    def start(self) -> tuple[int, int]:
        """Return a descriptor of PipeWire, for the caller to close, and the stream's node."""
        (offer,) = self._call(Properties(SCREEN_CAST).get_all())
        # A whole monitor would have the HUD and notifications in it.
        if not offer["AvailableSourceTypes"][1] & WINDOW:
            raise NoPictureError("no_portal", "this desktop cannot share one window", USE_X11)
        created = self._request("CreateSession", "", session_handle_token=("s", "beampilot"))
        session = created["session_handle"]
        self._closed = self._subscribe(session, "Session", "Closed")

        choice: dict[str, tuple[str, object]] = {"types": ("u", WINDOW)}
        if offer.get("AvailableCursorModes", ("u", 0))[1] & HIDDEN_CURSOR:
            choice["cursor_mode"] = ("u", HIDDEN_CURSOR)
        choice["persist_mode"] = ("u", UNTIL_REVOKED)
        with suppress(FileNotFoundError):
            choice["restore_token"] = ("s", self._token_file.read_text("ascii", "ignore").strip())
            self._token_file.unlink()  # a token is good only once, and a bad one is refused
        self._request("SelectSources", "o", session, **choice)
        started = self._request("Start", "os", session, "")
        if token := started.get("restore_token"):
            self._token_file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._token_file, token)
        opening = new_method_call(SCREEN_CAST, "OpenPipeWireRemote", "oa{sv}", (session, {}))
        (remote,) = self._call(opening)
        return remote.to_raw_fd(), started["streams"][0][0]

    def ended(self) -> bool:
        """Return whether the desktop has stopped sharing, as when the window closes."""
        return self._next(self._closed, 0.0) is not None

    def close(self) -> None:
        self._bus.close()  # the portal ends the session, and takes down its dialog

    def _request(
        self, method: str, signature: str, *arguments: str, **options: tuple[str, object]
    ) -> dict[str, Any]:
        """Call a method that answers later, by a signal that may overtake the call's own reply."""
        token = f"beampilot{next(self._serials)}"
        sender = self._bus.unique_name.lstrip(":").replace(".", "_")
        responses = self._subscribe(f"{ROOT}/request/{sender}/{token}", "Request", "Response")
        body = (*arguments, options | {"handle_token": ("s", token)})
        self._call(new_method_call(SCREEN_CAST, method, signature + "a{sv}", body))
        response = None
        while response is None and not self._closing.is_set():
            response = self._next(responses, POLL)
        if response is None or response.body[0] != 0:
            remedy = "Start beampilot again, and choose the game's window."
            raise NoPictureError("sharing_refused", "the game's window was not shared", remedy)
        return {name: value for name, (_, value) in response.body[1].items()}

    def _subscribe(self, path: str, interface: str, member: str) -> deque[Any]:
        rule = MatchRule(type="signal", path=path, interface=f"{PORTAL}.{interface}", member=member)
        signals: deque[Any] = self._bus.filter(rule).queue
        self._call(message_bus.AddMatch(rule))
        return signals

    def _next(self, signals: deque[Any], timeout: float) -> Any:
        with suppress(TimeoutError):
            return self._bus.recv_until_filtered(signals, timeout=timeout)

    def _call(self, message: Any) -> Any:
        try:
            return unwrap_msg(self._bus.send_and_get_reply(message, timeout=REPLY_TIME))
        except (DBusErrorResponse, TimeoutError) as error:
            text = f"the desktop's ScreenCast portal failed: {str(error) or 'no answer'}"
            remedy = f"Install your desktop's xdg-desktop-portal. Or: {USE_X11}"
            raise NoPictureError("no_portal", text, remedy) from error

"""Who is let in, and what becomes of a port that is taken or a browser that hangs."""

import asyncio
import json
import os
import socket
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_hud.console import server, web
from beampilot_hud.console.node import Console, ConsoleSettings

PATHS = ("/", "/main.js", "/api/roads", "/api/settings/console", "/api/stream/state", "/nothing")


@pytest.fixture
def alone(running, tmp_path, monkeypatch):
    """A console by itself. Whatever address it is given, its socket is on loopback."""
    listen = socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda at, family: listen(("127.0.0.1", at[1])))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return lambda **values: running(Lockstep([Console(ConsoleSettings(**{"port": 0} | values))]))


def connect(rig, **headers):
    url = f"ws://127.0.0.1:{rig.port}/api/stream/state"
    return websocket_connect(HTTPRequest(url, headers=headers, request_timeout=120))


def first_frame(rig, **headers):
    async def ask():
        link = await connect(rig, **headers)
        await link.write_message("next")
        frame = await link.read_message()
        link.close()
        return json.loads(frame)

    return asyncio.run(ask())


def test_other_hosts_and_origins_are_refused_on_every_route(alone):
    rig = alone()
    page = rig.fetch("/", Host=f"localhost:{rig.port}")
    assert (page.status, b"<title>beampilot" in page.data) == (200, True)
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    for headers in (
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert {rig.fetch(path, **headers).status for path in PATHS} == {403}
        assert rig.fetch("/api/save", "", **headers).status == 403
        with pytest.raises(HTTPClientError, match="403"):
            first_frame(rig, **headers)
    assert first_frame(rig, Origin=f"http://127.0.0.1:{rig.port}")["time"] == 0.05


def test_only_small_json_is_taken_and_only_the_page_is_served(alone):
    rig = alone()
    assert rig.fetch("/api/save", "null", Content_Type="text/plain").status == 415
    for body in ("{", "[" * 4000, b"\xff"):
        assert rig.fetch("/api/save", body, Content_Type="application/json").status == 400
    assert rig.fetch("/api/save", "", Content_Length="5000").status == 400
    assert {rig.fetch(path).status for path in ("/../web.py", "/%2e%2e/web.py", "/a.js")} == {404}


def test_opened_to_the_network_it_needs_the_token_that_it_keeps(alone, tmp_path):
    rig = alone(address="0.0.0.0")
    (token,) = parse_qs(urlsplit(rig.console.url).query)["token"]
    assert {rig.fetch(path).status for path in PATHS} == {401}
    assert rig.fetch(f"/?token={token[:-1]}%C3%A9").status == 401
    with pytest.raises(HTTPClientError, match="401"):
        first_frame(rig)

    welcome = rig.fetch(f"/?token={token}")
    cookie, _, flags = welcome.headers["Set-Cookie"].partition(";")
    assert (welcome.status, welcome.headers["Location"], "HttpOnly" in flags) == (302, "/", True)
    assert rig.fetch("/", Cookie=cookie, Host="192.0.2.7:8420").status == 200
    assert rig.fetch("/", Cookie=cookie, Host="other.example").status == 403
    assert rig.fetch("/", Cookie=cookie, Origin="http://other.example").status == 403
    assert token not in json.dumps(first_frame(rig, Authorization=f"Bearer {token}"))

    assert alone(address="0.0.0.0").console.url.endswith(token)
    assert os.name == "nt" or (tmp_path / "beampilot/console-token").stat().st_mode & 0o077 == 0


def test_a_weak_token_leaves_the_drive_without_a_console(alone, tmp_path, caplog):
    (tmp_path / "beampilot").mkdir()
    (tmp_path / "beampilot/console-token").write_text("")
    assert alone(address="0.0.0.0").console.url == ""
    assert "16 or more" in caplog.text


def test_a_second_stack_takes_another_port(alone):
    first = alone()
    second = alone(port=first.port)
    assert second.port != first.port
    assert first.fetch("/").status == second.fetch("/").status == 200


def test_a_drive_goes_on_when_nothing_can_be_bound(alone, monkeypatch):
    def refuse(*_):
        raise OSError("no such address")

    monkeypatch.setattr(server, "_listen", refuse)
    assert alone().console.health(0).message == "cannot serve: no such address"
    with pytest.raises(InputError, match=r"console\.address"):
        alone(address="everywhere")


def test_connections_past_the_limit_are_closed(alone, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)
    rig = alone()
    address = ("127.0.0.1", rig.port)
    with socket.create_connection(address) as first, socket.create_connection(address) as second:
        assert second.recv(1) == b""
        first.sendall(b"GET /api/route HTTP/1.0\r\nHost: localhost\r\n\r\n")
        assert b" 200 " in first.makefile("rb").read()

    def is_served():
        with suppress(ConnectionError):  # it counts a connection until just after closing it
            return rig.fetch("/").status == 200

    rig.until(is_served)


def test_a_browser_that_stops_asking_is_sent_nothing_and_makes_way(alone, monkeypatch):
    monkeypatch.setattr(web, "MAX_STREAMS", 1)
    rig = alone()

    async def freeze():
        frozen = await connect(rig)
        await frozen.write_message("next")
        assert await frozen.read_message()
        rig.run(5)
        lively = await connect(rig)
        assert await frozen.read_message() is None  # closed, with no frame before that
        await lively.write_message("next")
        assert json.loads(await lively.read_message())["time"] == pytest.approx(5.05)
        await lively.write_message("x" * 5000)
        assert await lively.read_message() is None

    asyncio.run(freeze())

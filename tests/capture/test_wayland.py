"""The portal is a fake, on a private D-Bus. PipeWire and GStreamer are the real ones."""

import ctypes.util
import json
import shutil
import socket
import subprocess
import threading
from contextlib import closing, suppress

import numpy as np
import pytest

pytest.importorskip("jeepney", reason="the beamng extra is not installed")

from jeepney import (
    DBusAddress,
    HeaderFields,
    MessageType,
    message_bus,
    new_error,
    new_method_return,
    new_signal,
)
from jeepney.io.blocking import open_dbus_connection

from beampilot_beam_bridge.capture.gstreamer import Stream, StreamError
from beampilot_beam_bridge.capture.portal import ScreenCast
from beampilot_beam_bridge.capture.source import NoPictureError
from beampilot_beam_bridge.capture.wayland import WaylandSource

ROOT = "/org/freedesktop/portal/desktop"
SIGNATURES = {  # from org.freedesktop.portal.ScreenCast.xml
    "GetAll": "s",
    "CreateSession": "a{sv}",
    "SelectSources": "oa{sv}",
    "Start": "osa{sv}",
    "OpenPipeWireRemote": "oa{sv}",
}
BUS = """<busconfig><listen>unix:dir={}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""
needs_gstreamer = pytest.mark.skipif(
    not ctypes.util.find_library("gstapp-1.0"), reason="GStreamer is not installed"
)


class FakePortal(threading.Thread):
    """Sends each Response before the call's own reply, which a late subscriber would miss."""

    def __init__(self):
        super().__init__(daemon=True)
        self.source_types, self.choice, self.node = 3, 0, 42
        self.remote = lambda: socket.socketpair()[0]
        self.selections, self.session, self.ending = [], None, False
        self.bus = open_dbus_connection("SESSION", enable_fds=True)
        self.bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.portal.Desktop"))

    def run(self):
        while not self.ending:
            with suppress(TimeoutError):
                call = self.bus.receive(timeout=0.02)
                if call.header.message_type == MessageType.method_call:
                    self.answer(call, call.header.fields[HeaderFields.member])

    def answer(self, call, method):
        sender = call.header.fields[HeaderFields.sender][1:].replace(".", "_")
        if call.header.fields.get(HeaderFields.signature, "") != SIGNATURES.get(method):
            return self.bus.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))
        options, status, results = call.body[-1], 0, {}
        if method == "GetAll":
            offer = {
                "AvailableSourceTypes": ("u", self.source_types),
                "AvailableCursorModes": ("u", 7),
            }
            return self.bus.send(new_method_return(call, "a{sv}", (offer,)))
        if method == "OpenPipeWireRemote":
            with self.remote() as remote:
                return self.bus.send(new_method_return(call, "h", (remote,)))
        if method == "CreateSession":
            self.session = f"{ROOT}/session/{sender}/{options['session_handle_token'][1]}"
            results = {"session_handle": ("s", self.session)}
        elif method == "SelectSources":
            self.selections.append({name: value for name, (_, value) in options.items()})
        else:
            status, token = self.choice, f"token{len(self.selections)}"
            results = {"streams": ("a(ua{sv})", [(self.node, {})]), "restore_token": ("s", token)}
        request = f"{ROOT}/request/{sender}/{options['handle_token'][1]}"
        if status is not None:
            self.signal(request, "Request", "Response", "ua{sv}", (status, results))
        return self.bus.send(new_method_return(call, "o", (request,)))

    def signal(self, path, interface, *message):
        emitter = DBusAddress(path, interface=f"org.freedesktop.portal.{interface}")
        self.bus.send(new_signal(emitter, *message))


@pytest.fixture
def runtime(tmp_path_factory):
    return tmp_path_factory.mktemp("run")  # short, as a socket's path must be


@pytest.fixture
def bus(spawn, runtime, monkeypatch):
    (config := runtime / "bus.conf").write_text(BUS.format(runtime))
    daemon = spawn(
        "dbus-daemon", f"--config-file={config}", "--print-address", stdout=subprocess.PIPE
    )
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", daemon.stdout.readline().decode().strip())


@pytest.fixture
def portal(bus):
    fake = FakePortal()
    fake.start()
    yield fake
    fake.ending = True
    fake.join()
    fake.bus.close()


def test_one_window_is_asked_for_and_the_next_run_offers_the_token(portal, tmp_path):
    for _ in range(2):
        with closing(ScreenCast(tmp_path / "state/token", threading.Event())) as cast:
            descriptor, node = cast.start()
            socket.socket(fileno=descriptor).close()
            assert (node, cast.ended()) == (42, False)
    first, second = portal.selections
    assert (first["types"], first["cursor_mode"], first["persist_mode"]) == (2, 1, 2)
    assert (first.get("restore_token"), second["restore_token"]) == (None, "token1")


@pytest.mark.parametrize(
    ("attribute", "value", "gate"),
    [
        ("choice", 1, "sharing_refused"),
        ("source_types", 1, "no_portal"),
        ("choice", None, "window_not_shared"),
    ],
)
def test_a_portal_that_shares_nothing_is_named(
    portal, tmp_path, until_grabbed, attribute, value, gate
):
    setattr(portal, attribute, value)
    with closing(WaylandSource(tmp_path / "token")) as source:
        assert until_grabbed(source, gate).camera


def test_a_desktop_with_no_portal_is_named(bus, tmp_path):
    with pytest.raises(NoPictureError, match="ServiceUnknown"):
        ScreenCast(tmp_path / "token", threading.Event()).start()


@needs_gstreamer
def test_a_stream_keeps_its_colours_and_says_when_it_ends():
    source = "videotestsrc num-buffers=1 pattern=red ! video/x-raw,format=RGBx,width=321,height=99"
    with closing(Stream(source)) as stream:
        pixels = stream.pull(60)
        with pytest.raises(StreamError, match="ended"):
            stream.pull(60)
    assert pixels.shape == (99, 321, 4)
    assert (pixels[..., :3] == (0, 0, 255)).all()
    with pytest.raises(StreamError, match="nonesuch"):
        Stream("nonesuch")


@needs_gstreamer
@pytest.mark.parametrize(
    ("layout", "code", "order"), [("BGRx", 8, [0, 1, 2]), ("RGBx", 7, [2, 1, 0])]
)
def test_a_window_is_cut_out_of_a_larger_buffer_with_padded_rows(layout, code, order):
    caps = f"video/x-raw,format={layout},width=60,height=40,framerate=0/1"
    padded = np.random.default_rng(0).integers(0, 256, (40, 64, 4), np.uint8)
    with closing(Stream(f"appsrc name=source caps={caps}")) as stream:

        def call(name, *arguments):
            library = "libgstapp-1.0.so.0" if "_app_" in name else "libgstvideo-1.0.so.0"
            function = getattr(ctypes.CDLL(library), name)
            function.restype = ctypes.c_void_p
            return ctypes.c_void_p(function(*arguments))

        buffer = call("gst_buffer_new_memdup", padded.tobytes(), ctypes.c_size_t(padded.size))
        planes = (ctypes.c_size_t * 4)(0), (ctypes.c_int * 4)(64 * 4)
        call("gst_buffer_add_video_meta_full", buffer, 0, code, 60, 40, 1, *planes)
        crop = call("gst_buffer_add_meta", buffer, call("gst_video_crop_meta_get_info"), None)
        (ctypes.c_uint * 4).from_address(crop.value + 16)[:] = 3, 5, 30, 20
        source = call("gst_bin_get_by_name", ctypes.c_void_p(stream._pipeline), b"source")
        call("gst_app_src_push_buffer", source, buffer)
        np.testing.assert_array_equal(stream.pull(60)[..., :3], padded[5:25, 3:33, order])


@pytest.fixture
def compositor(spawn, portal, runtime, monkeypatch, wait_for):
    """Start PipeWire, and return a function that offers a picture on it as a compositor would."""
    plugin = ["gst-inspect-1.0", "pipewiresink"]
    if not shutil.which(plugin[0]) or subprocess.run(plugin, capture_output=True).returncode:
        pytest.skip("GStreamer's tools and PipeWire plugin are not installed")
    for name in ("XDG_RUNTIME_DIR", "PIPEWIRE_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(runtime))
    monkeypatch.delenv("PIPEWIRE_REMOTE", raising=False)
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={runtime}/none")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    spawn("pipewire", **quiet)
    wait_for((runtime / "pipewire-0").exists)
    spawn("wireplumber", **quiet)

    def remote():
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(runtime / "pipewire-0"))
        return connection

    def node(name):
        objects = json.loads(subprocess.run(["pw-dump"], capture_output=True).stdout or "[]")
        named = (
            o for o in objects if (o.get("info") or {}).get("props", {}).get("node.name") == name
        )
        return next((found["id"] for found in named), None)

    def offer(colour, width, height):
        pipeline = (
            f"videotestsrc is-live=true pattern={colour}"
            f" ! video/x-raw,format=BGRx,width={width},height={height},framerate=20/1"
            f" ! pipewiresink mode=provide"
            f" stream-properties=p,media.class=Video/Source,node.name={colour}"
        )
        spawn("gst-launch-1.0", *pipeline.split(), **quiet)
        portal.node = wait_for(lambda: node(colour))

    portal.remote = remote
    return offer


@needs_gstreamer
def test_pictures_come_through_pipewire_and_a_closed_window_is_asked_for_again(
    portal, compositor, tmp_path, until_grabbed
):
    compositor("red", 320, 180)
    with closing(WaylandSource(tmp_path / "token")) as source:
        until_grabbed(source, np.full((180, 320, 3), (0, 0, 255)))
        compositor("blue", 400, 300)
        portal.signal(portal.session, "Session", "Closed", "a{sv}", ({},))
        until_grabbed(source, np.full((300, 400, 3), (255, 0, 0)))
    assert len(portal.selections) == 2

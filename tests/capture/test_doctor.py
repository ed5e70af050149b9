"""Each way that the game can fail to drive has its own name."""

import json
import socket
import threading

import numpy as np
import pytest

from beampilot_beam_bridge import doctor
from beampilot_beam_bridge.capture.tracker import GAME_TITLE
from beampilot_beam_bridge.install.installer import install
from beampilot_beam_bridge.link.protocol import PROTOCOL

WELL = {"protocol": PROTOCOL, "type": "hello", "version": "1", "protocols": True}
WELL |= {"vehicle": "etk800", "sending": True, "paused": False, "bridge": False}


def problems(findings):
    return [finding.problem for finding in findings if finding.problem]


@pytest.fixture
def mod_socket():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as made:
        made.bind(("127.0.0.1", 0))
        yield made


def test_the_files(tmp_path):
    assert problems(doctor.check_files(tmp_path / "absent")) == ["no_user_folder"]
    assert problems(doctor.check_files(tmp_path)) == ["no_mod"]
    list(install(tmp_path))
    assert problems(doctor.check_files(tmp_path)) == []
    (tmp_path / "settings/settings.json").write_text('{\n  "protocols_others_enabled":false\n}')
    assert problems(doctor.check_files(tmp_path)) == ["protocols_off"]
    next(tmp_path.rglob("*.lua")).write_text("-- an older one")
    assert problems(doctor.check_files(tmp_path)) == ["wrong_version", "protocols_off"]
    (tmp_path / "settings/settings.json").write_bytes(bytes(9))
    assert problems(doctor.check_files(tmp_path)) == ["wrong_version", "bad_settings"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (WELL, []),
        (WELL | {"sending": False, "paused": True}, []),
        (WELL | {"sending": False, "protocols": False}, ["protocols_off"]),
        (WELL | {"sending": False, "vehicle": ""}, ["no_packets"]),
        (WELL | {"sending": False}, ["no_packets"]),
        (WELL | {"protocol": PROTOCOL + 1}, ["wrong_version"]),
        ("something else", ["port_taken"]),
    ],
)
def test_the_mods_answer(mod_socket, answer, expected):
    def reply():
        mod_socket.sendto(json.dumps(answer).encode(), mod_socket.recvfrom(1000)[1])

    threading.Thread(target=reply, daemon=True).start()
    assert problems(doctor.check_link(mod_socket.getsockname()[1], GAME_TITLE)) == expected


def test_the_window_tells_no_game_from_no_mod_and_must_show_something(
    xvfb, window, noise, mod_socket
):
    xvfb()
    port = mod_socket.getsockname()[1]
    mod_socket.connect(("127.0.0.1", port))  # so that it refuses everyone else at once
    assert problems(doctor.check_link(port, GAME_TITLE)) == ["no_game"]
    assert problems(doctor.check_picture("auto", GAME_TITLE)) == ["no_picture"]
    game = window(np.zeros((360, 640, 3), np.uint8))
    assert problems(doctor.check_link(port, GAME_TITLE)) == ["no_mod"]
    assert problems(doctor.check_picture("auto", GAME_TITLE)) == ["no_picture"]
    game.paint(noise(640, 360))
    assert problems(doctor.check_picture("auto", GAME_TITLE)) == []

"""The image's recipe, and the deploy run in a folder with stand-ins for the board's programs."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from beampilot_core import topics

DOCKER = Path(__file__).parents[2] / "docker"
# What the ros_core variant holds: rcl_interfaces and common_interfaces, but not geometry2.
ROS_CORE = {
    *("rosgraph_msgs", "diagnostic_msgs", "geometry_msgs", "nav_msgs"),
    *("sensor_msgs", "std_msgs", "visualization_msgs"),
}
PROGRAMS = {
    "docker": 'cp "$BOARD/image.tar" "${8#*dest=}"',
    "ssh": 'exec bash -c "$3"',
    "python3": "[[ -e $BOARD/maixpy ]]",
    "ldconfig": 'echo "libax_engine.so (libc6,AArch64) => $BOARD/libax_engine.so"',
    # A unit that fails again and again is known to systemd, but is not active.
    "systemctl": """echo "$*" >> "$BOARD/systemctl.log"
        case $1 in cat) [[ -e $BOARD/etc/systemd/system/$2.service ]];; is-active) exit 3;; esac""",
    "sync": ":",
}


def test_the_image_has_the_messages_of_every_topic():
    last_stage = (DOCKER / "board/Dockerfile").read_text().rpartition("FROM ros:jazzy-ros-core")[2]
    added = {name.replace("-", "_") for name in re.findall(r"ros-jazzy-([\w-]+)", last_stage)}
    used = {topic.type.__msgtype__.partition("/")[0] for topic in topics.TOPICS}
    assert used - ROS_CORE - added == {"beampilot_msgs"}


def test_dds_is_held_to_loopback_and_can_look_it_up():
    (config,) = re.findall(r"export CYCLONEDDS_URI='(.*)'", (DOCKER / "board/with-ros").read_text())
    interfaces = ElementTree.fromstring(config).findall("Interfaces/NetworkInterface")
    assert [each.get("address") for each in interfaces] == ["127.0.0.1"]
    unit = (DOCKER / "board/beampilot.service").read_text()
    assert "/etc/hosts" in re.findall(r"^BindReadOnlyPaths=(.*)", unit, re.MULTILINE)[0].split()


@pytest.fixture
def deploy(tmp_path):
    """Return a function that deploys to `tmp_path`, which stands for the board's root folder."""
    if sys.platform != "linux":
        pytest.skip("the board's side needs GNU tar and cp")
    scripts, programs = shutil.copytree(DOCKER, tmp_path / "docker"), tmp_path / "bin"
    for script in (scripts / "deploy", scripts / "board/install"):
        rooted = re.sub(r"(?<!\w)(?=/(opt|etc|var)/)", str(tmp_path), script.read_text())
        script.write_text(rooted)
    for folder in (programs, tmp_path / "etc/systemd/system", tmp_path / "empty"):
        folder.mkdir(parents=True)
    with tarfile.open(tmp_path / "image.tar", "w") as image:
        image.add(scripts / "board", "opt/beampilot/board")
        image.add(tmp_path / "empty", "usr/local/lib")
    for name, body in PROGRAMS.items():
        (programs / name).write_text(f"#!/bin/bash\n{body}\n")
        (programs / name).chmod(0o755)
    (tmp_path / "libax_engine.so").touch()
    variables = {"PATH": f"{programs}:{os.environ['PATH']}", "BOARD": str(tmp_path)}
    command = [scripts / "deploy", "root@board.invalid"]
    return lambda: subprocess.run(command, env=variables, capture_output=True, text=True)


def test_a_computer_that_is_no_maixcam2_is_refused_and_keeps_no_image(deploy, tmp_path):
    done = deploy()
    assert done.returncode == 2 and "no MaixPy" in done.stderr
    assert not any((tmp_path / "opt/beampilot").iterdir())
    assert not (tmp_path / "systemctl.log").exists()


def test_a_second_deploy_stops_the_units_and_keeps_the_settings_and_the_old_image(deploy, tmp_path):
    (tmp_path / "maixpy").touch()
    assert 'ARGUMENTS="transmit:=false"' in deploy().stdout
    assert "stop" not in (tmp_path / "systemctl.log").read_text()
    (settings := tmp_path / "etc/beampilot/k7.yaml").write_text("measured")
    assert deploy().returncode == 0 and settings.read_text() == "measured"
    assert "stop beampilot beampilot-maix" in (tmp_path / "systemctl.log").read_text()
    assert {path.name for path in (tmp_path / "opt/beampilot").iterdir()} == {"root", "root.old"}

"""What can be checked of the images without building them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from beampilot_hud.console.node import ConsoleSettings

ROOT = Path(__file__).parents[1]


def test_only_the_console_leaves_a_container_and_only_for_loopback():
    services = YAML(typ="safe").load(ROOT / "docker/compose.yaml")["services"]
    assert {name: each.get("network_mode") for name, each in services.items()} == {
        "sim": None,
        "test": "none",
    }
    assert services["sim"]["ports"] == [f"127.0.0.1:8420:{ConsoleSettings().port}"]
    assert "discovery:=" not in services["sim"]["command"]


@pytest.mark.parametrize("recipe", ["docker/Dockerfile", "docker/board/Dockerfile"])
def test_all_that_an_image_copies_exists(recipe):
    copies = re.findall(r"^COPY (?!--from)(.+) \S+$", (ROOT / recipe).read_text(), re.MULTILINE)
    sources = " ".join(copies).split()
    assert "ros2_ws/src" in sources
    assert [source for source in sources if not (ROOT / source).exists()] == []


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_the_shell_scripts_pass_shellcheck():
    files = (path for top in (".ci", "docker", "tests/ros") for path in (ROOT / top).rglob("*"))
    scripts = [path for path in files if path.is_file() and re.match(b"#!.*sh", path.read_bytes())]
    done = subprocess.run(["shellcheck", *scripts], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout

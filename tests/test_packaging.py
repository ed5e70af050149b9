"""What pip and colcon install, and what `colcon test` runs."""

import runpy
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

from beampilot.catalog import DAEMONS

ROOT = Path(__file__).parents[1]
SOURCES = ROOT / "ros2_ws/src"
MODULES = [path.parent for path in sorted(SOURCES.glob("*/beampilot*/__init__.py"))]


def files_under(folder):
    """Leave out what Python, editors and file managers drop there."""
    paths = (path.relative_to(folder) for path in folder.rglob("[!.]*[!~]") if path.is_file())
    return {path.as_posix() for path in paths if "__pycache__" not in path.parts}


def to_install(module):
    names = {f"{module.name}/{name}" for name in files_under(module)}
    if module.name == "beampilot_beam_bridge":
        names |= {f"{module.name}/lua_mod/{name}" for name in files_under(ROOT / "lua_mod")}
    return names


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    wheel = pytest.importorskip("hatchling.builders.wheel")
    (built,) = wheel.WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(built) as archive:
        held = set(archive.namelist())
    assert set().union(*map(to_install, MODULES)) <= held
    assert any(name.endswith("/share/beampilot/rviz/beampilot.rviz") for name in held)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.parent.name)
def test_colcon_gets_every_file_and_an_executable_for_every_node(module, tmp_path):
    steps = ["egg_info", "--egg-base", tmp_path, "build_py", "--build-lib", tmp_path / "lib"]
    subprocess.run([sys.executable, "setup.py", "--quiet", *steps], cwd=module.parent, check=True)
    assert files_under(tmp_path / "lib") == to_install(module)

    built = PathDistribution(tmp_path / f"{module.name}.egg-info")
    # Both ways round: a node that the catalog lacks would be missing from the reference.
    assert {each.name: each.value for each in built.entry_points if ".main" in each.attr} == {
        daemon.executable(): f"{daemon.__module__}:{daemon.__name__}.main"
        for daemon in DAEMONS
        if daemon.package() == module.name
    }
    # Without this colcon starts unittest, which finds no test.
    assert 'pytest; extra == "test"' in built.requires


def test_colcon_test_gives_each_test_to_one_package():
    tests_of = runpy.run_path(str(SOURCES / "conftest.py"))["tests_of"]
    given = [path for module in MODULES for path in tests_of(module.parent.name)]
    files = [file for p in given for file in (p.rglob("test_*.py") if p.is_dir() else [p])]
    assert sorted(files) == sorted(ROOT.glob("tests/**/test_*.py"))


def test_pytest_started_in_a_packages_folder_finds_its_tests(monkeypatch):
    command = [sys.executable, "-m", "pytest", "--collect-only", "--quiet"]
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # colcon names its result file there
    done = subprocess.run(command, cwd=SOURCES / "navigation", capture_output=True, text=True)
    folders = {line.rpartition("/test_")[0] for line in done.stdout.splitlines() if "::" in line}
    assert folders == {"tests/navigation"}, done.stdout

"""Give each package its share of tests/ under `colcon test`, which starts pytest in its folder."""

import logging
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[2] / "tests"
# The package `beampilot` runs whatever is not named here, so that no test is left out.
FOLDERS = {
    "beam_bridge": ["capture"],
    "benches": ["beamng"],
    "core": ["core"],
    "hud": ["console", "hud"],
    "navigation": ["navigation"],
    "perception": ["perception"],
    "planning": ["planning"],
    "simulator": ["simulator"],
    "vehicle_k7": ["board", "k7"],
}


def tests_of(package):
    if package != "beampilot":
        return [TESTS / folder for folder in FOLDERS[package]]
    taken = {path for other in FOLDERS for path in tests_of(other)}
    files = (path for path in TESTS.rglob("test_*.py") if taken.isdisjoint(path.parents))
    return sorted(files)


class PlainModules:
    """Keeps launch_testing's plugin to the ROS tests.

    It imports modules too early: one that skips itself would skip the whole run, which then passes.
    """

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path, parent):
        if module_path.is_relative_to(TESTS / "ros"):
            return None
        return pytest.Module.from_parent(parent, path=module_path)


def pytest_configure(config):
    folder = config.invocation_params.dir
    if config.args == [str(folder)] and (folder / "package.xml").exists():
        config.args = [str(path) for path in tests_of(folder.name)]
        config.pluginmanager.register(PlainModules())
        # That plugin also imports launch, whose class of logger hides every record from caplog.
        logging.setLoggerClass(logging.Logger)

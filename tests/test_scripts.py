"""No other test runs the benchmarks, or most tools, so a rename would break them unseen."""

import ast
import os
import runpy
from pathlib import Path
from unittest import mock

import pytest

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted([*ROOT.glob("benchmarks/*.py"), *ROOT.glob("tools/*.py")])
# What `make test` may be without: ROS, and the peers that are compared with.
FROM_ROS = {"beampilot_msgs", "rclpy", "rosidl_runtime_py", "sensor_msgs", "std_srvs"}
PEERS = {"acados", "casadi", "opendbc"}
BROWSER = {"selenium"}  # which `colcon test` is without


def missing_libraries(source):
    """Run each import by itself, so that one which needs ROS hides no broken one after it."""
    missing = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            try:
                exec(ast.unparse(node), {})
            except ModuleNotFoundError as error:
                if (library := error.name.partition(".")[0]) not in FROM_ROS | PEERS | BROWSER:
                    raise
                missing.add(library)
    return missing


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_script_imports_where_its_libraries_are_present(path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)  # as `python -m` does
    monkeypatch.syspath_prepend(path.parent)  # and as running the file does
    with mock.patch.dict(os.environ):
        if missing := missing_libraries(path.read_text(encoding="utf-8")):
            pytest.skip(f"needs {', '.join(sorted(missing))}; its other imports work")
        assert runpy.run_path(str(path))["__doc__"]


@pytest.mark.parametrize("broken", ["import beampilot_core.gone", "from beampilot import gone"])
def test_a_missing_peer_excuses_no_broken_import(broken):
    with pytest.raises(ImportError, match="gone"):
        missing_libraries(f"import acados\ndef late():\n {broken}")

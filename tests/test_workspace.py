"""What keeps the workspace's parts in step with one another."""

import ast
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = [path.parent for path in sorted(ROOT.glob("ros2_ws/src/*/setup.py"))]


def test_the_generated_messages_are_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools/generate_msgs.py"))
    assert tool["TARGET"].read_text(encoding="utf-8") == tool["generate"](), "run make generate"


def test_the_generated_docs_are_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "tools/generate_docs.py"))["generate"]().items():
        assert path.read_text(encoding="utf-8") == text, "run make generate"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    "folder", [p for p in PACKAGES if p.name not in ("beampilot", "benches")], ids=lambda p: p.name
)
def test_feature_packages_meet_only_on_topics_and_leave_ros_to_the_host(folder):
    name = f"beampilot_{folder.name}"
    for path in (folder / name).rglob("*.py"):
        found = set(imports(path))
        assert {m for m in found if m.startswith("beampilot")} <= {name, "beampilot_core"}, path
        assert "rclpy" not in found or path.parent.name == "ros", path

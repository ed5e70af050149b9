"""Generated files against their sources, and imports against the rules and each package.xml."""

import ast
import functools
import re
import runpy
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from beampilot_core import msgs

ROOT = Path(__file__).parents[1]
PACKAGES = [path.parent for path in sorted(ROOT.glob("ros2_ws/src/*/setup.py"))]
each_package = pytest.mark.parametrize("folder", PACKAGES, ids=lambda folder: folder.name)

# By the name that is imported. Whatever is in none of these three, nor ours, is a ROS package.
FROM_ROSDEP = {
    **{
        name: f"python3-{name}" for name in ("jinja2", "numpy", "psutil", "pyproj", "scipy", "tqdm")
    },
    "Xlib": "python3-xlib",
    "yaml": "python3-yaml",
}
FROM_PIP = {
    **{name: name for name in ("av", "cantools", "daqp", "distributed", "jeepney", "joblib")},
    **{name: name for name in ("libsumo", "lupa", "mcap", "mss", "onnxruntime", "rosbags")},
    **{name: name for name in ("numba", "shapely", "sumolib", "tornado")},
    "can": "python-can",
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "pygame": "pygame-ce",
    "ruamel": "ruamel.yaml",
    "sumo": "eclipse-sumo",
    "usb1": "libusb1",
}
FROM_THE_BOARD = {"axengine", "maix"}
FROM_METADRIVE = {"direct", "metadrive", "panda3d"}  # only in its own environment
# Programs, and libraries that are not Python's.
NOT_IMPORTED = {
    "beam_bridge": {"gstreamer1.0-plugins-base"},
    "beampilot": {"ros2launch", "rviz2"},
    "simulator": {"libatomic", "libx11", "libxext", "opengl"},
    "vehicle_k7": {"libusb-1.0"},
}
# As a path, or as a module's name.
ROS_HOST = re.compile(r"(beampilot_core[./]ros|beampilot[./](launch|launching|watchdog))\b")


def test_the_generated_messages_are_up_to_date():
    pytest.importorskip("ruff")  # it formats them
    tool = runpy.run_path(str(ROOT / "tools/generate_msgs.py"))
    assert tool["TARGET"].read_text(encoding="utf-8") == tool["generate"](), "run make generate"


def test_the_generated_docs_are_up_to_date():
    pages = runpy.run_path(str(ROOT / "tools/generate_docs.py"))["generate"]()
    assert set(ROOT.glob("docs/reference/*")) == set(pages)
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run make generate"


def imports(source):
    """Yield the full name of all that `source` imports, wherever and however it does."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level=0):
                yield from (f"{module}.{alias.name}" for alias in names)
            case ast.Call(function, [ast.Constant(str(name))]):
                if ast.unparse(function).endswith("import_module"):
                    yield name


def test_imports_are_found_inside_functions_and_by_name():
    source = "import a.b\ndef f():\n from c import d\n importlib.import_module('e')\n print('f')"
    assert set(imports(source)) == {"a.b", "c.d", "e"}


def name_of(folder):
    return ElementTree.parse(folder / "package.xml").findtext("name")


@functools.cache
def imports_by_file(folder):
    paths = (*(folder / name_of(folder)).rglob("*.py"), *folder.glob("launch/*.py"))
    return {
        path.relative_to(folder.parent).as_posix(): set(imports(path.read_text(encoding="utf-8")))
        for path in paths
    }


def outside_python(names):
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


@each_package
def test_feature_packages_meet_only_on_topics(folder):
    ours = {name_of(each) for each in PACKAGES}
    joiners = {"beampilot": ours, "benches": ours - {"beampilot"}}
    allowed = joiners.get(folder.name, {name_of(folder), "beampilot_core"})
    for path, names in imports_by_file(folder).items():
        assert outside_python(names) & ours <= allowed, path


@each_package
def test_only_the_ros_host_imports_ros(folder):
    not_ros = {*map(name_of, PACKAGES), *FROM_ROSDEP, *FROM_PIP, *FROM_THE_BOARD, *FROM_METADRIVE}
    for path, names in imports_by_file(folder).items():
        if ROS_HOST.search(path):
            continue
        assert outside_python(names) <= not_ros, f"{path} imports ROS, or a library not listed here"
        host = set(filter(ROS_HOST.match, names))
        assert not host or path == "core/beampilot_core/daemon.py", path  # for Daemon.main


@each_package
def test_package_xml_names_what_is_imported_and_no_more(folder):
    imported = outside_python(set().union(*imports_by_file(folder).values()))
    imported -= {name_of(folder), *FROM_THE_BOARD, *FROM_METADRIVE}
    if folder.name == "core":  # the ROS host loads each type by its name
        imported |= {
            kind.__msgtype__.partition("/")[0]
            for kind in msgs.Message.__subclasses__()
            if kind.__module__ == msgs.__name__
        }
    manifest = ElementTree.parse(folder / "package.xml")
    keys = {FROM_ROSDEP.get(name, name) for name in imported - FROM_PIP.keys()}
    keys |= NOT_IMPORTED.get(folder.name, set())
    assert {each.text for each in manifest.iter("exec_depend")} == keys
    from_pip = {FROM_PIP[name] for name in imported & FROM_PIP.keys()}
    assert {each.text for each in manifest.iter("pip_depend")} == from_pip


@pytest.mark.parametrize("lock", ["requirements.lock", "ros2_ws/requirements.lock"])
def test_the_locks_hold_every_library_from_pip(lock):
    pinned = re.findall(r"^(.+?)==", (ROOT / lock).read_text(), re.MULTILINE)
    assert {name.replace(".", "-") for name in FROM_PIP.values()} <= set(pinned), "run make lock"


def test_ros_gets_a_coverage_beside_which_numba_imports():
    lock = (ROOT / "ros2_ws/requirements.lock").read_text()
    pins = re.findall(r"^coverage==([\d.]+)", lock, re.MULTILINE)
    assert pins and all(tuple(map(int, pin.split("."))) >= (7, 6, 1) for pin in pins)

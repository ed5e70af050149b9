"""Every setting of every node: its range holds, and a slip of its name is caught."""

import json
import random

import pytest

from beampilot.catalog import DAEMONS
from beampilot.cli import main
from beampilot.graph import Graph
from beampilot.output import out_folder
from beampilot.overrides import apply_overrides
from beampilot_core.errors import InputError
from beampilot_core.params_file import check_addressees
from beampilot_core.settings import describe
from beampilot_planning.planner import Planner

each_node = pytest.mark.parametrize("daemon", DAEMONS, ids=lambda daemon: daemon.executable())


def declared(daemon):
    return describe(daemon.interface().settings).values()


def given(daemon, assignment):
    apply_overrides(graph := Graph([daemon]), None, [f"{daemon.name}.{assignment}"])
    return graph.values[daemon]


@each_node
def test_each_number_has_a_range_that_holds_at_both_ends(daemon):
    for about in declared(daemon):
        if about.kind not in (int, float, int | None, float | None):
            continue
        assert about.default is None or about.low <= about.default <= about.high, about.name
        for value in (about.low, about.high):
            assert given(daemon, f"{about.name}={value}") == {about.name: value}
        for value in (about.low - 1, about.high + 1, ".nan", "-.inf", "1,5", "true", "[1]", ""):
            with pytest.raises(InputError, match=f"{daemon.name}.{about.name} must be"):
                given(daemon, f"{about.name}={value}")


@each_node
def test_a_slip_in_any_name_suggests_that_name(daemon):
    for name in (about.name for about in declared(daemon)):
        at = random.Random(name).randrange(len(name))
        for slip in (name.upper(), name[:at] + name[at + 1 :], name[: at + 1] + name[at:]):
            with pytest.raises(InputError, match=f"did you mean '{daemon.name}.{name}'"):
                given(daemon, f"{slip}=1")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("planer: {ros__parameters: {min_gap: 3}}", "did you mean 'planner'"),
        ("planner: {ros_parameters: {min_gap: 3}}", "did you mean 'ros__parameters'"),
        ("planner: {min_gap: 3}", "settings belong under NODE: ros__parameters"),
        ("/**: {ros__parameters: {mingap: 3}}", "did you mean 'min_gap'"),
        ("controller: {ros__parameters: {min_gap: 3}}", "did you mean 'planner.min_gap'"),
        ("planner: {ros__parameters: {colour: 3}}", "choose from: emergency_decel"),
        ("udp_bridge: {ros__parameters: {port: 70000}}", "must be 0 to 65535"),
        ("camera: {ros__parameters: {pitch_deg: 500}}", "camera.pitch_deg must be"),
    ],
)
def test_a_wrong_parameter_file_names_the_cause(tmp_path, text, cause):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml: .*{cause}"):
        apply_overrides(Graph([Planner]), path)


def test_a_dump_from_ros_and_another_backends_camera_are_taken(tmp_path):
    dump = {"min_gap": 3.0, "use_sim_time": True, "start_type_description_service": True}
    nodes = {"/planner": dump, "camera": {"pitch_deg": 2.0}, "/*": {"follow_time": 2}}
    path = tmp_path / "mine.yaml"
    path.write_text(json.dumps({name: {"ros__parameters": v} for name, v in nodes.items()}))
    apply_overrides(graph := Graph([Planner]), path)
    assert graph.values[Planner] == {"min_gap": 3.0, "follow_time": 2.0}


def test_a_lone_node_refuses_a_near_miss_of_its_name(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("/car/planer: {ros__parameters: {min_gap: 3}}")
    for arguments in (["--params-file", str(path)], ["-p", "Planner:min_gap:=3"]):
        with pytest.raises(InputError, match="did you mean 'planner'"):
            check_addressees("planner", arguments)
    check_addressees("planner", ["--params-file", str(path), "-r", "__node:=planer"])
    for daemon in DAEMONS:  # no real node's name passes for a slip of another's
        others = (each.name for each in DAEMONS if each.name != daemon.name)
        check_addressees(daemon.name, [w for name in others for w in ("-p", f"{name}:seed:=1")])


def test_a_file_that_notepad_renamed_is_suggested(tmp_path, capsys):
    (tmp_path / "mine.yaml.txt").touch()
    assert main(["drive", str(tmp_path / "mine.yaml")]) == 2
    assert capsys.readouterr().err.endswith("mine.yaml.txt'?\n")


def test_two_runs_that_start_in_one_second_get_a_folder_each():
    assert len({out_folder(None, "motorway") for _ in range(3)}) > 1


def test_a_drive_keeps_all_that_its_folder_held(tmp_path, scenario_file):
    (out := tmp_path / "out").joinpath("bag").mkdir(parents=True)
    names = ["summary.json", "summary.1.json", "bag/bag_0.mcap", "bag.1", "can.log", "notes.txt"]
    for name in names:
        (out / name).write_text(name)
    scenario = scenario_file(duration=0.1)
    assert main(["drive", scenario, "--headless", "--via", "k7", "--out", str(out)]) == 0
    held = {file.read_bytes() for file in out.rglob("*") if file.is_file()}
    assert held > {name.encode() for name in names}

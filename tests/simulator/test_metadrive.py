"""`--via metadrive`. The tests marked `real` run MetaDrive itself, and skip where it is absent."""

import dataclasses
import json
import math
import os
import select
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from beampilot.cli import main
from beampilot.graph import sim_graph
from beampilot_benches.metadrive import process, scenery
from beampilot_benches.metadrive.chassis import MetaDriveChassis, net_forces
from beampilot_benches.metadrive.limits import check_playable
from beampilot_benches.metadrive.nodes import MetaDriveCamera
from beampilot_core import msgs
from beampilot_core.errors import InputError
from beampilot_simulator.body import Body
from beampilot_simulator.dynamics import Chassis
from beampilot_simulator.road import Road
from beampilot_simulator.scenario import ScenarioSettings, parse_scenario
from beampilot_simulator.vehicles import VEHICLES

try:
    ABSENT = process.find_python() and ""
except InputError as error:
    ABSENT = str(error)
real = pytest.mark.skipif(bool(ABSENT), reason=ABSENT)

STRAIGHT = {"segments": [{"length": 300}]}
SEDAN = VEHICLES["sedan"]
FOCAL = 320 / math.tan(math.radians(30))


def road_of(**keys):
    return Road(parse_scenario({"road": STRAIGHT | keys}).road)


def refusal(capsys, scenario, tmp_path):
    out = str(tmp_path / "out")
    assert main(["drive", scenario, "--via", "metadrive", "--headless", "--out", out]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"road": None, "map": "berlin"}, "`map`"),
        ({"road": STRAIGHT | {"side_roads": [50]}}, "side_roads"),
        ({"light": "night", "weather": "rain"}, "no night (light), no rain (weather)"),
        ({"visibility": 80}, "visibility"),
        ({"actors": [{"gap": 9}, {"gap": 30, "kind": "bus"}]}, "bus (actors[1].kind)"),
        ({"actors": [{"gap": 9, "kind": "cyclist"}] * 9}, "and 3 more"),
        ({"road_users": {"cyclists": 1}}, "road_users.cyclists"),
        ({"obstacles": [{"gap": 50, "above": 5}]}, "obstacles[0].above"),
    ],
)
def test_what_metadrive_lacks_is_refused_by_name(keys, named):
    with pytest.raises(InputError) as refused:
        check_playable(parse_scenario({"road": STRAIGHT} | keys))
    assert named in str(refused.value)


def test_a_road_with_hills_is_made_level_and_the_user_is_told(monkeypatch, caplog):
    monkeypatch.setenv("BEAMPILOT_METADRIVE_PYTHON", sys.executable)
    graph = sim_graph("motorway", via="metadrive")
    road = ScenarioSettings(**graph.values[MetaDriveCamera]).load().road
    assert not any(segment.grade_deg or segment.bank_deg for segment in road.segments)
    assert "level" in caplog.text


def test_what_only_a_camera_would_miss_is_refused_only_with_one(scenario_file):
    path = scenario_file(light="night", actors=[{"gap": 30, "kind": "motorbike"}])
    check_playable(ScenarioSettings(path).load())
    with pytest.raises(InputError, match="night"):
        check_playable(ScenarioSettings(path, sensors="camera").load())


def test_a_missing_environment_is_told_with_its_remedy(monkeypatch, tmp_path, capsys):
    monkeypatch.delenv(process.VARIABLE, raising=False)
    monkeypatch.setattr(process, "HERE", tmp_path / "a" / "b")
    assert "not set up: run `make metadrive`" in refusal(capsys, "cut_in", tmp_path)
    (tmp_path / ".venv-metadrive").mkdir()
    (tmp_path / ".venv-metadrive/installed").touch()
    assert process.find_python() == str(tmp_path / ".venv-metadrive/bin/python")
    monkeypatch.setenv(process.VARIABLE, str(tmp_path / "gone"))
    assert "gone, which is no program" in refusal(capsys, "cut_in", tmp_path)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo Traceback >&2; echo 'No module named x' >&2; exit 1", "(No module named x)"),
        ("kill -9 $$", "(ended by signal 9)"),
        ("exit 0", "(exit status 0)"),
    ],
)
def test_a_python_that_fails_is_told_in_one_line(script, cause, monkeypatch, tmp_path, capsys):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    monkeypatch.setenv(process.VARIABLE, str(python))
    line = refusal(capsys, "wrong_way_car", tmp_path)
    assert cause in line and "make metadrive" in line


def test_a_process_that_hangs_is_ended(monkeypatch, tmp_path):
    (python := tmp_path / "python").write_text("#!/bin/sh\nexec tail -f /dev/null\n")
    python.chmod(0o755)
    monkeypatch.setenv(process.VARIABLE, str(python))
    monkeypatch.setattr(process, "PATIENCE", 0.01)
    before = psutil.Process().children()
    with pytest.raises(InputError, match="no answer"):
        process.Guest("car", "Car")
    assert psutil.Process().children() == before


@pytest.mark.parametrize(
    ("drive", "friction", "speed", "forces"),
    [
        (3.0, 1.0, 10.0, (2.0, 0.0)),
        (1.0, 3.0, 10.0, (0.0, 2.0)),
        (-3.0, 1.0, 0.0, (-2.0, 0.0)),
        (-1.0, 3.0, 10.0, (0.0, 4.0)),
        (-1.0, 3.0, -1.0, (0.0, 2.0)),
    ],
)
def test_a_wheel_is_either_driven_or_braked(drive, friction, speed, forces):
    assert net_forces(drive, friction, speed) == forces


@pytest.mark.parametrize(("keep", "side"), [("right", 1), ("left", -1)])
def test_a_stretch_has_the_roads_lanes_paint_and_kerbs(keep, side):
    lanes, lines, kerbs = scenery.stretch(road_of(lane_width=3, oncoming_lanes=1, keep=keep), 1)
    assert [(points[0][1] * side, width) for points, width in lanes] == [(0, 3), (3, 3), (6, 3)]
    assert {(points[0][0], points[-1][0]) for points, *_ in lanes + lines} == {(20, 140)}
    assert sorted((round(points[0][1] * side, 2), *style) for points, *style in lines) == [
        (-1.5, False, False), (1.5, True, False),
        (4.35, False, True), (4.65, False, True), (7.5, False, False),
    ]  # fmt: skip
    right, left = sorted((-1.5 * side, 7.5 * side))
    assert [kerb[0] for kerb in kerbs] == [[20, right], [140, left]]


def test_a_lane_that_closes_narrows_and_paint_ends_where_it_is_told_to():
    segments = [{"length": 40}, {"length": 200, "lanes": 1, "marked": False}]
    lanes, lines, _ = scenery.stretch(road_of(segments=segments), 1)
    widths = [width for points, width in lanes if points[0][1] > 1]
    assert widths == sorted(widths, reverse=True) and widths[0] == pytest.approx(3.6)
    assert widths[-1] < 0.2
    assert [points[-1][0] for points, *_ in lines] == [40] * 3


def test_only_road_that_exists_and_is_near_is_built():
    assert scenery.stretches_near(road_of(), 0.0) == {0, 1, 2, 3, 4, 5}
    assert scenery.stretches_near(road_of(), 300.0) == {2, 3, 4, 5, 6}  # it ends at 700 m


@pytest.fixture
def chassis():
    made = []

    def make(speed, grip=1.0):
        made.append(MetaDriveChassis(Chassis(SEDAN, grip, speed)))
        return made[-1]

    yield make
    for each in made:
        each.guest.close()


@real
def test_the_car_turns_as_its_wheelbase_says_and_leans_outward(chassis):
    car, track = chassis(10.0), []
    for _ in range(1500):  # far enough to be moved back to Bullet's origin
        car.step(0.01, math.atan(SEDAN.wheelbase / 60), 0.15, 0.0)
        track.append((car.x, car.y))
    assert np.hypot(*(np.array(track) - (-SEDAN.cg_to_rear, 60)).T) == pytest.approx(60, abs=2)
    assert car.yaw == pytest.approx(150 / 60, rel=0.04)
    assert car.side_accel == pytest.approx(100 / 60, rel=0.06)
    assert car.lean > 0 and not car.slipping


@real
@pytest.mark.parametrize(("grip", "brake", "decel"), [(1.0, 5.0, 5.15), (0.3, 9.0, 2.95)])
def test_the_car_dives_stops_as_its_brakes_or_grip_allow_and_stays(chassis, grip, brake, decel):
    car = chassis(15.0, grip)
    for tick in range(700):
        car.step(0.01, 0.0, 0.0, brake)
        assert tick != 100 or (car.dive > 0 and car.slipping == (grip < 1))
    assert car.x == pytest.approx(15**2 / 2 / decel, rel=0.02)
    assert (car.speed, car.accel) == (0, 0)


@pytest.fixture(scope="module")
def photograph(tmp_path_factory):
    """Return a function that takes a picture from a place on a left bend of 100 m radius."""
    bend = [{"length": 900}, {"length": 300, "radius": 100}]
    road = {"lanes": 1, "oncoming_lanes": 1, "centre_line": "yellow", "segments": bend}
    path = tmp_path_factory.mktemp("metadrive") / "bend.yaml"
    path.write_text(json.dumps({"road": road, "ego": {"camera_error": {"pitch_deg": 2}}}))
    camera = MetaDriveCamera(ScenarioSettings(str(path)))
    camera.set_up = lambda *_: None
    camera.start(0.0)

    def take(station, *others):
        ego = Body(0, station, 0.0, 0.0, 0.0, 4.7, 1.85, 1.45, station)
        world = msgs.SimWorld(vehicles=[body.to_box() for body in (ego, *others)])
        world.stations, world.offsets = np.full(1 + len(others), station), np.zeros(1 + len(others))
        return camera.picture(world).astype(int)

    yield take
    camera.stop()


def pixel(ahead, left, up):
    """Return the column and row of a point, given from the ground under our car's middle."""
    x, z, pitch = ahead - SEDAN.camera_forward, up - SEDAN.camera_height, math.radians(2)
    depth = x * math.cos(pitch) - z * math.sin(pitch)
    rise = x * math.sin(pitch) + z * math.cos(pitch)
    return 319.5 - FOCAL * left / depth, 179.5 - FOCAL * rise / depth


@real
def test_points_of_our_centre_line_land_on_metadrives_paint(photograph):
    photograph(0.0)  # so that road is taken up as well as laid
    blue, _, red = photograph(900.0).transpose(2, 0, 1)
    for along in (6, 8, 12, 16, 24):
        ahead, left = 98.2 * math.sin(along / 100), 100 - 98.2 * math.cos(along / 100)
        column, row = pixel(ahead, left, 0.018)
        near = np.arange(round(column) - 25, round(column) + 26)
        yellow = (red - blue)[round(row), near].clip(0)
        assert yellow.max() > 40
        # MetaDrive paints in chords of 4 m, which miss this bend by 2 cm.
        assert np.average(near, weights=yellow) == pytest.approx(
            column, abs=1 + 0.02 * FOCAL / along
        )


@real
@pytest.mark.parametrize(
    ("number", "kind", "size"),
    [
        *((number, "CAR", (4.5, 1.8, 1.45)) for number in (1, 2, 3, 4)),
        (5, "LORRY", (11.0, 2.5, 3.5)),
        (6, "PEDESTRIAN", (0.5, 0.55, 1.75)),
        (7, "CONE", (0.4, 0.4, 0.7)),
        (8, "BARRIER", (0.4, 2.0, 1.0)),
    ],
)
def test_each_model_fills_its_box(photograph, number, kind, size):
    length, width, height = size
    body = Body(number, 920 + length / 2, 0, 0, 0, *size, kind=getattr(msgs.VehicleBox, kind))
    behind = np.abs(photograph(900.0, body) - photograph(900.0)).max(axis=2) > 12
    side_on = dataclasses.replace(body, x=920 + width / 2, yaw=math.pi / 2)
    beside = np.abs(photograph(900.0, side_on) - photograph(900.0)).max(axis=2) > 12
    for shown, across, deep in ((behind, width, length), (beside, length, width)):
        least = 2 if kind == "CAR" else 0  # pixels, to leave out the specks around one of them
        columns, rows = (np.flatnonzero(shown.sum(axis=axis) > least) for axis in (0, 1))
        assert (columns[0] + columns[-1]) / 2 == pytest.approx(319.5, abs=3)
        assert FOCAL * across / (19.4 + deep) - 4 < np.ptp(columns) < FOCAL * across / 19.4 + 3
        assert pixel(20 + deep, 0, 0)[1] - 3 < rows[-1] < pixel(20, 0, 0)[1] + 1
        highest, lowest = sorted(pixel(x, 0, height)[1] for x in (20, 20 + deep))
        assert highest - 1.5 < rows[0] < lowest + 3


@real
def test_a_drive_is_judged_recorded_and_repeats(scenario_file, tmp_path):
    path = scenario_file(
        duration=1, ego={"speed": 10, "set_speed": 10}, expect={"distance": {"min": 50}}
    )
    before, summaries = psutil.Process().children(), []
    for out in (tmp_path / "first", tmp_path / "second"):
        options = ["--via", "metadrive", "--sensors", "camera", "--headless", "--out", str(out)]
        assert main(["drive", path, *options]) == 1
        summary = json.loads((out / "summary.json").read_text())
        summaries.append(summary | {"wall_time": 0, "frame_to_command_ms": 0})
        assert any((out / "bag").iterdir())
    assert summaries[0] == summaries[1]
    assert summaries[0]["distance"] == pytest.approx(10, abs=1)
    assert psutil.Process().children() == before


@real
def test_a_crash_in_the_middle_of_a_drive_ends_it(make_drive):
    drive, before = make_drive(via="metadrive"), set(psutil.Process().children())

    def crash():
        (guest,) = set(psutil.Process().children()) - before
        guest.kill()

    with pytest.raises(InputError, match=r"middle of the drive \(ended by signal 9\)"):
        drive.run_with({0.5: crash})


@real
def test_metadrive_dies_with_its_parent():
    code = (
        "from beampilot_benches.metadrive.process import Guest\n"
        "guest = Guest('car', 'Car', 0.01, {}, 0.0); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        parent.stdout.readline()
        (guest,) = psutil.Process(parent.pid).children()
        ending = os.pidfd_open(guest.pid)
        parent.send_signal(signal.SIGKILL)
    assert select.select([ending], [], [], 60)[0]
    os.close(ending)

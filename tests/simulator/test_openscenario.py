import itertools
import math
import random
import re

import numpy as np
import pytest
from openscenario_xml import (
    CAR,
    CONTROLLER,
    OTHER,
    ROADS,
    after,
    ego_meets,
    event,
    follow,
    in_lane,
    lane_change,
    nest,
    private,
    scenario,
    speed,
    teleport,
    trigger,
)

from beampilot_core.errors import InputError
from beampilot_core.msgs import VehicleBox
from beampilot_simulator.body import Body
from beampilot_simulator.openscenario import Player, load_story


@pytest.fixture
def load(tmp_path):
    (tmp_path / "map.xodr").write_text(nest("OpenDRIVE", ROADS))
    (tmp_path / "catalogs").mkdir()

    def load(text, parameters=(), catalog="", encoding="utf-8"):
        entries = nest("OpenSCENARIO/Catalog", catalog, name="things")
        (tmp_path / "catalogs" / "all.xosc").write_text(entries)
        (tmp_path / "test.xosc").write_text(text, encoding=encoding)
        return load_story(tmp_path / "test.xosc", dict(parameters))

    return load


class Drive:
    """The ego goes straight on, at the speed that the file wants."""

    def __init__(self, story):
        start, self.ticks = story.ego, 0
        self.ego = Body(0, start.x, start.y, 0.0, start.yaw, start.length, start.width, 1.5)
        self.player = Player(story, self.ego)

    def until(self, seconds):
        while self.ticks < round(seconds * 100) and not self.player.finished:
            self.ego.speed = self.player.ego_speed
            self.ego.x += self.ego.speed * 0.01
            self.player.step(self.ticks * 0.01, 0)
            self.ticks += 1
        return self

    @property
    def other(self):
        return self.player.within(math.inf)[0]

    @property
    def axle(self):
        return self.other.x - math.cos(self.other.yaw), self.other.y - math.sin(self.other.yaw)


def test_the_start(load):
    story = load(scenario(ego=teleport(in_lane(100, offset=0.5)) + speed(10)))
    assert story.ego == pytest.approx((4, 2, 1.5, 2.5, 1, 101, -1.5, 0, 0, 10))
    assert story.road().at(0)[:2] == pytest.approx((101, -2))
    assert [path.name for path in story.files] == ["test.xosc", "map.xodr"]
    player = Drive(story).player
    (other,) = player.within()
    assert (other.id, other.kind) == (1, VehicleBox.CAR)
    assert (other.x, other.y, other.station, other.offset) == pytest.approx((201, -2, 100, 0))
    assert player.within(50) == []


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        (in_lane(50, 1), (50, 2, math.pi)),
        ('<WorldPosition x="7" y="-3" h="0.2"/>', (7, -3, 0.2)),
        ('<RoadPosition roadId="0" s="9" t="1"><Orientation h="1"/></RoadPosition>', (9, 1, 1)),
        ('<RelativeObjectPosition entityRef="Ego" dx="5" dy="1"/>', (105, -1, 0)),
        ('<RelativeRoadPosition entityRef="Ego" ds="950" dt="-1"/>', (1050, -3, 0)),
        ('<RelativeLanePosition entityRef="Ego" dLane="1" ds="-20" offset="1"/>', (80, 3, 0)),
    ],
    ids=range(6),
)
def test_positions(load, position, expected):
    drive = Drive(load(scenario(other=teleport(position))))
    assert (*drive.axle, abs(drive.other.yaw)) == pytest.approx(expected)


def test_init_waits_for_the_entity_that_a_position_depends_on(load):
    behind = teleport('<RelativeLanePosition entityRef="Other" dLane="0" ds="-30"/>')
    assert load(scenario(ego=behind)).ego.x == pytest.approx(171)


@pytest.mark.parametrize(
    ("how", "seconds"),
    [
        (("linear", "time", 4), 4),
        (("linear", "rate", 2), 5),
        (("cubic", "rate", 3), 5),
        (("sinusoidal", "distance", 30), 6),
        (("linear", "time", 0.5), 2),  # as the car can do no more than 5 m/s^2
    ],
)
def test_a_change_of_speed(load, how, seconds):
    drive = Drive(load(scenario(event(speed(10, *how)))))
    assert drive.until(seconds / 2).other.speed == pytest.approx(5, abs=0.06)
    assert drive.until(seconds).other.speed == pytest.approx(10)
    assert drive.axle[0] == pytest.approx(200 + 5 * seconds, abs=0.06)


def test_a_lane_change_keeps_the_speed_along_its_path(load):
    drive = Drive(load(scenario(event(lane_change(-2, 4)), other=OTHER + speed(10))))
    assert drive.until(2).axle[1] == pytest.approx(-4, abs=0.01)
    assert drive.other.yaw == pytest.approx(-math.asin(math.pi / 2 / 10), abs=1e-3)
    # It loses the integral of v_y^2 / 2v, where v_y peaks at pi / 2.
    assert drive.until(5).axle == pytest.approx((250 - math.pi**2 / 40, -6), abs=0.01)


def test_a_lane_offset_takes_as_long_as_its_acceleration_needs(load):
    how = nest("LaneOffsetActionDynamics", dynamicsShape="cubic", maxLateralAcc=1.5)
    goal = nest("LaneOffsetTarget/AbsoluteTargetLaneOffset", value=1)
    action = private("LateralAction/LaneOffsetAction", how + goal, continuous="false")
    drive = Drive(load(scenario(event(action), other=OTHER + speed(10))))
    assert [drive.until(time).axle[1] for time in (1, 2)] == pytest.approx([-1.5, -1])


def test_a_route_takes_the_turn_that_would_not_be_taken_otherwise(load):
    waypoints = "".join(nest("Waypoint/Position", at) for at in (in_lane(9), in_lane(90, road=2)))
    route = private("RoutingAction/AssignRouteAction/Route", waypoints)
    start = teleport(in_lane(990)) + speed(10)
    stop = trigger(after(9), "StopTrigger")
    assert Drive(load(scenario("", stop, other=start))).until(6.2).axle == pytest.approx((1052, -2))
    story = load(scenario("", stop, ego=start + route, other=start + route))
    turned = 1000 + 52 * math.sin(1), 50 - 52 * math.cos(1)
    assert Drive(story).until(6.2).axle == pytest.approx(turned, abs=0.01)
    assert story.road().at(61)[:2] == pytest.approx(turned, abs=0.01)
    assert Drive(story).player.ego_path(np.array([62.0]))[0] == pytest.approx(turned, abs=0.01)


def test_an_entity_stops_at_a_dead_end(load):
    drive = Drive(load(scenario(other=teleport(in_lane(95, road=1)) + speed(10)))).until(1)
    assert (drive.axle[0], drive.other.speed) == pytest.approx((1100, 0))


def at(x, y):
    return nest("Position/WorldPosition", x=x, y=y)


def test_a_timed_polyline_sets_the_speed(load):
    points = nest("Vertex", at(200, -10), time=0) + nest("Vertex", at(200, 10), time=5)
    timing = nest("Timing", domainAbsoluteRelative="relative", scale=2, offset=1)
    drive = Drive(load(scenario(other=follow(nest("Polyline", points), timing)))).until(4)
    assert (*drive.axle, drive.other.yaw) == pytest.approx((200, -4, math.pi / 2))
    assert drive.other.speed == pytest.approx(2)


def test_a_pedestrian_faces_the_way_that_it_walks_whatever_its_trajectory_says(load):
    box = '<BoundingBox><Center x="0" y="0" z="1"/><Dimensions length="1" width="1" height="2"/>'
    person = nest("Pedestrian", box + "</BoundingBox>", name="p", pedestrianCategory="pedestrian")
    places = (nest("Position/WorldPosition", x=200, y=y, h=3) for y in (-10, 10))
    points = "".join(nest("Vertex", place, time=10 * n) for n, place in enumerate(places))
    timing = nest("Timing", domainAbsoluteRelative="relative", scale=1, offset=0)
    text = scenario(other=follow(nest("Polyline", points), timing), car=person)
    walker = Drive(load(text)).until(4).other
    assert (walker.yaw, walker.speed) == pytest.approx((math.pi / 2, 2))


CORNERS = zip((at(0, 0), at(20, 0), at(20, 20)), (1, math.sqrt(0.5), 1), strict=True)
QUARTER_CIRCLES = [
    nest("Clothoid", at(0, 0), curvature=0.05, curvaturePrime=0, length=31),
    nest(
        "ClothoidSpline",
        nest("ClothoidSplineSegment", curvatureStart=0.05, curvatureEnd=0.05, length=15) * 2,
    ),
    nest(
        "Nurbs",
        "".join(nest("ControlPoint", point, weight=weight) for point, weight in CORNERS)
        + "".join(nest("Knot", value=value) for value in (0, 0, 0, 1, 1, 1)),
        order=3,
    ),
]


@pytest.mark.parametrize("shape", QUARTER_CIRCLES, ids=["clothoid", "spline", "nurbs"])
def test_curved_trajectories(load, shape):
    start = nest("PrivateAction/TeleportAction", at(0, 0)) + speed(10) + follow(shape)
    drive = Drive(load(scenario(ego=start, other=start)))
    expected = pytest.approx((20 * math.sin(1), 20 - 20 * math.cos(1)), abs=0.01)
    assert drive.player.ego_path(np.array([20.0]))[0] == expected
    assert drive.until(2).axle == expected


@pytest.mark.parametrize("start", [-8, -30, -70])  # it waits, gathers speed, or has to hurry
def test_a_synchronized_entity_arrives_on_time_and_at_speed(load, start):
    points = nest("Vertex", at(200, start)) + nest("Vertex", at(200, 50))
    inside = nest("TargetPositionMaster", in_lane(200)) + nest("TargetPosition", in_lane(200))
    steady = nest("TargetDistanceSteadyState", distance=3)
    inside += nest("FinalSpeed/AbsoluteSpeed", steady, value=3)
    action = private("SynchronizeAction", inside, masterEntityRef="Ego")
    text = scenario(event(action, trigger(after(1))), other=follow(nest("Polyline", points)))
    drive = Drive(load(text))
    assert drive.until(9.5).other.speed == pytest.approx(3)
    assert drive.until(10).axle == pytest.approx((200, -2), abs=0.1)


@pytest.mark.parametrize("limits", ["", '<DynamicConstraints maxAcceleration="4" maxSpeed="30"/>'])
def test_a_time_gap_is_kept_from_bumper_to_bumper(load, limits):
    gap = {"entityRef": "Ego", "timeGap": 2, "freespace": "true", "continuous": "true"}
    action = private("LongitudinalAction/LongitudinalDistanceAction", limits, **gap)
    drive = Drive(load(scenario(other=teleport(in_lane(60)) + action))).until(12)
    assert (drive.ego.x - drive.other.x, drive.other.speed) == pytest.approx((24, 10), abs=0.02)


TO_OTHER = {"entityRef": "Other", "rule": "lessThan"}
OTHER_REF = '<EntityRef entityRef="Other"/>'
AHEAD = {"relativeDistanceType": "longitudinal", "freespace": "true"}
ON_ROAD = {"coordinateSystem": "road", **AHEAD}


@pytest.mark.parametrize(
    ("test", "seconds"),
    [
        (ego_meets("TraveledDistanceCondition", value=15), 1.5),
        (ego_meets("ReachPositionCondition", at(130, -2), tolerance=5), 2.5),
        (ego_meets("RelativeDistanceCondition", value=76, **AHEAD, **TO_OTHER), 2),
        (ego_meets("RelativeDistanceCondition", value=76, freespace="false", **TO_OTHER), 2.4),
        (ego_meets("RelativeDistanceCondition", value=76, freespace="true", **TO_OTHER), 2),
        (ego_meets("TimeHeadwayCondition", value=7, **ON_ROAD, **TO_OTHER), 2.6),
        (
            ego_meets(
                "TimeToCollisionCondition",
                nest("TimeToCollisionConditionTarget", OTHER_REF),
                value=8, rule="lessThan", **AHEAD,
            ),
            1.6,
        ),
        (ego_meets("CollisionCondition", OTHER_REF), 9.6),
        (ego_meets("RelativeSpeedCondition", entityRef="Other", value=9, rule="greaterThan"), 0),
        (ego_meets("StandStillCondition", duration=0), 12),
    ],
    ids=range(10),
)  # fmt: skip
def test_conditions_are_met_on_time(load, test, seconds):
    drive = Drive(load(scenario(stop=trigger(test, "StopTrigger")))).until(12)
    assert drive.ticks / 100 == pytest.approx(seconds, abs=0.011)


def test_edges_and_delays(load):
    def ends(*arguments):
        return Drive(load(scenario(stop=trigger(*arguments)))).until(3).ticks / 100

    assert ends(after(1), "StopTrigger", "rising", 0.5) == 1.5
    assert ends(after(0), "StopTrigger", "rising") == 3  # what holds from the first never rises
    assert ends(after(1), "StopTrigger", "falling") == 3


@pytest.mark.parametrize(("priority", "y"), [("parallel", -6), ("override", -4), ("skip", -6)])
def test_an_event_s_priority(load, priority, y):
    events = event(lane_change(-2, 2)) + event(speed(20), trigger(after(1)), "f", priority)
    drive = Drive(load(scenario(events, other=OTHER + speed(10))))
    assert drive.until(1.5).other.speed == (10 if priority == "skip" else 20)
    assert drive.until(3).axle[1] == pytest.approx(y, abs=0.01)


def test_an_event_runs_as_often_as_it_may_and_the_story_ends_after_it(load):
    hop = teleport('<RelativeObjectPosition entityRef="Other" dx="10" dy="0"/>')
    drive = Drive(load(scenario(event(hop, maximumExecutionCount=3)))).until(60)
    assert drive.axle[0] == pytest.approx(230)
    assert 3 < drive.ticks / 100 < 10


def test_one_event_can_wait_for_another_and_delete_an_entity(load):
    state = {
        "storyboardElementType": "event",
        "storyboardElementRef": "e",
        "state": "endTransition",
    }
    ended = trigger(nest("ByValueCondition/StoryboardElementStateCondition", **state))
    delete = nest("GlobalAction/EntityAction", "<DeleteEntityAction/>", entityRef="Other")
    events = event(speed(0, "linear", "time", 2)) + event(delete, ended, "f")
    drive = Drive(load(scenario(events, other=OTHER + speed(10))))
    assert drive.until(1.9).other.braking
    assert drive.until(2.1).player.within() == []


def test_what_the_file_wants_of_the_ego(load):
    lamp = nest("LightType/VehicleLight", vehicleLightType="indicatorRight")
    signal = private("AppearanceAction/LightStateAction", lamp + '<LightState mode="flashing"/>')
    events = event(lane_change(-2, 4)) + event(signal) + event(speed(-2), trigger(after(1)))
    drive = Drive(load(scenario(events, actor="Ego")))
    path = drive.player.ego_path(np.array([0.0, 20.0, 50.0]))
    assert path == pytest.approx(np.array([[100, -2], [120, -4], [150, -6]]))
    assert (drive.player.ego_blinker, drive.player.engaged) == (-1, False)
    assert drive.until(1).player.ego_speed == -2


def test_the_ego_is_engaged_when_its_controller_is_active(load):
    activate = private("ControllerAction/ActivateControllerAction", lateral=1, longitudinal=1)
    text = scenario(event(activate, trigger(after(1))), actor="Ego", controller=CONTROLLER)
    drive = Drive(load(text))
    assert [drive.until(time).player.engaged for time in (0.99, 1)] == [False, True]
    assert Drive(load(scenario(controller=CONTROLLER, minor=0))).player.engaged


def test_with_no_ego_by_name_it_is_the_one_with_a_controller_or_the_first(load):
    assert load(scenario(controller=CONTROLLER).replace("Ego", "Ours")).ego.x == 101
    assert load(scenario().replace("Ego", "Ours")).ego.x == 201


def test_with_no_map_everything_goes_straight_on(load):
    north = teleport(nest("WorldPosition", x=5, y=0, h=math.pi / 2)) + speed(10)
    story = load(scenario(ego=north, other=north, map=""))
    assert story.road().at(100)[:2] == pytest.approx((5, 101))
    assert Drive(story).until(1).axle == pytest.approx((5, 10))


def environment(inside):
    return nest("GlobalAction/EnvironmentAction/Environment", inside)


def test_the_environment(load):
    def seen(inside):
        story = load(scenario(init=environment(inside)))
        return story.light, story.weather, story.visibility, story.friction

    dark = '<Sun elevation="1" illuminance="0.1"/><Fog visualRange="80"/>'
    assert seen(nest("Weather", dark)) == ("night", "fog", 80, None)
    wet = nest("Weather/Precipitation", precipitationType="rain", precipitationIntensity=4)
    wet += '<TimeOfDay dateTime="2020-03-01T19:30:00"/><RoadCondition frictionScaleFactor="0.5"/>'
    assert seen(wet) == ("dusk", "rain", None, 0.5)


def declare(name, value, inside=""):
    return nest("ParameterDeclaration", inside, name=name, parameterType="double", value=value)


def reference(entry, inside=""):
    return nest("CatalogReference", inside, catalogName="things", entryName=entry)


def test_parameters_reach_into_catalogs(load):
    entry = CAR.replace('length="4"', 'length="$long"')
    entry = entry.replace("<Bou", nest("ParameterDeclarations", declare("long", 4)) + "<Bou", 1)
    given = nest(
        "ParameterAssignments/ParameterAssignment", parameterRef="long", value="${2*$half}"
    )
    limit = nest("ConstraintGroup/ValueConstraint", rule="lessThan", value=5)
    text = scenario(car=reference("car", given), parameters=declare("half", 3, limit))
    assert Drive(load(text, catalog=entry)).other.length == 6
    assert Drive(load(text, {"half": "4.5"}, entry)).other.length == 9
    with pytest.raises(InputError, match="half is '7', but must be lessThan '5'"):
        load(text, {"half": "7"}, entry)
    with pytest.raises(InputError, match="unknown parameter 'hlaf'; did you mean 'half'"):
        load(text, {"hlaf": "1"}, entry)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_an_editor_saves_it(load, encoding):
    text = re.sub(r"<(/?)", r"<\1osc:", scenario()).replace("\n", "\r\n")
    text = text.replace("<osc:OpenSCENARIO", '<osc:OpenSCENARIO xmlns:osc="urn:osc"')
    text = '<?xml version="1.0" encoding="UTF-8"?><!-- Straße -->' + text
    assert load(text, encoding=encoding).ego == load(scenario()).ego


REFUSALS = {
    "line 6: <LateralDistanceAction> is not supported": {
        "events": event(private("LateralAction/LateralDistanceAction"))
    },
    "<UserDefinedAction> is not supported": {"events": event("<UserDefinedAction/>")},
    "<TrafficSignalCondition> is not": {
        "stop": trigger(nest("ByValueCondition/TrafficSignalCondition"), "StopTrigger")
    },
    "<GeoPosition> is not supported": {"other": teleport("<GeoPosition/>")},
    "has the attribute 'ofset'": {"other": teleport(in_lane(5, ofset=1))},
    "road 0 has no lane -7": {"events": event(teleport(in_lane(5, -7)))},
    "s=2000 is off road 0": {"other": teleport(in_lane(2000))},
    "names lane -9, which no road has": {"events": event(lane_change(-9, 1))},
    "would teleport the ego": {"events": event(OTHER), "actor": "Ego"},
    "only the ego": {"events": event(private("ActivateControllerAction"))},
    "unknown entity 'Othre'; did you mean": {"events": event(speed(1)), "actor": "Othre"},
    "'Other', which no action gives a position": {"other": speed(1)},
    "supported only in <Init>": {"events": event(environment(""))},
    "dynamicsShape='wavy' is not supported": {"events": event(speed(1, "wavy"))},
    "unknown catalog entry 'bus'": {"car": reference("bus")},
    "version 1.4": {"minor": 4},
    "<LogicFile> cannot read": {"map": '<LogicFile filepath="gone.xodr"/>'},
    "limit of 5,000 acts": {"events": '<Event priority="skip"/>' * 5000},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_cannot_be_played_is_refused_by_name(load, message):
    with pytest.raises(InputError, match=rf"test\.xosc, .*{re.escape(message)}"):
        load(scenario(**REFUSALS[message]))


@pytest.mark.parametrize(("levels", "message"), [(99, "limit of 8 references"), (6, "200,000")])
def test_catalog_references_cannot_multiply_without_end(load, levels, message):
    def trajectory(level):
        inner = nest("TrajectoryRef", reference(f"t{level + 1}"))
        on_next = nest("Position/TrajectoryPosition", inner, s=0)
        vertex = nest("Vertex", at(0, 0) if level == levels else on_next)
        shape = nest("Shape/Polyline", vertex * 9) + nest("Properties", "<Property/>" * 200)
        return nest("Trajectory", shape, name=f"t{level}")

    start = teleport(nest("TrajectoryPosition", nest("TrajectoryRef", reference("t0")), s=0))
    with pytest.raises(InputError, match=message):
        load(scenario(other=start), catalog="".join(map(trajectory, range(10))))


def test_a_damaged_file_is_refused_in_one_line_or_else_plays(load):
    gap = {"entityRef": "Ego", "distance": 9, "freespace": "true", "continuous": "false"}
    actions = lane_change(-2, 1), speed(5, "cubic", "distance", 9), *map(follow, QUARTER_CIRCLES)
    actions += (private("LongitudinalAction/LongitudinalDistanceAction", **gap),)
    events = "".join(event(each, trigger(after(i / 50))) for i, each in enumerate(actions))
    near = ego_meets("TimeHeadwayCondition", value=0, coordinateSystem="road", **AHEAD, **TO_OTHER)
    text = scenario(events, trigger(near, "StopTrigger"), other=OTHER + speed(10))
    values = ["", "0", "-1", "1e-300", "1e12", "-1e12", "nan", "x", "$x", "${1/0}", "a&#10;b"]
    damages = list(itertools.product(re.finditer(r'(?<==")[^"]*', text), values))
    played = 0
    for spot, value in random.Random(0).sample(damages, 150):
        try:
            story = load(text[: spot.start()] + value + text[spot.end() :])
        except InputError as error:
            assert "\n" not in str(error)
            continue
        assert math.isfinite(Drive(story).until(0.15).other.x)
        played += 1
    assert 15 < played < 135

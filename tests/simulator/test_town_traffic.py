"""How SUMO's cars treat a car of ours that is moved by script, and how it is scored."""

import itertools
import math

import pytest

from beampilot_core.errors import InputError
from beampilot_core.msgs import TrafficSignal, VehicleBox

pytest.importorskip("libsumo")
LANE = 1.6  # m from the middle of a road to its first lane's centre
LINE = 7.2  # m from the middle of the crossroads to its stop lines
NOSE = 4.7 / 2


class Puppet:
    """Moves our car in steps of 0.1 s, and keeps what it saw."""

    def __init__(self, world):
        self.world, self.body, self.now = world, world.car.body, 0.0
        self.seen, self.touched = [], False

    def add_car(self, street, before_line, to):
        lane = self.world.town.map.network.streets[street].lanes[0]
        self.world.town.cars.add(lane, lane.line.length - before_line, [street, to])

    def drive(self, time, speed=0.0, curvature=0.0, blinker=0):
        body, world = self.body, self.world
        body.speed = speed
        for _ in range(round(time * 10)):
            world.traffic.step(self.now, blinker)
            world.traffic.step(self.now + 0.09, blinker)
            self.now += 0.1
            heading = body.yaw + speed * curvature * 0.05
            body.x += speed * 0.1 * math.cos(heading)
            body.y += speed * 0.1 * math.sin(heading)
            body.yaw += speed * curvature * 0.1
            body.z = world.car.terrain.under(body).z
            world.lanes.add(body, blinker)
            world.watch()
            others = world.traffic.within()
            self.touched |= any(map(body.touches, others))
            self.seen.append((body.to_box(), [other.to_box() for other in others]))

    def other(self):
        """Return our boxes, and those of the only other car, while it was in sight."""
        return [(own, others[0]) for own, others in self.seen if others]

    def wait_for(self, action, to):
        (link,) = (
            link
            for link in self.world.town.map.network.leaving("from_west")
            if link.target.street == to
        )
        for before in (True, False):  # so that it has only just begun
            while (self.world.town.action(link) == action) == before:
                self.drive(0.1)


@pytest.mark.parametrize("kind", ["priority", "right_before_left"])
@pytest.mark.parametrize("distance", [50, 60, 70])
def test_our_priority_is_respected(town_world, crossroads, kind, distance):
    # It comes from our left, and with nobody about is in the junction just when we would be.
    puppet = Puppet(town_world(crossroads(kind), [-distance - 10, -LANE]))
    puppet.add_car("from_north", 50, "to_south")
    puppet.drive(14, speed=10)
    noses = [it.y - it.length / 2 for own, it in puppet.other() if own.x - NOSE < 0]
    assert min(noses) > 2 * LANE  # it keeps out of our road until we have crossed its lane
    assert puppet.other()[-1][1].y < -LINE


def test_with_nobody_coming_that_car_does_not_wait(town_world, crossroads):
    puppet = Puppet(town_world(crossroads(), [30, -LANE]))
    puppet.add_car("from_north", 50, "to_south")
    puppet.drive(7)
    assert puppet.other()[-1][1].y < 2 * LANE


def test_the_indicator_tells_others_where_we_are_going(town_world, crossroads):
    def goes_first(blinker):
        puppet = Puppet(town_world(crossroads(), [-55, -LANE]))
        puppet.add_car("from_south", 10, "to_east")
        puppet.drive(4.4, speed=10, blinker=blinker)
        return puppet.other()[-1][1].y > -LINE

    assert (goes_first(blinker=-1), goes_first(blinker=0)) == (True, False)


def test_while_we_wait_at_a_line_the_major_road_flows_and_others_queue(town_world, crossroads):
    puppet = Puppet(town_world(crossroads(), [LANE, -LINE - NOSE - 0.3]))
    puppet.add_car("from_west", 60, "to_east")
    puppet.add_car("from_south", 60, "to_north")
    puppet.drive(12)
    speeds = [others[0].speed for _, others in puppet.seen[2:]]
    assert min(speeds) > 0.85 * max(speeds)
    queued = puppet.seen[-1][1][1]
    assert (queued.speed, puppet.touched) == (pytest.approx(0, abs=0.05), False)
    assert 1 < puppet.body.y - NOSE - queued.y - queued.length / 2 < 4


def test_nobody_waits_for_ever_for_a_car_that_stands_on_the_major_road(town_world, crossroads):
    puppet = Puppet(town_world(crossroads(), [-LINE - NOSE - 1, -LANE]))
    puppet.add_car("from_north", 20, "to_south")
    puppet.drive(15)
    assert puppet.other()[-1][1].y < -LINE


@pytest.mark.parametrize("street", ["from_west", "from_east"])
def test_nobody_drives_into_us_inside_the_junction(town_world, crossroads, street):
    puppet = Puppet(town_world(crossroads(), [LANE, -15]))
    puppet.add_car(street, 70, "to_east" if street == "from_west" else "to_west")
    puppet.drive(3, speed=5)
    puppet.drive(12)
    assert puppet.other()[-1][1].speed < 0.1
    puppet.drive(8, speed=5)
    assert (puppet.other()[-1][1].speed > 5, puppet.touched) == (True, False)


def test_an_oncoming_car_stops_for_us_only_when_we_are_on_its_side(town_world, crossroads):
    for y, stops in ((0.5, True), (-0.6, False)):
        puppet = Puppet(town_world(crossroads(), [60, -LANE]))
        puppet.body.y = y
        puppet.add_car("from_east", 120, "to_west")
        puppet.drive(9)
        assert (min(it.speed for _, it in puppet.other()[2:]) < 5, puppet.touched) == (stops, False)


def test_a_bridge_is_no_junction_and_no_collision(town_world, bridge):
    puppet = Puppet(town_world(bridge, [LANE, -60]))
    puppet.drive(5.8, speed=10)
    assert puppet.body.z == pytest.approx(6, abs=0.05)
    under = puppet.world.town.map.network.streets["under"].lanes[0]
    puppet.world.town.cars.add(under, 160, ["under"])
    puppet.drive(6)
    passing = [it for _, it in puppet.other()[2:]]
    assert (passing[-1].x > 10, min(it.speed for it in passing) > 8) == (True, True)
    assert (puppet.touched, puppet.world.lanes.departures) == (False, 0)


def test_traffic_moves_smoothly_and_never_appears_or_vanishes_in_sight(town_world, crossroads):
    puppet = Puppet(town_world(crossroads("traffic_light", lanes=2), [-60, -3 * LANE], traffic=20))
    puppet.drive(90)
    frames = [{box.id: box for box in others} for _, others in puppet.seen]
    assert min(math.hypot(box.x + 60, box.y) for box in frames[0].values()) > 25
    assert (len(frames[-1]) > 5, puppet.touched) == (True, False)
    changes = 0
    for before, after in itertools.pairwise(frames):
        for box in (before.get(id) or after[id] for id in before.keys() ^ after.keys()):
            assert math.hypot(box.x + 60, box.y) > 140
        for old, new in ((before[id], after[id]) for id in before.keys() & after.keys()):
            east, north = new.x - old.x, new.y - old.y
            assert math.hypot(east, north) == pytest.approx(new.speed * 0.1, abs=1e-6)
            if max(abs(new.x), abs(new.y)) < 180:  # short of the U-turns at the map's edge
                assert abs(new.speed - old.speed) < 1.5
            if 20 < abs(new.x) < 180:  # on the open road, it points where it is going
                assert abs(north * math.cos(new.yaw) - east * math.sin(new.yaw)) < 0.08
                changes += abs(old.y) > 2 * LANE >= abs(new.y)
    assert changes > 2  # they do get past us


def test_traffic_stays_out_of_a_blocked_street_and_stops_if_it_is_in_it(town_world, crossroads):
    obstacles = [{"at": [LANE, 90]}]
    puppet = Puppet(town_world(crossroads(), [60, -LANE], obstacles=obstacles, traffic=8))
    lane = puppet.world.town.map.network.streets["to_north"].lanes[0]
    trapped = puppet.world.town.cars.add(lane, 10, ["to_north"]).body
    puppet.drive(40)
    boxes = [box for _, others in puppet.seen for box in others]
    assert {box.id for box in boxes if box.x > 0 and box.y > 10} == {trapped.id}
    assert 0.5 < 89.75 - trapped.y - trapped.length / 2 < 3


def test_two_cars_that_each_need_the_others_lane_do_not_stand_for_ever(town_world, crossroads):
    import libsumo

    puppet = Puppet(town_world(crossroads(lanes=2), [60, -3 * LANE]))
    lanes, cars = puppet.world.town.map.network.streets["from_west"].lanes, []
    for lane, to in zip(lanes, ("to_north", "to_south"), strict=True):
        car = puppet.world.town.cars.add(lane, 10, ["from_west", to])
        libsumo.vehicle.moveTo(car.name, lane.id, lane.sumo_length - 0.2)
        cars.append(car.body)
    puppet.drive(10)
    assert len(puppet.seen[1][1]) == 2
    assert min(car.x for car in cars) > -LINE


def test_one_seed_gives_one_traffic(town_world, crossroads):
    def places(seed):
        puppet = Puppet(town_world(crossroads(), [-60, -LANE], traffic=10, seed=seed))
        puppet.drive(10)
        return [(box.x, box.y) for box in puppet.seen[-1][1]]

    assert places(1) == places(1) != places(2)


def test_a_second_town_in_one_process_is_refused(town_world, crossroads):
    from beampilot_simulator.town.town import Town

    world = town_world(crossroads(), [-60, -LANE])
    with pytest.raises(InputError, match="one town at a time"):
        Town(world.town.map, 0, 0).open()


@pytest.mark.parametrize(
    ("light", "runs"), [(TrafficSignal.RED, 1), (TrafficSignal.YELLOW, 0), (TrafficSignal.GO, 0)]
)
def test_a_light_counts_as_it_was_when_the_bumper_crossed(town_world, crossroads, light, runs):
    puppet = Puppet(town_world(crossroads("traffic_light"), [-LINE - NOSE - 1, -LANE]))
    puppet.wait_for(light, "to_east")
    (signal, *_) = (s for s in puppet.world.signals() if s.x == pytest.approx(-LINE))
    assert signal.action == light
    puppet.drive(15, speed=2)  # slowly, so that yellow has turned red long before we are through
    assert puppet.world.violations() == (runs, 0)


@pytest.mark.parametrize(("turning", "runs"), [(False, 0), (True, 1)])
def test_the_light_that_counts_is_the_one_for_the_way_taken(town_world, crossroads, turning, runs):
    import libsumo

    puppet = Puppet(town_world(crossroads("traffic_light"), [-15, -LANE]))
    links = puppet.world.town.map.network.links
    red = {link.light[1] for link in links if link.light and link.turn == 1}
    state = "".join("r" if index in red else "G" for index in range(16))
    libsumo.trafficlight.setRedYellowGreenState("middle", state)
    puppet.drive(1.6, speed=5)
    puppet.drive(2.7, speed=5, curvature=turning * math.pi / 2 / 13.5, blinker=turning)
    puppet.drive(4, speed=5)
    assert (puppet.world.violations(), puppet.world.lanes.departures) == ((runs, 0), 0)


@pytest.mark.parametrize(("wait", "runs"), [(0, 1), (1, 0)])
def test_a_stop_sign_needs_a_stop(town_world, crossroads, wait, runs):
    puppet = Puppet(town_world(crossroads("priority_stop"), [LANE, -22]))
    puppet.drive(2, speed=5)
    puppet.drive(wait)
    puppet.drive(6, speed=5)
    assert puppet.world.violations() == (0, runs)


@pytest.mark.parametrize(("blinker", "departures"), [(0, 1), (1, 0)])
def test_only_an_unsignalled_move_is_a_departure(town_world, crossroads, blinker, departures):
    world = town_world(crossroads(lanes=2), [-180, -3 * LANE], [-80, -3 * LANE])
    puppet = Puppet(world)
    for curvature in (0.008, -0.008):
        puppet.drive(2, speed=10, curvature=curvature, blinker=blinker)
    puppet.drive(1, speed=10)
    assert (world.lanes.departures, world.lanes.lane(puppet.body)) == (departures, 1)
    assert world.completion() == pytest.approx(0.5, abs=0.02)
    assert puppet.body.y == pytest.approx(-LANE, abs=0.1)


def test_a_car_that_has_gone_leaves_no_route_in_sumo(town_world, crossroads):
    import libsumo

    puppet = Puppet(town_world(crossroads(), [30, -LANE]))
    puppet.add_car("from_north", 50, "to_south")
    puppet.drive(1)
    name, _ = puppet.world.town.cars.driving.popitem()
    libsumo.vehicle.remove(name)
    puppet.drive(1)
    assert name not in libsumo.route.getIDList()


def test_a_town_has_people_cyclists_lorries_and_parked_cars(town_world):
    users = {"pedestrians": 30, "cyclists": 4, "lorries": 3, "parked_cars": 20}
    world = town_world("berlin", seed=3, road_users=users)
    for tick in range(500):
        world.traffic.step(tick * 0.01, 0)
    speeds = {}
    for body in world.traffic.within():
        speeds.setdefault(body.kind, []).append(body.speed)
    box = VehicleBox
    assert set(speeds) == {box.PEDESTRIAN, box.CYCLIST, box.LORRY, box.CAR}
    assert max(speeds[box.CAR]) == 0 and max(speeds[box.CYCLIST]) < 7.5
    assert 1 < max(speeds[box.PEDESTRIAN]) < 3


def test_with_no_trip_the_car_keeps_a_towns_lane_and_stops_for_an_actor(make_drive, crossroads):
    ego = {"at": [-150, -1.6], "speed": 10, "set_speed": 10}
    drive = make_drive(map=crossroads(), duration=26, ego=ego, actors=[{"kind": "bus", "gap": 200}])
    summary = drive.run()
    assert (summary["collisions"], summary["lane_departures"], summary["disengagements"]) == (
        0,
        0,
        0,
    )
    assert 185 < summary["distance"] < 200 and "goal" not in summary

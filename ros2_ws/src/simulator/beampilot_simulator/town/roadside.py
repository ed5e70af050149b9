"""Those beside a town's lanes: SUMO's pedestrians, and cars that are parked at the kerb."""

import cmath
import itertools
import math
import random
from collections.abc import Sequence

import libsumo
import numpy as np

from beampilot_core.msgs import VehicleBox
from beampilot_simulator.body import Body
from beampilot_simulator.road_users import SIZES, RoadUsers
from beampilot_simulator.solids import GUTTER
from beampilot_simulator.town.cars import STEP
from beampilot_simulator.town.locator import Locator
from beampilot_simulator.town.network import Lane, Network

FIRST_ID = 2**29  # above SUMO's cars, and below obstacles
RING, FIRST_RING, LOST = (110.0, 200.0), (15.0, 200.0), 230.0  # m, as for the cars
BAY, JUNCTION_CLEARANCE = 7.0, 20.0  # m of kerb for a parked car; m from the end of its street
FOLLOW_TIME, BRISK, NIMBLE = 0.4, 2.0, 3.0  # s, m/s and m/s^2
# People wait at the kerb for a car of ours that is within so many m and s. SUMO's would step out
# wherever they have the right of way, however near it is.
NEAR_CAR, NEAR_TIME, STROLL = 6.0, 3.0, 1.39  # and m/s, at which they walk on
ELBOW_ROOM = 0.7  # m from a person's middle to a car that they walk round
PARKED_GAP = (0.1, 0.5)  # m between a parked car and the lane


class Bystander:
    """One whose box moves straight from one of SUMO's steps to the next."""

    def __init__(self, body: Body) -> None:
        self.body, self.name = body, str(body.id)
        self.front = self._last = body.x, body.y, body.z
        self.waiting = False

    def move_to(self, place: tuple[float, float, float], cars: Sequence[Body]) -> None:
        """SUMO's people jump between the stripes of a footway, so the box follows at a walk."""
        body, (x, y, _) = self.body, self.front
        wanted = (complex(place[0] - x, place[1] - y)) / FOLLOW_TIME
        wanted *= min(BRISK / max(abs(wanted), 1e-9), 1.0)
        change = wanted - cmath.rect(body.speed, body.yaw)
        velocity = wanted - change * max(1 - NIMBLE * STEP / max(abs(change), 1e-9), 0.0)
        for car in cars:
            velocity = _around(car, x, y, velocity)
        self._last, self.front = (
            self.front,
            (x + velocity.real * STEP, y + velocity.imag * STEP, place[2]),
        )
        body.speed = abs(velocity)
        if body.speed > 0.01:
            body.yaw = cmath.phase(velocity)

    def place(self, share: float) -> Body:
        body, ends = self.body, zip(self._last, self.front, strict=True)
        body.x, body.y, body.z = (start + (end - start) * share for start, end in ends)
        return body


class Roadside:
    """Keeps so many of each around some places."""

    def __init__(self, network: Network, wanted: RoadUsers, seed: int) -> None:
        self._network, self._wanted = network, wanted
        self._random = random.Random(f"roadside {seed}")
        self._numbers = itertools.count(FIRST_ID)
        self._walking: dict[str, Bystander] = {}
        self._setting_off: list[str] = []
        self._parked: dict[int, Bystander] = {}  # by their spot
        self._locator = Locator(network) if wanted.parked_cars or wanted.pedestrians else None
        self._spots = [
            (street.lanes[0], along)
            for street in (network.streets.values() if wanted != RoadUsers() else ())
            for along in np.arange(BAY, street.lanes[0].line.length - BAY, BAY).tolist()
        ]
        self._places = np.reshape([lane.line.pose(at)[:2] for lane, at in self._spots], (-1, 2))

    @property
    def everyone(self) -> list[Bystander]:
        return [*self._walking.values(), *self._parked.values()]

    def read(self, guests: Sequence[Body]) -> None:
        """Note where SUMO's step has left the people. Those who have arrived have gone indoors."""
        if not self._wanted.pedestrians:
            return
        present = set(libsumo.person.getIDList())
        self._walking = {name: each for name, each in self._walking.items() if name in present}
        for name, each in self._walking.items():
            place = libsumo.person.getPosition3D(name)
            if (waiting := self._must_wait(each, place, guests)) != each.waiting:
                libsumo.person.setSpeed(name, 0.0 if waiting else STROLL)
            each.waiting = waiting
            each.move_to(each.front if waiting else place, guests)
        for name in filter(present.__contains__, self._setting_off):
            place, size = libsumo.person.getPosition3D(name), SIZES[VehicleBox.PEDESTRIAN]
            x, y, z = place
            self._walking[name] = Bystander(
                Body(int(name), x, y, z, 0.0, *size, kind=VehicleBox.PEDESTRIAN)
            )
        self._setting_off = []

    def _must_wait(self, person: Bystander, to: Sequence[float], guests: Sequence[Body]) -> bool:
        x, y, _ = person.front
        coming = any(
            math.hypot(x - car.x, y - car.y) < NEAR_CAR + NEAR_TIME * car.speed
            and car.relative(x, y)[0] > -car.length / 2
            for car in guests
            if car.speed > 0.3
        )
        if not coming or self._locator is None:
            return False
        if person.waiting:
            return True
        # Its box follows SUMO's person, who is a step further on.
        beyond = 2 * to[0] - x, 2 * to[1] - y, to[2]
        there, here = (self._locator.match(place).off_road for place in (beyond, person.front))
        return there < min(here - GUTTER / 4, 0.0) and here > -GUTTER

    def tend(self, centres: Sequence[tuple[float, float]], first: bool) -> None:
        if not self._spots:
            return
        for name, each in list(self._walking.items()):
            if min(math.dist(each.front[:2], centre) for centre in centres) > LOST:
                libsumo.person.remove(self._walking.pop(name).name)
        distances = np.linalg.norm(self._places - np.array(centres)[:, None], axis=2).min(axis=0)
        self._parked = {spot: car for spot, car in self._parked.items() if distances[spot] < LOST}
        near, far = FIRST_RING if first else RING
        free = np.flatnonzero((distances > near) & (distances < far)).tolist()
        around = np.flatnonzero(distances < far).tolist()
        for _ in range(self._wanted.pedestrians * len(centres) - len(self._walking) if free else 0):
            self._set_off(*(self._spots[self._random.choice(each)] for each in (free, around)))
        for _ in range(self._wanted.parked_cars * len(centres) - len(self._parked) if free else 0):
            self._park(self._random.choice(free))

    def _set_off(self, start: tuple[Lane, float], goal: tuple[Lane, float]) -> None:
        """Have someone walk between two places, if both streets and the way between allow it."""
        (origin, _), (end, _) = start, goal
        if not (_walkable(origin.street) and _walkable(end.street)):
            return
        first, last = (at * lane.sumo_length / lane.line.length for lane, at in (start, goal))
        stages = libsumo.simulation.findIntermodalRoute(origin.street, end.street)
        if stages and stages[0].edges:
            self._setting_off.append(name := str(next(self._numbers)))
            libsumo.person.add(name, origin.street, first)
            libsumo.person.appendWalkingStage(name, stages[0].edges, last)

    def _park(self, spot: int) -> None:
        lane, along = self._spots[spot]
        clear = JUNCTION_CLEARANCE < along < lane.line.length - JUNCTION_CLEARANCE
        if spot in self._parked or not clear or self._locator is None:
            return
        size, (x, y, z, yaw) = SIZES[VehicleBox.CAR], lane.line.pose(along)
        aside = (lane.width + size[1]) / 2 + self._random.uniform(*PARKED_GAP)
        aside *= 1 if self._network.keep_left else -1
        body = Body(
            next(self._numbers), x - aside * math.sin(yaw), y + aside * math.cos(yaw), z, yaw, *size
        )
        # On a bend, or beside another street, it might stand in a lane.
        if all(self._locator.match((*corner, z)).off_road > 0 for corner in body.corners()):
            self._parked[spot] = Bystander(body)


def _around(car: Body, x: float, y: float, velocity: complex) -> complex:
    """Return a person's velocity, less any part of it that would take them into a car."""
    ahead, left = car.relative(x, y)
    end, side = abs(ahead) - car.length / 2, abs(left) - car.width / 2
    if max(end, side) > ELBOW_ROOM:
        return velocity
    outward = math.copysign(1, ahead) if end > side else 1j * math.copysign(1, left)
    outward *= cmath.rect(1.0, car.yaw)
    return velocity - outward * min((velocity / outward).real, 0.0)


def _walkable(street: str) -> bool:
    return "pedestrian" not in libsumo.lane.getDisallowed(f"{street}_0")

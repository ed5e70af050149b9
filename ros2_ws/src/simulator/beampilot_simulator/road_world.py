"""One road as a world: a scenario's `road`, or the one that a lane of a map leads along."""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp
from beampilot_simulator.body import Body
from beampilot_simulator.cross_section import OURS
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.lane_keeping import RoadLanes
from beampilot_simulator.road import STEP, Road
from beampilot_simulator.road_graph import NODE_ERROR, NODE_SPACING, Chain, road_graph
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.solids import GUTTER, KERB, between, triangles
from beampilot_simulator.traffic import Traffic
from beampilot_simulator.trip import Obstacle, Place, Point, check_near_road
from beampilot_simulator.world import World, block, place_by_gap

OVERRUN = 50.0  # m of road that a trip has beyond the last segment, so that it can end there
LAND_WIDTHS = (2.0, 5.0, 10.0, 20.0, 40.0, 80.0)  # m


class RoadWorld(World):
    def __init__(
        self, scenario: Scenario, road: Road, start: tuple[float, float, float, float] | None = None
    ) -> None:
        """The car is at `start`, a pose, or else level with station 0 in the scenario's lane."""
        self._road, trip = road, scenario.trip
        self._end = road.length + (OVERRUN if trip else 0.0)
        right, left = float(road.lanes.borders.min()), float(road.lanes.borders.max())
        self._middle, self._radius = (left + right) / 2, (left - right) / 2
        offset = 0.0 if scenario.road is None else scenario.ego.lane * road.layout.lane_step
        self.car = EgoCar(scenario, road, start or road.at(0.0, offset)[:4])
        self.traffic = Traffic(scenario, road, self.car.body)
        self.lanes = RoadLanes(road, self.car.spec)
        self.obstacles = [self._block(*each) for each in enumerate(scenario.obstacles)]
        self.stations = [self._point(at, "a fuel station") for at in scenario.fuel.stations]
        self.stops = [self._point(at, "a stop") for at in (trip.stops if trip else ())]
        self._goal_station = road.length
        if trip and trip.to:
            self._goal_station, offset = self._locate(trip.to, "trip.to")
        elif trip and trip.distance:
            self._goal_station = trip.distance
        if trip and not trip.to:  # in the lane that ours has become by then
            lanes, end = road.lanes, self._goal_station
            ours = [lanes.centre(k, end) for k in lanes.lanes(end) if lanes.directions[k] == OURS]
            offset = ours[int(abs(np.array(ours) - offset).argmin())]
        if trip:
            self.stops.append(self._ground_at(self._goal_station, offset))

    @property
    def road(self) -> Road:
        return self._road

    def ended(self) -> bool:
        return self.car.body.station >= self._end

    def completion(self) -> float:
        return clamp(self.car.body.station / (self._goal_station or math.inf), 0.0, 1.0)

    def roads(self) -> msgs.RoadGraph:
        road, layout = self.road, self.road.layout
        mapped = road.stations <= self._end
        bending = np.hypot(road.curvature, np.gradient(road.grade, STEP))[mapped]
        # A chord of length s misses a bend by s^2 / 8 times its curvature.
        nodes = np.cumsum(np.maximum(np.sqrt(bending / (8 * NODE_ERROR)), 1 / NODE_SPACING)) * STEP
        count = math.ceil(nodes[-1])
        stations = np.interp(np.linspace(0, nodes[-1], count + 1), nodes, road.stations[mapped])
        tapers = [] if road.lanes.even else road.lanes.knots[road.lanes.knots < stations[-1]]
        stations = np.union1d(stations, tapers)
        stations = stations[np.diff(stations, prepend=-math.inf) > STEP / 2]
        keep_left, (kerb, *_, far) = layout.keep == "left", road.lanes.borders_along(stations)
        points, radii = road.points(stations, (kerb + far) / 2), abs(far - kerb) / 2
        chains = []
        for node, station in enumerate(((stations[:-1] + stations[1:]) / 2).tolist()):
            # The graph's lanes are all equally wide, so one that tapers counts from half its width.
            widths = {slot: road.lanes.width(slot, station) for slot in road.lanes.lanes(station)}
            least = max(widths.values()) / 2
            ways = [road.lanes.directions[slot] for slot, width in widths.items() if width > least]
            lanes = "".join("+" if way == OURS else "-" for way in ways)[:: 1 if keep_left else -1]
            ends, radius = points[node : node + 2], float(radii[node : node + 2].mean())
            chains.append(Chain((node, node + 1), ends, radius, lanes, layout.speed_limit))
        return road_graph(chains, keep_left)

    def ground(self) -> Floats:
        from scipy.spatial import KDTree  # slow to load, and only rays need the ground

        road = self.road
        bent = (
            (road.curvature != 0) | (np.gradient(road.grade) != 0) | (np.gradient(road.bank) != 0)
        )
        stations = road.stations[np.arange(len(bent)) % np.where(bent, 4, 20) == 0]
        middles = KDTree(road.points(road.stations[::4], self._middle)[:, :2])
        lines = []
        for side in (-1, 1):
            edge = self._radius + GUTTER
            foot = road.points(stations, self._middle + side * edge)
            kerb = foot + np.array([0.0, 0.0, KERB])
            land = kerb.copy()
            # Level land reaches out for as long as no other part of the road is nearer.
            for width in LAND_WIDTHS:
                far = road.points(stations, self._middle + side * (edge + width))[:, :2]
                own = middles.query(far)[0] > 0.98 * (edge + width)
                land[own, :2] = far[own]
            lines += [foot, kerb, land][::side]
        return triangles(between(np.array(lines[:-1]), np.array(lines[1:])))

    def _locate(self, place: Place, where: str) -> tuple[float, float]:
        road = self.road
        misses = (np.column_stack([road.x, road.y, road.z])[:, : len(place)] - place) ** 2
        distances = np.sqrt(misses.sum(axis=1))[road.stations <= self._end]
        check_near_road(float(distances.min()), where)
        return road.locate(place[0], place[1], float(road.stations[distances.argmin()]))

    def _ground_at(self, station: float, offset: float) -> Point:
        reach = self._radius + GUTTER
        paved = clamp(offset, self._middle - reach, self._middle + reach)
        x, y, *_ = self.road.at(station, offset)
        return x, y, self.road.at(station, paved).z + (KERB if paved != offset else 0.0)

    def _point(self, place: Place, where: str) -> Point:
        return self._ground_at(*self._locate(place, where))

    def _block(self, number: int, obstacle: Obstacle) -> Body:
        if obstacle.at is not None:
            station, offset = self._locate(obstacle.at, f"obstacles[{number}].at")
        else:
            station, offset = place_by_gap(number, obstacle, self.road, self.car.body)
        return block(number, obstacle, self._ground_at(station, offset), self.road.at(station))

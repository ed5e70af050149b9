"""An OpenSCENARIO file as a world."""

import math

from beampilot_core.arrays import Floats
from beampilot_core.daemon import TICK
from beampilot_simulator.body import Body
from beampilot_simulator.openscenario import Player
from beampilot_simulator.road_world import RoadWorld
from beampilot_simulator.scenario import StoryScenario
from beampilot_simulator.world import Orders

# A file may wait for ever, for something that can no longer happen. So its drive also ends after
# so many s at rest, and so many s with every other entity this many m behind and falling back.
STANDSTILL, ALONE, LEFT_BEHIND = 60, 15, 60.0


class StoryWorld(RoadWorld):
    """Its storyboard moves the others, says when the drive is over, and gives our driver orders."""

    traffic: Player

    def __init__(self, scenario: StoryScenario) -> None:
        story, ego = scenario.story, scenario.story.ego
        super().__init__(scenario, story.road(), (ego.x, ego.y, ego.z, ego.yaw))
        self.traffic = Player(story, self.car.body)
        self._ticks = self._resting = self._alone = 0

    def ended(self) -> bool:
        """Call once a tick."""
        self._ticks += 1
        if self._ticks % round(1 / TICK) == 0:
            others = self.traffic.within(math.inf)
            self._resting = (self._resting + 1) * self.car.at_rest
            self._alone = (self._alone + 1) * (bool(others) and all(map(self._falls_back, others)))
        stalled = self._resting > STANDSTILL or self._alone > ALONE
        return self.traffic.finished or stalled or super().ended()

    def _falls_back(self, other: Body) -> bool:
        ego = self.car.body
        return other.station < ego.station - LEFT_BEHIND and other.speed < ego.speed

    def course(self, distances: Floats) -> Floats:
        return self.traffic.ego_path(distances)

    def orders(self) -> Orders:
        return Orders(self.traffic.ego_speed, self.traffic.engaged, self.traffic.ego_blinker)

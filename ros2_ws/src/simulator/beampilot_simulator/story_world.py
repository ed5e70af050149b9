"""An OpenSCENARIO file as a world."""

from beampilot_core.arrays import Floats
from beampilot_simulator.openscenario import Player
from beampilot_simulator.road_world import RoadWorld
from beampilot_simulator.scenario import StoryScenario
from beampilot_simulator.world import Orders


class StoryWorld(RoadWorld):
    """Its storyboard moves the others, says when the drive is over, and gives our driver orders."""

    traffic: Player

    def __init__(self, scenario: StoryScenario) -> None:
        story, ego = scenario.story, scenario.story.ego
        super().__init__(scenario, story.road(), (ego.x, ego.y, ego.z, ego.yaw))
        self.traffic = Player(story, self.car.body)

    def ended(self) -> bool:
        return self.traffic.finished or super().ended()

    def course(self, distances: Floats) -> Floats:
        return self.traffic.ego_path(distances)

    def orders(self) -> Orders:
        return Orders(self.traffic.ego_speed, self.traffic.engaged, self.traffic.ego_blinker)

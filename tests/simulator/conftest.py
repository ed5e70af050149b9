import pytest


@pytest.fixture
def town_world(maps):
    """Open a scenario's town. The test moves our car's body about, as a puppet."""
    from beampilot_simulator.scenario import parse_scenario
    from beampilot_simulator.town.world import TownWorld, make_town

    opened = []

    def make(file, start=None, goal=None, **keys):
        while opened:
            opened.pop().close()
        trip = {"trip": {"from": start, "to": goal or start}} if start else {}
        scenario = parse_scenario({"map": file, **trip, **keys})
        world = TownWorld(scenario, make_town(scenario))
        world.open()
        opened.append(world)
        return world

    yield make
    while opened:
        opened.pop().close()

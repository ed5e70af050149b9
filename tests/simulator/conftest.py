import subprocess
from pathlib import Path

import pytest

ARMS = {"west": (-200, 0), "east": (200, 0), "south": (0, -200), "north": (0, 200)}


@pytest.fixture(scope="session")
def maps(tmp_path_factory):
    """A folder for maps. What is derived from them is kept out of the user's cache."""
    pytest.importorskip("libsumo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield tmp_path_factory.mktemp("maps")


@pytest.fixture(scope="session")
def network(maps):
    """Make a SUMO network, once, from the attributes of its nodes and edges."""
    import sumo

    def make(name, nodes, edges, *options):
        net = maps / f"{name}.net.xml"
        if not net.exists():
            for tag, items in (("node", nodes), ("edge", edges)):
                rows = (" ".join(f'{k}="{v}"' for k, v in item.items()) for item in items)
                text = "".join(f"<{tag} {row}/>" for row in rows)
                (maps / f"{tag}s.xml").write_text(f"<{tag}s>{text}</{tag}s>")
            program = Path(sumo.SUMO_HOME, "bin", "netconvert")
            files = ["-n", "nodes.xml", "-e", "edges.xml", "-o", net.name, "-X", "never"]
            command = [program, *files, "--offset.disable-normalization", *options]
            subprocess.run(command, cwd=maps, check=True, capture_output=True)
        return str(net)

    return make


@pytest.fixture(scope="session")
def crossroads(network):
    """Four arms of 200 m around the origin. West to east is the major road."""

    def make(kind="priority", lanes=1, left=False):
        nodes = [{"id": "middle", "x": 0, "y": 0, "type": kind}]
        nodes += [{"id": arm, "x": x, "y": y} for arm, (x, y) in ARMS.items()]
        edges = [
            {"id": f"{way}_{arm}", "from": start, "to": end, "speed": 12}
            | ({"priority": 1} if x == 0 else {"priority": 2, "numLanes": lanes})
            for arm, (x, _) in ARMS.items()
            for way, start, end in (("from", arm, "middle"), ("to", "middle", arm))
        ]
        return network(f"{kind}{lanes}{left}", nodes, edges, "--lefthand", str(left))

    return make


@pytest.fixture(scope="session")
def bridge(network):
    """A road from the south that climbs over one from the west, 6 m above the origin."""
    nodes = [{"id": arm, "x": x, "y": y, "z": 0} for arm, (x, y) in ARMS.items()]
    edges = [
        {"id": "under", "from": "west", "to": "east", "speed": 12},
        {"id": "over", "from": "south", "to": "north", "speed": 12}
        | {"shape": "0,-200,0 0,-120,0 0,-20,6 0,20,6 0,120,0 0,200,0"},
    ]
    return network("bridge", nodes, edges)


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

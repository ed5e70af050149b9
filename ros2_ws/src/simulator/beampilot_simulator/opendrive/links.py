"""Join a map's roads at their ends, both ways, whichever of the two the file says it on."""

import math

from beampilot_simulator.opendrive.network import Link, MapRoad
from beampilot_simulator.xml_files import Node

ENDS = {"successor": 1, "predecessor": -1}  # the direction that leads to each
CONTACTS = {"end": 1, "start": -1}

Pairs = list[tuple[int, int]]
End = tuple[MapRoad, int]


def connect(root: Node, roads: dict[str, MapRoad]) -> None:
    """Fill in each road's `links`. A link to a road that was cut from the map is a dead end."""
    joints: list[tuple[End, End, Pairs]] = []
    at_junction: dict[tuple[MapRoad, str], list[int]] = {}
    for node in root.all("road"):
        road = roads[node.text("id")]
        for tag, end in ENDS.items():
            for link in node.all("link", tag):
                target = link.text("elementId", "")
                if link.text("elementType", "road") == "junction":
                    at_junction.setdefault((road, target), []).append(end)
                elif other := roads.get(target):
                    contact = CONTACTS.get(link.text("contactPoint", ""))
                    lanes = road.last_section(end).lanes
                    pairs = [(n, to) for n, lane in lanes.items() for to in lane.links.get(end, [])]
                    joints.append(((road, end), (other, contact or _near(other, road, end)), pairs))
    for junction in root.all("junction"):
        for node in junction.all("connection"):
            incoming = roads.get(node.text("incomingRoad", ""))
            other = roads.get(node.text("connectingRoad", node.text("linkedRoad", "")))
            ends = at_junction.get((incoming, junction.text("id"))) if incoming else None
            if incoming and other and ends:
                contact = CONTACTS.get(node.text("contactPoint", ""), -1)
                end = ends[0] if len(ends) == 1 else _near(incoming, other, contact)
                pairs = [(int(n.number("from")), int(n.number("to"))) for n in node.all("laneLink")]
                joints.append(((incoming, end), (other, contact), pairs))
    # What a road says of itself comes first, and so wins a tie.
    joints += [(b, a, [(to, n) for n, to in pairs]) for a, b, pairs in joints]
    links: dict[tuple[End, End], Link] = {}
    for (road, end), (other, contact), pairs in joints:
        key = (road, end), (other, contact)
        if key not in links:
            links[key] = Link(other, -contact, [])
            road.links[end].append(links[key])
        own, theirs = road.last_section(end).lanes, other.last_section(contact).lanes
        links[key].lanes.extend((n, to) for n, to in pairs if n in own and to in theirs and n * to)


def _near(road: MapRoad, other: MapRoad, other_end: int) -> int:
    """Return the end of a road that is nearer to an end of another."""
    point = other.curve.at(other.exit(other_end))[:2]
    return min((-1, 1), key=lambda end: math.dist(road.curve.at(road.exit(end))[:2], point))

"""Read ASAM OpenDRIVE maps, and find places, routes and lanes on them."""

from beampilot_simulator.opendrive.network import Network
from beampilot_simulator.opendrive.reader import read_opendrive
from beampilot_simulator.opendrive.survey import lane_road

__all__ = ["Network", "lane_road", "read_opendrive"]

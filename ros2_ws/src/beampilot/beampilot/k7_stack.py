"""The daemons that drive the K7, apart from its camera and its display."""

from beampilot.graph import ASSIST
from beampilot_core.daemon import Daemon
from beampilot_perception.model import Model
from beampilot_vehicle_k7.car.panda_can import PandaCan

K7_STACK: tuple[type[Daemon], ...] = (PandaCan, Model, *ASSIST)

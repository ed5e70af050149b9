"""The topic between the bridge and screen capture."""

from beampilot_core import msgs
from beampilot_core.topics import LATCHED, Topic

GAME_CAMERA = Topic("camera/game", msgs.GameCamera, LATCHED, "The game's confirmed view.")

"""Play ASAM OpenSCENARIO 1.0 to 1.3 files. docs/openscenario.md says what is supported."""

from beampilot_simulator.openscenario.player import Player
from beampilot_simulator.openscenario.story import EgoStart, Story, load_story
from beampilot_simulator.openscenario.variations import Variation, is_variation, read_variation

__all__ = [
    "EgoStart",
    "Player",
    "Story",
    "Variation",
    "is_variation",
    "load_story",
    "read_variation",
]

"""Notice from heartbeats that a node has stopped, or that it runs twice."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from beampilot_core import msgs
from beampilot_planning.gates import RIVAL_MEMORY, TAKE_OVER, Fault

MAX_SILENCE = 0.37  # s; two beats and a bit
WHEEL = "uinput"  # it moves the car, but publishes nothing that could go stale
FORGET = 15.0  # s, by when a launch has restarted it; any other was ended on purpose


@dataclass
class _Node:
    beat: msgs.Heartbeat
    heard: float
    former_life: int = -1
    rivalled: float = -math.inf


class RollCall:
    """Times are on the steady clock."""

    def __init__(self) -> None:
        self._nodes: dict[str, _Node] = {}

    def hear(self, time: float, beat: msgs.Heartbeat) -> None:
        node = self._nodes.setdefault(beat.node, _Node(beat, time))
        if beat.life != node.beat.life:
            if beat.life == node.former_life:  # after a restart, the former never speaks again
                node.rivalled = time
            node.former_life = node.beat.life
        node.beat, node.heard = beat, time

    def faults(self, time: float) -> Iterator[Fault]:
        for name, node in self._nodes.items():
            if node.beat.essential and time - node.rivalled < RIVAL_MEMORY:
                remedy = "Stop one, or give each stack its own namespace."
                yield Fault(f"second_{name}", f"two {name} nodes are running", remedy)
            if name == WHEEL and MAX_SILENCE < time - node.heard < FORGET:
                yield Fault(f"{name}_stale", "the virtual wheel has stopped", TAKE_OVER)

    def absences(self, time: float) -> Iterator[msgs.Alert]:
        for name, node in self._nodes.items():
            if MAX_SILENCE < time - node.heard < FORGET:
                level = msgs.Alert.WARNING if node.beat.essential else msgs.Alert.INFO
                yield msgs.Alert(f"{name}_silent", level, f"the {name} node has stopped", "")

"""Every node of every backend. Importing this needs all the extras."""

from beampilot import beamng_graph, graph, k7_graph
from beampilot.k7_stack import K7_STACK
from beampilot.replay.node import Replay
from beampilot_core.daemon import Daemon
from beampilot_simulator.fleet import Fleet

DAEMONS: tuple[type[Daemon], ...] = tuple(
    dict.fromkeys(
        (*graph.DAEMONS, *beamng_graph.DAEMONS, *K7_STACK, *k7_graph.DAEMONS, Fleet, Replay)
    )
)

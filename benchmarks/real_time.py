"""Time the ROS 2 graph as users launch it: start, latency, gaps, CPU, memory and Ctrl-C.

    tests/ros/isolated python3 -m benchmarks.real_time [--world beamng] [--seconds 600]

Times are taken where this process hears each message, so they include one more hop than the car's.
"""

import argparse
import time
from itertools import pairwise

import numpy as np
import psutil

from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK
from beampilot_core.punctual import run_first
from beampilot_core.stamps import seconds
from benchmarks.figures import spread
from benchmarks.live_graph import WORLDS, LiveGraph, launched
from benchmarks.stalls import stalled, watching

BUDGETED = ("planner", "controller", "supervisor", "tracker", "udp_bridge")
SETTLE = 3.0  # s
BENDS = [{"length": 500, "radius": radius, "transition": 80} for radius in (600, -400, 900, -700)]


def measure(graph: LiveGraph, duration: float, watch: bool) -> None:
    ready = graph.until(lambda: not graph.status.gates)
    print(f"launch to ready: {ready - graph.began:.2f} s")
    graph.engage()
    stalls = watching(SETTLE + duration) if watch else None
    graph.wait(SETTLE)

    run_first()  # or its own lateness would pass for the graph's
    commands: list[float] = []
    pictured: dict[float, float] = {}  # by each picture's stamp, when it was ready
    used: dict[float, float] = {}  # and when the first command from it came

    def hear_command(command: msgs.ControlCommand) -> None:
        commands.append(time.time())
        used.setdefault(seconds(command.frame_stamp), commands[-1])

    def hear_picture(note: msgs.TimeReference) -> None:
        pictured[seconds(note.header.stamp)] = seconds(note.time_ref)

    graph.listen(topics.CONTROL, hear_command)
    graph.listen(topics.FRAME_READY, hear_picture)
    processes = graph.processes()
    before = {label: sum(each.cpu_times()[:2]) for label, each in processes.items()}
    stolen = psutil.cpu_times().steal
    graph.until(lambda: graph.status.state != graph.status.ENGAGED, duration)
    span = commands[-1] - commands[0]
    shares = {
        label: 100 * (sum(each.cpu_times()[:2]) - before[label]) / span
        for label, each in processes.items()
    }

    print(f"engaged for {span:.0f} s", graph.status.cause)
    print(f"taken by a hypervisor meanwhile: {psutil.cpu_times().steal - stolen:.1f} s")
    gaps = np.diff(commands)
    print(f"{len(gaps) / span:.1f} commands a second; gaps: {spread(gaps)}")
    print(f"gaps over 17 ms: {(gaps > 0.017).sum()}")
    if stalls:
        still = stalls()
        print(f"the computer stood still {len(still)} times:", spread(np.diff([(0, 0), *still])))
        own = [b - a - stalled(still, a, b) for a, b in pairwise(commands) if b - a > TICK]
        print(f"the longest gap, less that: {1000 * max(own):.1f} ms")
    if graph.world == "builtin":
        late = [used[stamp] - ready for stamp, ready in pictured.items() if stamp in used]
        print(f"frame ready to command: {spread(late)}")
    else:  # its stamps are the wall clock's, at the start of the grab
        print(f"grab to command: {spread([when - stamp for stamp, when in used.items()][1:])}")
    for label, share in shares.items():
        print(f"  {label:12}{share:5.1f} % {processes[label].memory_full_info().pss / 1e6:4.0f} MB")
    budgeted = [label for label in BUDGETED if label in shares]
    print(f"{', '.join(budgeted)}: {sum(shares[label] for label in budgeted):.1f} % of a core")
    print(f"all nodes: {sum(shares.values()):.0f} %")
    print(f"Ctrl-C to all gone: {graph.interrupt():.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", choices=WORLDS, default="builtin")
    parser.add_argument("--seconds", type=float, default=60.0)
    parser.add_argument("--stalls", action="store_true", help="time the computer itself too")
    parser.add_argument("arguments", nargs="*", help="for the launch file, as record:=true")
    options = parser.parse_args()
    scenario = {
        "duration": options.seconds + 60,
        "road": {"segments": [{"length": 200}, *BENDS * (2 + int(options.seconds / 60))]},
        "ego": {"speed": 22, "set_speed": 25},
        "actors": [{"gap": 50, "speed": 22}, {"gap": 20, "speed": 22, "lane": 1}],
    }
    with launched(options.world, scenario, *options.arguments) as graph:
        measure(graph, options.seconds, options.stalls)


if __name__ == "__main__":
    main()

"""Kill, and then freeze, each process of the ROS 2 graph in the middle of a bend.

    tests/ros/isolated python3 -m benchmarks.faults [--world beamng|wheel] [LABEL]...

After each, the car is engaged again as its driver would. Times are on the wall clock. The exit
status is 1 if any outcome is not that of docs/safety.md.
"""

import argparse
import itertools
import json
import math
import signal
import time

from beampilot_core import msgs, topics
from benchmarks.live_graph import WORLDS, LiveGraph, launched

SPEED = 14.0  # m/s, which is 1.3 m/s^2 in the bend
SCENARIO = {
    "duration": 3000,
    "road": {"segments": [{"length": 60}, {"length": 20_000, "radius": 150, "transition": 60}]},
    "ego": {"speed": SPEED, "set_speed": SPEED},
}
WATCH = 1.0  # s for which a restarted graph is watched, to see that it does not engage
MAX_ALERT_TIME = 0.5  # s
MAX_OFFSET = 0.85  # m; a tyre is on the line at 0.9
DRIVING = {
    *("camera", "capture", "model", "tracker", "learner", "planner", "supervisor", "controller"),
    *("pose_filter", "udp_bridge", "uinput"),
}
LAPSES = ("stale", "silent")  # as in `planner_stale`
ALSO = {
    "udp_bridge": ["vehicle"],
    "viewers": ["console"],
    "camera": ["model"],
    "capture": ["model"],
}


class Observer:
    def __init__(self, graph: LiveGraph) -> None:
        self.graph = graph
        self.speed = self.worst_offset = 0.0
        self.alerts: dict[str, float] = {}  # when each first came
        self.lives: dict[str, int] = {}
        self.states: list[int] = []
        self.failures = 0
        graph.listen(topics.CAR_STATE, lambda car: setattr(self, "speed", car.speed))
        graph.listen(topics.HEARTBEAT, lambda beat: self.lives.update({beat.node: beat.life}))
        graph.listen(topics.STATUS, self._hear_alerts)
        graph.listen(topics.STATUS, lambda status: self.states.append(status.state))
        graph.listen(topics.NOTICES, self._hear_alerts)
        graph.listen(topics.SIM_WORLD, self._see_world)

    def _hear_alerts(self, message: msgs.DriveStatus | msgs.Notices) -> None:
        for alert in message.alerts:
            self.alerts.setdefault(alert.name, time.monotonic())

    def _see_world(self, world: msgs.SimWorld) -> None:
        self.worst_offset = max(self.worst_offset, abs(world.offsets[0]))

    def drive(self) -> None:
        graph = self.graph
        graph.engage()
        graph.set_speed(SPEED)
        if graph.until(lambda: self.speed > 0.93 * SPEED and not graph.status.alerts) == math.inf:
            raise SystemExit(f"the drive does not settle: {graph.status}")

    def strike(self, label: str, number: signal.Signals) -> str:
        graph, lives, stops = self.graph, dict(self.lives), label in DRIVING
        self.alerts, self.states, self.worst_offset, struck = {}, [], 0.0, time.monotonic()
        graph.processes()[label].send_signal(number)
        back = graph.until(lambda: self.lives != lives, 15.0) - struck
        graph.wait(WATCH)
        if stops:
            graph.until(lambda: self.speed == 0.0, 10.0)
            graph.until(lambda: not graph.status.gates, 10.0)
            graph.wait(WATCH)
        telling = {f"{node}_{how}" for node in (label, *ALSO.get(label, ())) for how in LAPSES}
        named = (alert for alert in self.alerts.items() if alert[0] in telling)
        name, alerted = next(named, ("no alert", math.inf))
        states = [state for state, _ in itertools.groupby([graph.status.ENGAGED, *self.states])]
        slips = {
            "late alert": alerted - struck > MAX_ALERT_TIME,
            "not restarted": back == math.inf,
            f"states {states}": states != [graph.status.ENGAGED] + [graph.status.STOPPING] * stops,
            "not at rest": stops and self.speed != 0.0,
            "a gate stays closed": bool(graph.status.gates),
            "out of lane": self.worst_offset > MAX_OFFSET,
        }
        self.failures += any(slips.values())
        return (
            f"{label:12}{number.name} {name:26}{alerted - struck:5.2f} s; "
            f"back in {back:3.1f} s; at {self.speed:4.1f} m/s"
            + f", {self.worst_offset:.2f} m off centre" * (stops and graph.world == "builtin")
            + "".join(f"; FAILED: {slip}" for slip, made in slips.items() if made)
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", choices=WORLDS, default="builtin")
    parser.add_argument("labels", nargs="*", help="of the processes; by default all")
    options = parser.parse_args()
    window = f"window:={options.world != 'builtin'}"  # only the game has a display of its own
    with launched(options.world, SCENARIO, "record:=true", window) as graph:
        observer = Observer(graph)
        observer.drive()
        graph.wait(8.0)  # into the bend
        for label in options.labels or [name for name in graph.processes() if name != "simulator"]:
            for number in (signal.SIGKILL, signal.SIGSTOP):
                observer.drive()
                print(observer.strike(label, number), flush=True)
        if graph.game:
            graph.game.terminate()
            summary = json.loads(graph.game.communicate()[0])
            print({key: summary[key] for key in ("lateral_error_max", "lane_departures")})
            observer.failures += summary["lane_departures"]
        print(f"Ctrl-C to all gone, just after the last: {graph.interrupt():.2f} s")
    return int(observer.failures > 0)


if __name__ == "__main__":
    raise SystemExit(main())

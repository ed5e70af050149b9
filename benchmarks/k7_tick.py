"""Time panda_can's tick against opendbc's CarState and CarController, on the same frames.

    python benchmarks/k7_tick.py

The frames and commands are those of a `--via k7` drive. The two take turns tick by tick, so that
they share the caches. Times are CPU time, and neither includes reading or writing a bus.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from k7_opendbc import hybrid_k7, packet
from opendbc.car import structs
from scripted import drive_of

from beampilot_core import topics
from beampilot_core.daemon import TICK
from beampilot_core.topics import Topic
from beampilot_vehicle_k7.car.dbc import Frame
from beampilot_vehicle_k7.car.links import Link, Transmitter
from beampilot_vehicle_k7.car.panda_can import PandaCan, PandaCanSettings

SCENARIO = {
    "duration": 30,
    "road": {"segments": [{"length": 50}, {"length": 600, "radius": -250, "transition": 60}]},
    "ego": {"speed": 16.7, "set_speed": 16.7, "sensors": ["truth"]},
    "actors": [{"gap": 40, "speed": 15.5}],
}
Tick = tuple[list[tuple[Topic[Any], Any]], list[Frame]]


class Memory(Transmitter):
    def __init__(self) -> None:
        self.arriving: list[Frame] = []
        self.sent = 0

    def receive(self, now: float, engaged: bool) -> list[Frame]:
        return self.arriving

    def send(self, frames: Sequence[Frame]) -> None:
        self.sent += len(frames)

    def close(self) -> None:
        pass


class Replayed(PandaCan):
    def open_link(self, now: float) -> Link:
        self.memory = Memory()
        return self.memory


def record() -> list[Tick]:
    """Return what panda_can was given on each tick of a drive."""
    drive = drive_of(SCENARIO, via="k7")
    ticks: list[Tick] = [([], [])]
    for topic in PandaCan.reads:
        drive.watch(topic, lambda message, topic=topic: ticks[-1][0].append((topic, message)))

    def keep(m: Any) -> None:
        rows = zip(m.bus.tolist(), m.address.tolist(), m.data.reshape(-1, 8), m.length, strict=True)
        ticks[-1][1].extend(Frame(bus, at, row[:size].tobytes()) for bus, at, row, size in rows)

    drive.watch(topics.CAN_RECEIVED, keep)
    drive.run(lambda: ticks.append(([], [])))
    return ticks[:-1]


def main() -> None:
    ticks, now = record(), 0.0
    ours, theirs = Replayed(PandaCanSettings(transmit=True)), hybrid_k7()
    ours.outlets = dict.fromkeys(ours.writes, lambda message: None)
    ours.steady = lambda: now
    ours.start(now)
    times, steered = [], 0
    for number, (messages, frames) in enumerate(ticks):
        now = number * TICK
        ours.memory.arriving, packed = frames, packet(now, frames)
        command = dict(messages).get(topics.CONTROL)
        control = structs.CarControl(enabled=True, latActive=True)
        control.actuators.torque = command.steering_torque if command else 0.0
        control = control.as_reader()

        began = time.thread_time()
        for topic, message in messages:
            ours.receive(now, topic, message)
        ours.tick(now)
        between = time.thread_time()
        for parser in theirs.can_parsers.values():
            parser.update(packed)
        theirs.CS.out = theirs.CS.update(theirs.can_parsers)
        theirs.CC.update(control, theirs.CS, packed[0][0])
        times.append((between - began, time.thread_time() - between))
        steered += ours._steering.request

    speeds = ours._car.speed, theirs.CS.out.vEgoRaw
    print(f"{len(ticks)} ticks, {steered} steering, {ours.memory.sent} frames sent")
    print("last speed read: beampilot {:.3f} m/s, opendbc {:.3f} m/s".format(*speeds))
    p50, p99 = np.percentile(np.array(times) * 1e6, (50, 99), axis=0)
    for index, name in enumerate(("beampilot", "opendbc")):
        print(f"{name:10} p50 {p50[index]:6.1f} us, p99 {p99[index]:6.1f} us")
    print(f"{p50[1] / p50[0]:.1f} times as fast")


if __name__ == "__main__":
    main()

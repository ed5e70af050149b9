"""Check our decoding of a real Hyundai Kona's log against opendbc's.

    python benchmarks/k7_kona.py 230112-7-2019-pcan-ccan-power-off-on-ready-off.csv

The log is in github.com/projectgus/hyundai-kona-ev-can-logs (CC0). Its channel 1 carries every
message that we read, on one bus. The exit status is 1 if any value differs.
"""

import argparse
import csv
import itertools
import math
from collections import Counter
from pathlib import Path
from typing import Any

from k7_opendbc import hybrid_k7, packet
from opendbc.can import CANParser

from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_vehicle_k7.car.car import Car
from beampilot_vehicle_k7.car.dbc import LAYOUTS, Frame
from beampilot_vehicle_k7.car.gates import car_gates

BY_ADDRESS = {layout.address: layout for layout in LAYOUTS.values()}


def read(path: Path) -> list[tuple[float, Frame]]:
    """Return the frames that we use, each on the bus that the K7 has it on."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = [row for row in list(csv.reader(file))[1:] if row[3] == "1"]
    return [
        (
            (int(row[0]) - int(rows[0][0])) / 1e6,
            Frame(layout.bus, layout.address, bytes.fromhex("".join(row[5 : 5 + int(row[4])]))),
        )
        for row in rows
        if (layout := BY_ADDRESS.get(int(row[1], 16)))
    ]


def states(car: Car, theirs: Any) -> dict[str, tuple[float, float]]:
    """Pair what the two make of the signals. opendbc reads the brake from another message."""
    gates = {gate.name for gate in car_gates(car, {}, None, "")}
    return {
        "speed": (car.speed, theirs.vEgoRaw),
        "angle": (math.degrees(car.angle), theirs.steeringAngleDeg),
        "driver torque": (car.driver_torque, theirs.steeringTorque),
        "pressed": (car.pressed, theirs.steeringPressed),
        "accelerating": (car.accelerating, theirs.gasPressed),
        "park": (car.gearbox.gear == msgs.Gearbox.PARK, theirs.gearShifter == "park"),
        "door": ("door_open" in gates, theirs.doorOpen),
        "belt": ("seat_belt" in gates, theirs.seatbeltUnlatched),
        "parking brake": ("parking_brake" in gates, theirs.parkingBrake),
        "steering fault": ("steering_fault" in gates, theirs.steerFaultTemporary),
    }


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("log", type=Path)
    log = read(arguments.parse_args().log)
    parser = CANParser("hyundai_kia_generic", [(name, 0) for name in LAYOUTS], 0)
    compared, differing, refused = Counter[str](), Counter[str](), Counter[str]()

    def compare(kind: str, name: str, ours: float, theirs: float) -> None:
        compared[kind] += 1
        differing[name] += not math.isclose(ours, theirs, abs_tol=1e-4)

    car = Car()
    for time, frame in log:
        layout = BY_ADDRESS[frame.address]
        parser.update(packet(time, [frame._replace(bus=0)]))
        for signal, value in layout.decode(int.from_bytes(frame.data, "little")).items():
            compare("signal values", signal, value, parser.vl[layout.name][signal])
        if not car.accept(time, frame):
            refused[f"{layout.name} {car.flaws[layout.name]}"] += 1

    car, interface = Car(), hybrid_k7()
    for tick, group in itertools.groupby(log, lambda entry: int(entry[0] / TICK)):
        frames = [frame for _, frame in group]
        car.update(tick * TICK, frames)
        theirs = interface.update(packet(tick * TICK, frames))
        # opendbc takes the angle sensor's "invalid" for 3276.7 degrees.
        if car.fresh("SAS11") and car.fresh("MDPS12") and "SAS11" not in car.flaws:
            for name, pair in states(car, theirs).items():
                compare("states", name, *pair)

    print(f"{len(log)} frames; compared: {dict(compared)}")
    print(f"refused: {dict(refused)}")
    print(f"differing: {dict(+differing) or 'none'}")
    return int(bool(+differing))


if __name__ == "__main__":
    raise SystemExit(main())

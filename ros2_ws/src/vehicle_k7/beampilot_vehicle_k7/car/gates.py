"""What must hold before torque is asked for. While any of these gates is closed there is none."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK
from beampilot_core.msgs import Gate
from beampilot_core.stamps import seconds
from beampilot_vehicle_k7.car.car import MAX_AGE, MAX_SENSOR_AGE, Car
from beampilot_vehicle_k7.car.reports import K7

SENSORS = ("MDPS12", "SAS11", "WHL_SPD11")
# The messages that must keep coming, and the age (s) at which each is stale.
REQUIRED = dict.fromkeys(SENSORS, MAX_SENSOR_AGE) | dict.fromkeys(
    ("LKAS11", "CLU11", "TCS13", "TCS15", "E_EMS11", "ELECT_GEAR", "CGW1", "CGW2"), MAX_AGE
)
DOORS = ("CF_Gway_DrvDrSw", "CF_Gway_AstDrSw", "CF_Gway_RLDrSw", "CF_Gway_RRDrSw")
GEAR_NAMES = {0: "P", 4: "S", 6: "N", 7: "R", 8: "S"}
RATIO_RANGE, MAX_OFFSET = (0.5 * K7.steer_ratio, 2 * K7.steer_ratio), math.radians(10)

# Each node that steering depends on, and its period (s). Causes come before their effects.
WATCHED: dict[topics.Topic[Any], tuple[str, float]] = {
    topics.MOTION: ("pose_filter", TICK),
    topics.MODEL: ("model", 0.05),
    topics.LEARNED: ("learner", 0.05),
    topics.PLAN: ("planner", 0.05),
    topics.STATUS: ("supervisor", 0.05),
    topics.CONTROL: ("controller", TICK),
}
OVERDUE = 0.075  # s; with a tick to notice and one to send, torque is off within 0.1 s
MAX_COMMAND_AGE, MAX_PLAN_AGE = 0.1, 0.25  # s, the plan's from its picture's capture
MAX_TICK_GAP = 0.05  # s
MIN_TRUST, BRIDGE_TIME, RECOVERY_TIME = 0.3, 0.15, 0.5  # the planner's trust in the path; s; s


def car_gates(
    car: Car, required: Mapping[str, float], learned: msgs.LearnedValues | None, link_problem: str
) -> Iterator[Gate]:
    """Yield the closed gates of the car itself. Each of them also ends a drive."""
    if late := [name for name, limit in required.items() if car.time - car.heard[name] > limit]:
        yield _unheard(car, late, link_problem)
        if not car.words.keys() >= required.keys():  # the rest would be made up
            return
    values = car.values
    if any(values[door] for door in DOORS):
        yield Gate("door_open", "a door is open", "Close it.")
    if values["CF_Gway_DrvSeatBeltSw"] != 1:
        yield Gate("seat_belt", "the driver's belt is not fastened", "Fasten it.")
    if values["ESC_Off_Step"]:
        yield Gate("esc_off", "stability control is off", "Switch it on.")
    if values["PBRAKE_ACT"]:
        yield Gate("parking_brake", "the parking brake is on", "Release it.")
    if values["ACCEnable"] == 3:
        yield Gate("brake_error", "the brakes report an error", "Have them checked.")
    if not car.in_drive:
        gear = GEAR_NAMES.get(int(values["Elect_Gear_Shifter"]), "unknown")
        yield Gate("wrong_gear", f"the gear is {gear}", "Select D.")
    if learned and not (
        RATIO_RANGE[0] < learned.steer_ratio < RATIO_RANGE[1]
        and abs(learned.angle_offset) < MAX_OFFSET
    ):
        offset = math.degrees(learned.angle_offset)
        text = f"learned a steering ratio of {learned.steer_ratio:.1f}, offset {offset:.1f} deg"
        yield Gate("learned_invalid", text, "Have the alignment checked, and call reset_learned.")
    if values["CF_Mdps_ToiUnavail"] or values["CF_Mdps_ToiFlt"]:
        remedy = "Steer by hand. If it stays, restart the car."
        yield Gate("steering_fault", "the steering unit reports a fault", remedy)


def _unheard(car: Car, late: list[str], link_problem: str) -> Gate:
    name, more = late[0], f" (and {len(late) - 1} more)" if late[1:] else ""
    seen = name in car.words
    silence = f"is {car.time - car.heard[name]:.2f} s old" if seen else "has not come"
    text = f"{name} {car.flaws.get(name, silence)}{more}"
    if link_problem:
        text = f"{link_problem}: {text}"
    return Gate("can_stale" if seen else "can_missing", text, "Check the ignition and the harness.")


def panda_gates(link_problem: str, refusal: str) -> Iterator[Gate]:
    if link_problem:
        yield Gate("panda_not_ready", link_problem, "Check the Panda and its cable.")
    elif refusal:
        yield Gate("controls_not_allowed", refusal, "Switch the cruise on, then press SET.")


class Latch:
    """Keeps a gate that ends a drive closed until the supervisor has ended it.

    The supervisor looks 20 times a second, so it would miss one that is closed for a tick or two.
    """

    def __init__(self) -> None:
        self._held: list[Gate] = []

    def hold(self, closed: list[Gate], engaged: bool) -> list[Gate]:
        ending = [gate for gate in closed if not gate.refuses_only]
        self._held = (ending or self._held) if engaged else []
        return closed if ending else [*self._held, *closed]


class Watchdog:
    """Times the rest of the stack, and our own ticks, on the steady clock.

    Its gates stop the torque but not the drive: the supervisor hands over if a lapse lasts.
    """

    def __init__(self) -> None:
        self._heard = dict.fromkeys(WATCHED, -math.inf)
        self._stamps = dict.fromkeys(WATCHED, -math.inf)
        self._ticked = self._path_bad = self._path_good = -math.inf
        self._unsolved = 0
        self.late = self.path_unusable = False

    def feed(self, time: float, topic: topics.Topic[Any], message: Any) -> None:
        stamp = seconds(message.header.stamp)
        if stamp != self._stamps[topic]:  # a node that only repeats itself is frozen too
            self._stamps[topic], self._heard[topic] = stamp, time
        if topic is topics.PLAN:
            self._unsolved = 0 if message.solved else self._unsolved + 1
            self._judge_path(time, message.path.probability >= MIN_TRUST)

    def _judge_path(self, time: float, good: bool) -> None:
        if good:
            self._path_good = time
            self.path_unusable &= time - self._path_bad < RECOVERY_TIME
        else:
            self._path_bad = time
            self.path_unusable |= time - self._path_good > BRIDGE_TIME

    def silent(self, time: float, topic: topics.Topic[Any]) -> bool:
        return time - self._heard[topic] > WATCHED[topic][1] + OVERDUE

    def gates(self, time: float, now: float, plan: msgs.Plan | None) -> list[Gate]:
        """Return the closed gates. Call it once a tick; `now` is on the clock of the stamps."""
        gap, self._ticked = time - self._ticked, time
        self.late = gap > MAX_TICK_GAP
        lapses = []
        if self.late:  # the steering unit may have let go, and torque must not come back as a step
            lapses.append(("panda_can_late", "panda_can", "it has missed its ticks"))
        if self._unsolved >= 2:
            lapses.append(("plan_invalid", "planner", f"{self._unsolved} solves have failed"))
        for topic, (node, _) in WATCHED.items():
            if self.silent(time, topic):
                lapses.append((f"{node}_silent", node, f"{topic.name} is overdue"))
        if plan and not abs(age := now - seconds(plan.frame_stamp)) <= MAX_PLAN_AGE:
            lapses.append(("plan_old", "camera", f"the plan's picture is {age:.2f} s old"))
        age = now - self._stamps[topics.CONTROL]
        if abs(age) > MAX_COMMAND_AGE and not self.silent(time, topics.CONTROL):
            lapses.append(("command_old", "controller", f"the command is {age:.2f} s old"))
        return [
            Gate(name, text, f"Steer by hand, and check the {node} node.", refuses_only=True)
            for name, node, text in lapses
        ]

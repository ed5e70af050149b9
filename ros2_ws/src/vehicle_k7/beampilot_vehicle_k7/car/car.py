"""What the frames say of the car and its driver, in SI units with left positive."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from beampilot_core import msgs
from beampilot_vehicle_k7.car.dbc import Frame
from beampilot_vehicle_k7.car.nudge import PRESSING_TORQUE, NudgeDetector
from beampilot_vehicle_k7.car.receiver import Receiver

KMH, MPH = 1 / 3.6, 0.44704  # m/s
MAIN = 8  # the cruise's main switch, as one more button
MAX_AGE, MAX_SENSOR_AGE = 0.5, 0.09  # s; the second is for what is steered by
STANDSTILL = 0.375  # km/h
BRAKE_STROKE = 3.0  # mm
PRESSED_COUNT = 5  # ticks, so that a bump is no press
BLINKER_HOLD = 0.5  # s, to bridge the dark half of a flash
DRIVE = 5
GEARS = {0: msgs.Gearbox.PARK, 7: msgs.Gearbox.REVERSE} | dict.fromkeys(
    (DRIVE, 4, 8), msgs.Gearbox.DRIVE
)


class Press(NamedTuple):
    button: int
    down: bool  # or else it has just been released


class Car(Receiver):
    def __init__(self) -> None:
        super().__init__()
        self.time = 0.0
        self.arrived: set[str] = set()  # the messages of this tick
        self.presses: list[Press] = []  # of this tick
        self.braking = True
        self.button = 0  # the one that is held
        self._pressing, self._nudge = 0, NudgeDetector()
        self._flashed = {msgs.Blinker.LEFT: -math.inf, msgs.Blinker.RIGHT: -math.inf}

    def update(self, time: float, frames: Iterable[Frame]) -> None:
        """Take one tick's frames. Pedal and buttons are read from each, so no tap is missed."""
        values = self.values
        self.time, self.arrived, self.presses, self.braking = time, set(), [], False
        if not self.fresh("CLU11", MAX_SENSOR_AGE):
            self.button = 0  # or a SET that was let go in the gap would engage when it ends
        for frame in frames:
            if name := self.accept(time, frame):
                self.arrived.add(name)
            if name == "AHB1":  # TCS13 has bits for the pedal too, but this car never sets them
                self.braking |= self._on_brake()
            elif name == "CLU11":
                self._read_button()
            elif name == "CGW1":
                self._read_lamps()
            elif name == "MDPS12":
                self._nudge.add(time, self.driver_torque)
        self.braking |= self._on_brake() or not self.fresh("AHB1", MAX_SENSOR_AGE)
        step = 1 if abs(values["CR_Mdps_StrColTq"]) > PRESSING_TORQUE else -1
        self._pressing = min(max(self._pressing + step, 0), 2 * PRESSED_COUNT + 1)

    def _on_brake(self) -> bool:
        return self.values["CR_Ahb_StDep_mm"] > BRAKE_STROKE

    def _read_button(self) -> None:
        values = self.values
        button = MAIN if values["CF_Clu_CruiseSwMain"] else int(values["CF_Clu_CruiseSwState"])
        if button != self.button:
            changes = (Press(self.button, down=False), Press(button, down=True))
            self.presses += [press for press in changes if press.button]
            self.button = button

    def _read_lamps(self) -> None:
        values = self.values
        for side, lamp in zip(self._flashed, ("Lh", "Rh"), strict=True):
            if values["CF_Gway_HazardSw"] == 1:
                self._flashed[side] = -math.inf
            elif values[f"CF_Gway_TurnSig{lamp}"] in (1, 2):  # 3 is a timeout
                self._flashed[side] = self.time

    def fresh(self, name: str, limit: float = MAX_AGE) -> bool:
        return self.time - self.heard[name] <= limit

    @property
    def speed(self) -> float:
        """From the wheels, which cannot tell forward from backward."""
        values = self.values
        front_left, rear_right = values["WHL_SPD_FL"], values["WHL_SPD_RR"]
        if front_left <= STANDSTILL and rear_right <= STANDSTILL:
            return 0.0
        return (front_left + values["WHL_SPD_FR"] + values["WHL_SPD_RL"] + rear_right) / 4 * KMH

    @property
    def unit(self) -> float:
        """The cluster's unit of speed, in m/s."""
        return MPH if self.values["CF_Clu_SPEED_UNIT"] else KMH

    @property
    def cluster_speed(self) -> float:
        """What the speedometer shows, which is several per cent too much."""
        return (self.values["CF_Clu_Vanz"] + self.values["CF_Clu_VanzDecimal"]) * self.unit

    @property
    def angle(self) -> float:
        return math.radians(self.values["SAS_Angle"])

    @property
    def driver_torque(self) -> int:
        return int(self.values["CR_Mdps_StrColTq"])

    @property
    def pressed(self) -> bool:
        return self._pressing > PRESSED_COUNT

    @property
    def nudge(self) -> int:
        return self._nudge.side(self.time)

    @property
    def driver_steering(self) -> bool:
        """Whether the plan should yield to the driver. It must not to the push that confirms it."""
        return self.pressed and not self._nudge.only_confirms(self.time, self.blinker)

    @property
    def accelerating(self) -> bool:
        return self.values["CR_Vcu_AccPedDep_Pos"] > 0

    @property
    def in_drive(self) -> bool:
        return self.values["Elect_Gear_Shifter"] == DRIVE

    @property
    def gearbox(self) -> msgs.Gearbox:
        gear = GEARS.get(int(self.values["Elect_Gear_Shifter"]), msgs.Gearbox.NEUTRAL)
        return msgs.Gearbox(gear, bool(self.values["PBRAKE_ACT"]))

    @property
    def blinker(self) -> int:
        """Left is 1 and right -1, so both at once are neither."""
        return sum(side for side, at in self._flashed.items() if self.time - at <= BLINKER_HOLD)

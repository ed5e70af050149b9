"""The virtual K7's control units, and the forwarding that its Panda does between their buses."""

import math
from collections.abc import Iterable

from beampilot_benches.k7.steering_unit import SteeringUnit
from beampilot_benches.k7.stock_cruise import StockCruise
from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_core.numeric import clamp
from beampilot_vehicle_k7.car.dbc import LAYOUTS, POWERTRAIN, STEERING, Frame

CLUSTER_EXCESS = 1.066
KMH_PER_MPH = 1.609344
FLASH_TICKS = 35  # that an indicator lamp is lit, and then dark
BLOCKED_FRAMES = 20  # of the car's own that the Panda holds back after each of the host's
LKAS11, CLU11 = LAYOUTS["LKAS11"].address, LAYOUTS["CLU11"].address
WHEELS = ("WHL_SPD_FL", "WHL_SPD_FR", "WHL_SPD_RL", "WHL_SPD_RR")
READY: dict[str, float] = {
    "CF_Gway_DrvSeatBeltSw": 1,
    "Elect_Gear_Shifter": 5,
    **dict.fromkeys(("PRESSURE_FL", "PRESSURE_FR", "PRESSURE_RL", "PRESSURE_RR"), 35),
}


class VirtualK7:
    """Call `hear` with the host's frames and then `speak`, once a tick.

    `signals` holds what the units report, by the DBC's names. A test may change it, overrule it
    with `forced`, or make a message `silent`.
    """

    def __init__(self) -> None:
        self.steering, self.cruise = SteeringUnit(), StockCruise()
        names = (name for layout in LAYOUTS.values() for name in layout.decode(0))
        self.signals = dict.fromkeys(names, 0.0) | READY
        self.forced: dict[str, float] = {}
        self.silent: set[str] = set()
        self._messages = [
            (layout, round(layout.period / TICK), tuple(layout.decode(0)))
            for layout in LAYOUTS.values()
        ]
        self._blocked = {LKAS11: 0, CLU11: 0}
        self._ticks = 0

    @property
    def unit(self) -> float:
        """The cluster's unit of speed, in km/h."""
        return KMH_PER_MPH if self.signals["CF_Clu_SPEED_UNIT"] else 1.0

    @property
    def floor(self) -> float:
        """The least that the cruise holds, in the cluster's units."""
        return 20.0 if self.signals["CF_Clu_SPEED_UNIT"] else 30.0

    def shown(self, speed: float) -> float:
        """Return what the cluster shows at `speed` m/s."""
        return abs(speed) * 3.6 * CLUSTER_EXCESS / self.unit

    def set_speed(self, speed: float) -> None:
        self.signals |= dict.fromkeys(WHEELS, abs(speed) * 3.6)
        halves, rest = divmod(round(min(self.shown(speed), 255.0) * 8), 4)
        self.signals |= {"CF_Clu_Vanz": halves / 2, "CF_Clu_VanzDecimal": rest / 8}

    def feel(self, state: msgs.CarState, imu: msgs.Imu) -> None:
        """Take the readings of the simulator's sensors."""
        self.set_speed(state.speed)
        lit, force = self._ticks // FLASH_TICKS % 2 == 0, imu.linear_acceleration
        self.signals |= {
            "SAS_Angle": math.degrees(state.steering_angle),
            "YAW_RATE": clamp(math.degrees(imu.angular_velocity.z), -40.95, 40.95),
            "LONG_ACCEL": clamp(force.x, -10.23, 10.23),
            "LAT_ACCEL": clamp(force.y, -10.23, 10.23),
            "CF_Gway_TurnSigLh": lit and state.blinker.side == msgs.Blinker.LEFT,
            "CF_Gway_TurnSigRh": lit and state.blinker.side == msgs.Blinker.RIGHT,
        }

    def hear(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            if frame.bus == STEERING:
                self._blocked[frame.address] = BLOCKED_FRAMES
                self._to_steering(frame)
            elif frame[:2] == (POWERTRAIN, CLU11):
                self.cruise.hear(frame.data)

    def speak(self) -> list[Frame]:
        """Return the frames that are due, and let the units act on them."""
        signals = self.signals | self._own_signals() | self.forced
        frames = [
            layout.encode(layout.bus, 0, {name: signals[name] for name in names})
            for layout, ticks, names in self._messages
            if self._ticks % ticks == 0 and layout.name not in self.silent
        ]
        for frame in frames:
            if frame.address == CLU11:
                self.cruise.hear(frame.data)
            if self._blocked.get(frame.address):
                self._blocked[frame.address] -= 1
            else:
                self._to_steering(frame)
        self.steering.step(round(signals["SAS_Angle"], 1))
        shown = signals["CF_Clu_Vanz"] + signals["CF_Clu_VanzDecimal"]
        self.cruise.step(shown, self.floor, braking=signals["CR_Ahb_StDep_mm"] > 3.0)
        self._ticks += 1
        return frames

    def _own_signals(self) -> dict[str, float]:
        ticks, slow, fault = self._ticks, self._ticks // 2, bool(self.steering.fault)
        return {
            "CF_Mdps_ToiActive": self.steering.active,
            "CF_Mdps_ToiFlt": fault,
            "CF_Mdps_FailStat": fault,
            "CF_Mdps_MsgCount2": ticks % 256,
            "CF_Lkas_MsgCount": ticks % 16,
            "MsgCount": ticks % 16,
            "CF_Clu_AliveCnt1": slow % 16,
            "AliveCounterTCS": slow % 8,
            "WHL_SPD_AliveCounter_LSB": slow % 4,
            "WHL_SPD_AliveCounter_MSB": slow // 4 % 4,
        }

    def _to_steering(self, frame: Frame) -> None:
        data = frame.data
        if frame.address == LKAS11:
            self.steering.hear(data)
        elif frame.address == CLU11:
            self.steering.told_speed = (data[1] | (data[2] & 1) << 8) / 2 * self.unit

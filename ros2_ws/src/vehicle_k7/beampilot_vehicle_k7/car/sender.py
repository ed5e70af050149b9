"""Our frames. Each is the car's own latest with a few signals replaced."""

import math

from beampilot_core.daemon import TICK
from beampilot_vehicle_k7.car.car import KMH, Car
from beampilot_vehicle_k7.car.dbc import CAMERA, LAYOUTS, POWERTRAIN, STEERING, Frame
from beampilot_vehicle_k7.car.torque import Steering

TEMPLATES = ("LKAS11", "CLU11", "MDPS12")
LKAS11, CLU11, MDPS12 = LAYOUTS["LKAS11"], LAYOUTS["CLU11"], LAYOUTS["MDPS12"]
LINGER = 3.0  # s of frames without torque after a drive
BLOCKING_TIME = 0.2  # s after our last LKAS11 at which the Panda forwards the camera's again
HELPER_SPEED = 60 * KMH  # the steering unit takes no torque unless it believes in this speed
ENGAGED, STANDING_BY = 3, 4  # on the cluster, which chimes at each change


class Sender:
    def __init__(self) -> None:
        self._ticks = self._count = 0
        self._engaged_at = self._sent_at = -math.inf

    def frames(self, car: Car, engaged: bool, steering: Steering, button: int = 0) -> list[Frame]:
        """Return this tick's frames, in the order in which they go out."""
        self._ticks += 1
        if engaged:
            self._engaged_at = car.time
        if car.time - self._engaged_at > LINGER or not all(map(car.fresh, TEMPLATES)):
            return []
        if car.time - self._sent_at > BLOCKING_TIME:  # the unit must see one unbroken count
            unseen = round((car.time - car.heard["LKAS11"]) / TICK)
            self._count = int(car.values["CF_Lkas_MsgCount"]) + unseen
        self._count, self._sent_at = (self._count + 1) % 16, car.time

        lkas = self._lkas(car, engaged, steering)
        frames = [lkas, Frame(STEERING, lkas.address, lkas.data)]
        if self._ticks % 2:
            least = HELPER_SPEED / car.unit if steering.request else 0.0
            frames.append(self._cluster(car, STEERING, 0, least))
        if button:
            frames.append(self._cluster(car, POWERTRAIN, button, 0.0))
        # The camera would fault if it saw the unit steer without being asked.
        idle = {
            "CF_Mdps_ToiActive": 0,
            "CF_Mdps_ToiUnavail": 1,
            "CF_Mdps_MsgCount2": self._ticks % 256,
        }
        return [*frames, MDPS12.encode(CAMERA, car.words["MDPS12"], idle)]

    def _lkas(self, car: Car, engaged: bool, steering: Steering) -> Frame:
        values = {
            "CF_Lkas_LdwsSysState": ENGAGED if engaged else STANDING_BY,
            "CF_Lkas_SysWarning": 0,
            "CF_Lkas_LdwsLHWarning": 0,
            "CF_Lkas_LdwsRHWarning": 0,
            "CR_Lkas_StrToqReq": steering.torque,
            "CF_Lkas_ActToi": steering.request,
            "CF_Lkas_ToiFlt": 0,
            "CF_Lkas_MsgCount": self._count,
        }
        return LKAS11.encode(POWERTRAIN, car.words["LKAS11"], values)

    def _cluster(self, car: Car, bus: int, button: int, least_speed: float) -> Frame:
        values = {
            "CF_Clu_CruiseSwState": button,
            "CF_Clu_Vanz": max(car.values["CF_Clu_Vanz"], least_speed),
            "CF_Clu_AliveCnt1": self._ticks % 16,
        }
        return CLU11.encode(bus, car.words["CLU11"], values)

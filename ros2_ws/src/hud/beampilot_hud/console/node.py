"""The console node."""

import ipaddress
import math
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.errors import InputError
from beampilot_core.settings import setting
from beampilot_core.stamps import seconds
from beampilot_hud.console.controls import SERVICES, Controls
from beampilot_hud.console.snapshot import MAX_AGE, PERIOD, Sample, Snapshot

HISTORY = 30.0  # s in the plots
OTHER_CLOCK = 1e8  # s; simulated time starts at 0, and the wall clock in 1970
MIN_SPEED = 1.0  # m/s; any slower, and yaw rate over speed is only noise


@dataclass(frozen=True)
class ConsoleSettings:
    address: str = setting(
        "127.0.0.1",
        fixed=True,
        doc="To listen on. `0.0.0.0` opens the console to the network, behind a token.",
    )
    port: int = setting(
        8420, low=0, high=65535, fixed=True, doc="If it is taken, a later one. 0 is any free one."
    )
    save_to: str = setting(
        "", fixed=True, doc="The parameter file that Save writes: by default, the one that is read."
    )


class Console(Daemon):
    """Serves the [web console](../console.md): the HUD, maps, plots, health and the settings.

    Browsers are served on another thread, from snapshots, so none can hold a node up.
    """

    name = "console"
    reads = (
        *(topics.HUD, topics.STATUS, topics.CONTROL, topics.ODOMETRY, topics.PLAN, topics.MODEL),
        *(topics.CAMERA_MOUNT, topics.LEADS, topics.RADAR, topics.BLIND_SPOTS, topics.LEARNED),
        *(topics.CALIBRATION, topics.ROADS, topics.ROUTE, topics.TRIP, topics.POSE),
        *(topics.SIGNALS, topics.NEARBY, topics.CAR_STATE),
    )
    calls = SERVICES
    essential = False
    slow = True
    settings: ConsoleSettings

    def __init__(self, settings: ConsoleSettings | None = None) -> None:
        super().__init__(settings)
        try:
            self._address = ipaddress.ip_address(self.settings.address)
        except ValueError as error:
            raise InputError(f"console.address must be such as 127.0.0.1: {error}") from error
        self.snapshot = Snapshot()
        self.url = ""  # with the token, if there is one
        self._samples: deque[Sample] = deque(maxlen=round(HISTORY / PERIOD))
        self._reports: dict[str, tuple[float, msgs.DiagnosticStatus]] = {}
        self._nodes: dict[str, msgs.NodeSettings] = {}
        self._occupied = False
        self._health = Health()
        self._serving = ExitStack()

    def start(self, now: float) -> None:
        from beampilot_hud.console.server import serving  # only a drive with a console needs it

        controls = Controls(self.client, lambda: self.snapshot, self.settings.save_to)
        try:
            port, self.url = self._serving.enter_context(
                serving(self._address, self.settings.port, controls)
            )
        except (OSError, InputError) as error:
            self._health = Health(msgs.DiagnosticStatus.ERROR, f"cannot serve: {error}")
            self.log.warning(f"there is no console on {self._address}: {error}")
            return
        self._health = Health(message=f"serving on port {port}")
        print(f"The console is at {self.url}", flush=True)  # a log would keep the token

    def stop(self) -> None:
        self._serving.close()

    def health(self, now: float) -> Health:
        if OTHER_CLOCK < abs(self.age(topics.STATUS, now)) < math.inf:
            return Health(msgs.DiagnosticStatus.WARN, "its use_sim_time is not the other nodes'")
        return self._health

    @on(topics.VEHICLE_INFO)
    def note_car(self, now: float, info: msgs.VehicleInfo) -> None:
        self._occupied |= info.shared_control  # for good, whatever else joins the graph later

    @on(topics.DIAGNOSTICS)
    def note_health(self, now: float, report: msgs.DiagnosticArray) -> None:
        self._reports.update({status.name: (self.steady(), status) for status in report.status})

    @on(topics.SETTINGS)
    def note_settings(self, now: float, settings: msgs.NodeSettings) -> None:
        self._nodes[settings.node] = settings

    @every(PERIOD)
    def take_snapshot(self, now: float) -> None:
        self._samples.append(self._sample(now))
        steady, messages = self.steady(), {t: self.latest(t) for t in self.interface().inputs}
        # Only a simulator or a game knows the exact boxes of the vehicles around.
        virtual = bool(messages[topics.NEARBY] and messages[topics.VEHICLE_INFO])
        self.snapshot = Snapshot(
            now,
            messages,
            tuple(self._samples),
            {name: (steady - heard, status) for name, (heard, status) in self._reports.items()},
            dict(self._nodes),
            simulated=virtual and not self._occupied,
        )

    def _sample(self, now: float) -> Sample:
        command = self.fresh(topics.CONTROL, now, MAX_AGE)
        plan = self.fresh(topics.PLAN, now, MAX_AGE)
        wanted_curvature = wanted_speed = curvature = speed = None
        if command and command.mode != command.OFF:
            wanted_curvature = command.curvature
            if plan and plan.times.size:
                since = now - seconds(plan.header.stamp)
                wanted_speed = float(np.interp(since, plan.times, plan.speed))
        if odometry := self.fresh(topics.ODOMETRY, now, MAX_AGE):
            twist = odometry.twist.twist
            speed = abs(twist.linear.x)  # requests are along the way that the car goes
            curvature = twist.angular.z / speed if speed > MIN_SPEED else None
        return Sample(now, wanted_curvature, curvature, wanted_speed, speed)

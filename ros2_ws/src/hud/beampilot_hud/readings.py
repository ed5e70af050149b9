"""What the instruments show, worked out from the topics. None is a value that is not known."""

from dataclasses import dataclass
from typing import NamedTuple

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon
from beampilot_core.lanes import lane_centre
from beampilot_core.msgs import Alert, Calibration, DriveStatus
from beampilot_core.route_signals import Light, next_light
from beampilot_core.topics import M, Topic
from beampilot_hud import palette
from beampilot_hud.alerts import SHADOW_MODE, STEERING_PAUSED
from beampilot_hud.palette import Colour
from beampilot_hud.wording import Units, speed_text

MAX_AGE = 0.4  # s; anything older is not shown
LIGHT_RANGE = 120.0  # m
FAILSAFE = Alert("failsafe", Alert.CRITICAL, "no commands: the car is stopping")
NO_STATUS = Alert("supervisor_stale", Alert.CRITICAL, "the supervisor is silent")
_GEARS = {msgs.Gearbox.REVERSE: "R", msgs.Gearbox.PARK: "P", msgs.Gearbox.NEUTRAL: "N"}


class Note(NamedTuple):
    text: str
    lamp: Colour | None = None
    progress: float | None = None  # from 0 to 1


class Trip(NamedTuple):
    status: msgs.TripStatus
    pose: msgs.Pose | None
    route: msgs.Route | None
    guidance: msgs.Guidance | None
    light: Light | None


@dataclass(frozen=True)
class Readings:
    units: Units
    speed: float | None  # m/s
    set_speed: str
    gear: str  # empty in drive
    state: str
    colour: Colour  # the state's
    gate: Alert | None
    alert: Alert | None
    notes: list[Note]
    steering_angle: float  # rad
    effort: float | None  # of what the stack may use, left positive
    lane_offset: float | None  # m left of the lane's centre
    blinker: int
    blind_spots: msgs.BlindSpots | None
    trip: Trip | None

    @property
    def tint(self) -> Colour:
        """The path's and the gauges' colour, which is quiet when nothing could drive."""
        return palette.MUTED if self.state in ("Not ready", "No status") else self.colour


def live(inputs: Daemon, topic: Topic[M], now: float) -> M | None:
    """Return the newest message, if it is recent enough to show."""
    return inputs.fresh(topic, now, MAX_AGE)


def read(inputs: Daemon, now: float, units: Units, starting: bool) -> Readings:
    """`starting` excuses a supervisor that has not spoken yet."""
    car, status = live(inputs, topics.CAR_STATE, now), live(inputs, topics.STATUS, now)
    trip, cruise = _trip(inputs, now), live(inputs, topics.CRUISE, now)
    state, colour, alert = situation(status, car, starting)
    gate = status.gates[0] if status and status.state == status.OFF and status.gates else None
    notes = [Note("Shadow mode: you steer", palette.VIOLET)] * _raised(status, SHADOW_MODE)
    if (calibration := inputs.latest(topics.CALIBRATION)) and (note := _calibrating(calibration)):
        notes.append(note)
    steers = status is not None and status.state != status.OFF
    return Readings(
        units=units,
        speed=car.speed if car else None,
        set_speed=_set_speed(status, cruise, trip, units),
        gear=_GEARS.get(car.gearbox.gear, "") if car else "",
        state=state,
        colour=colour,
        gate=None if gate and alert and gate.name == alert.name else gate,
        alert=alert,
        notes=notes,
        steering_angle=car.steering_angle if car else 0.0,
        effort=_effort(inputs, now, car) if car and steers else None,
        lane_offset=_lane_offset(live(inputs, topics.MODEL, now), trip),
        blinker=car.blinker.side if car else msgs.Blinker.NONE,
        blind_spots=live(inputs, topics.BLIND_SPOTS, now),
        trip=trip,
    )


def situation(
    status: DriveStatus | None, car: msgs.CarState | None, starting: bool = False
) -> tuple[str, Colour, Alert | None]:
    """Return who drives, in a word and a colour, and the most urgent alert."""
    # Shadow mode lasts a whole drive, so it is a note, and leaves the banner to passing alerts.
    alert = next((a for a in status.alerts if a.name != SHADOW_MODE), None) if status else None
    if car and car.failsafe:
        # The supervisor's own critical alert says more: it names the node that failed.
        named = alert and alert.level == Alert.CRITICAL
        return "Stopping", palette.CORAL, alert if named else FAILSAFE
    if status is None and starting:
        return "Starting", palette.MUTED, None
    if status is None:
        return "No status", palette.CORAL, NO_STATUS
    if status.state == status.STOPPING:
        return "Stopping", palette.CORAL, alert
    if status.state == status.ENGAGED and _raised(status, SHADOW_MODE):
        return "Shadowing", palette.VIOLET, alert
    if status.resuming or _raised(status, STEERING_PAUSED):
        return "Paused", palette.AMBER, alert
    if status.state == status.ENGAGED:  # green is only for when the stack really steers
        return "Engaged", palette.GREEN, alert
    return ("Not ready", palette.AMBER, alert) if status.gates else ("Ready", palette.BLUE, alert)


def _raised(status: DriveStatus | None, name: str) -> bool:
    return status is not None and any(alert.name == name for alert in status.alerts)


def _trip(inputs: Daemon, now: float) -> Trip | None:
    if (status := live(inputs, topics.TRIP, now)) is None or status.state == status.OFF:
        return None
    odometry, guidance = live(inputs, topics.POSE, now), live(inputs, topics.GUIDANCE, now)
    route, signals = inputs.latest(topics.ROUTE), live(inputs, topics.SIGNALS, now)
    if status.state == status.PLANNING or (route and not len(route.x)):
        route = None  # the last trip's, or a refusal
    light = next_light(route, status, signals, LIGHT_RANGE) if route and signals else None
    return Trip(status, odometry.pose.pose if odometry else None, route, guidance, light)


def _set_speed(
    status: DriveStatus | None, cruise: msgs.StockCruise | None, trip: Trip | None, units: Units
) -> str:
    if cruise:  # the car's own holds the speed
        return speed_text(cruise.set_speed if cruise.active else None, units)
    if status is None or (status.state == status.OFF and not status.set_speed):
        return speed_text(None, units)
    if trip and status.set_speed > trip.status.speed_limit:
        return "auto"
    return speed_text(status.set_speed, units)


def _calibrating(calibration: Calibration) -> Note | None:
    if calibration.state == Calibration.CALIBRATED:
        return None
    if calibration.state == Calibration.INVALID:
        return Note("The camera points too far off", palette.CORAL)
    doing = "Recalibrating" if calibration.state == Calibration.MOVED else "Calibrating"
    return Note(f"{doing} {100 * calibration.progress:.0f}%", palette.BLUE, calibration.progress)


def _effort(inputs: Daemon, now: float, car: msgs.CarState) -> float | None:
    """A rack that is steered by angle has no limit of its own, so the planner's stands for one."""
    if (info := inputs.latest(topics.VEHICLE_INFO)) and info.steering == info.STEER_TORQUE:
        return car.steering_torque
    plan = live(inputs, topics.PLAN, now)
    if plan is None or not len(plan.curvature) or not plan.limits.lateral_accel:
        return None
    return float(plan.curvature[0]) * car.speed**2 / plan.limits.lateral_accel


def _lane_offset(model: msgs.ModelOutput | None, trip: Trip | None) -> float | None:
    if trip:
        return -trip.guidance.offset if trip.guidance and trip.guidance.trip else None
    centre = lane_centre(model, 0.0) if model else None
    return None if centre is None else -centre

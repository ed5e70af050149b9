"""The supervisor's checks. Each that fails names itself, the measured value and the remedy."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from beampilot_core import msgs, topics
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import Daemon
from beampilot_core.kinematics import as_travelled, curvature_of
from beampilot_core.stamps import seconds
from beampilot_planning.lane_monitor import LOST

# Each input, the node to look at when it fails, and the age (s) at which it is stale. Causes come
# before their effects, so that the first alert names the node that really failed.
Input = tuple[topics.Topic[Any], str, float]
INPUTS: tuple[Input, ...] = (
    (topics.CAR_STATE, "vehicle", 0.2),
    (topics.MOTION, "pose_filter", 0.2),
    (topics.MODEL, "model", 0.35),
    (topics.OBJECTS, "tracker", 0.35),
    (topics.LEARNED, "learner", 0.35),
    (topics.PLAN, "planner", 0.3),
    (topics.CONTROL, "controller", 0.2),
)
# On a trip the navigator takes the place of the model, and rests on the tracker.
TRIP_INPUTS: tuple[Input, ...] = (
    *INPUTS[:2],
    (topics.OBJECTS, "tracker", 0.25),
    (topics.GUIDANCE, "navigator", 0.3),
    *INPUTS[4:],
)
OPTIONAL_INPUTS = (
    (topics.RADAR, "radar", "Only the camera sees what is ahead: keep your distance."),
    (topics.BLIND_SPOTS, "bsm", "There are no lane changes without it."),
)
MAX_OPTIONAL_AGE = 0.4  # s
NOTICE_LIFE = 0.5  # s
MIN_TRUST = 0.3
EXCESS = 1.5  # m/s^2 beyond a limit
# m/s^2 between command and response, and how long (s) that may last with no sign of a response.
STEERING_GAP, PEDAL_GAP, RESPONSE_TIME = 0.4, 0.5, 1.3
HINDSIGHT = 0.4  # s of that, which are enough to blame the steering once the lane is lost
AIR_DRAG = 1e-4  # 1/m; half that of a sleek car
ROLL_BACK, PULLING = 0.5, 0.2  # m/s against the gear, unless this many m/s^2 are undoing it
RELEASE_RATE = 5.0  # m/s^3
RIVAL_MEMORY = 2.5  # s
LAST_DIGIT = 0.01  # a value is shown at least this far beyond its limit, so never as equal to it
AHEAD = "ahead of the clock"
TAKE_OVER = "Take over."


class Fault(NamedTuple):
    name: str
    text: str
    remedy: str
    grace: float = 0.0  # s for which an engaged car drives on regardless

    def alert(self, level: int) -> msgs.Alert:
        return msgs.Alert(self.name, level, self.text, self.remedy)


class Response:
    """Notices when a measurement neither matches its command nor moves toward it."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._since, self._first = math.inf, 0.0

    def ignored_for(self, now: float, wanted: float, measured: float, excused: bool) -> float:
        gap = wanted - measured
        gained = (measured - self._first) * math.copysign(1.0, gap)
        if excused or abs(gap) < self._tolerance:
            self._since = math.inf
        elif self._since == math.inf or gained > 0.3 * abs(gap):
            self._since, self._first = now, measured
        return now - self._since


class Gates:
    """Reads the supervisor's inputs, and yields what is wrong with them."""

    def __init__(self, inputs: Daemon) -> None:
        self._inputs = inputs
        self._steering, self._pedals = Response(STEERING_GAP), Response(PEDAL_GAP)
        self._braking = self._checked = 0.0
        self._notices: dict[str, msgs.Notices] = {}
        self._sequence = -1
        self._repeats = (-math.inf, -math.inf)  # when the sequence last failed to go up, twice

    def count(self, now: float, command: msgs.ControlCommand) -> None:
        """A restarted controller goes back once. Two publishers do so again and again."""
        if command.sequence <= self._sequence:
            self._repeats = (self._repeats[1], now)
        self._sequence = command.sequence

    def note(self, notices: msgs.Notices) -> None:
        self._notices[notices.source] = notices

    def noticed(self, now: float) -> list[msgs.Notices]:
        return [
            n for n in self._notices.values() if abs(now - seconds(n.header.stamp)) < NOTICE_LIFE
        ]

    def faults(self, now: float, on_trip: bool) -> Iterator[Fault]:
        for gate in (gate for notices in self.noticed(now) for gate in notices.gates):
            if not (gate.camera and on_trip):
                grace = math.inf if gate.refuses_only else gate.grace
                yield Fault(gate.name, gate.text, gate.remedy, grace)
        yield from self._stale_inputs(now, TRIP_INPUTS if on_trip else INPUTS)
        if now - self._repeats[0] < RIVAL_MEMORY:
            text = f"a second node publishes {topics.CONTROL.name}"
            yield Fault("second_controller", text, "Stop it, or give each stack its own namespace.")
        car, plan = self._inputs.latest(topics.CAR_STATE), self._inputs.latest(topics.PLAN)
        if car and car.failsafe:
            yield Fault(
                "failsafe",
                "the car is getting no commands",
                "Drive by hand, and check the controller node.",
            )
        if plan is None:
            return
        motion, command = self._inputs.latest(topics.MOTION), self._inputs.latest(topics.CONTROL)
        if motion and command and car:
            motion = as_travelled(motion, command.gearbox)
            yield from self._actuation(now, motion, command, car, plan, on_trip)
        if plan.lane_doubt >= LOST:
            text = f"the car has lost its lane (doubt {plan.lane_doubt:.2f}, limit {LOST:g})"
            yield Fault("no_road", text, "Take over, and steer back into a lane.")
        elif plan.path.probability < MIN_TRUST:
            trust = min(plan.path.probability, MIN_TRUST - LAST_DIGIT)
            text = f"no road in sight (trust {trust:.2f}, needs {MIN_TRUST})"
            yield Fault("no_road", text, "Drive onto a road, and check the camera's view.", 1.0)
        if not plan.solved:
            yield Fault("solve_failed", "the planner's solver failed", TAKE_OVER, 0.25)

    def warnings(self, now: float) -> Iterator[Fault]:
        """Yield the sensors that a car may lack, but that this one had and has lost."""
        for topic, node, remedy in OPTIONAL_INPUTS:
            if MAX_OPTIONAL_AGE < (age := self._inputs.age(topic, now)) < math.inf:
                yield Fault(f"{node}_stale", f"{topic.name} is {age:.1f} s old", remedy)

    def _stale_inputs(self, now: float, inputs: Iterable[Input]) -> Iterator[Fault]:
        for topic, node, limit in inputs:
            age = self._inputs.age(topic, now)
            if abs(age) <= limit:
                continue
            remedy = f"Drive by hand, and check the {node} node."
            if now - self._inputs.spoiled.get(topic, -math.inf) < limit:
                text = f"{topic.name} holds NaN, infinity or an impossible value"
                yield Fault(f"{node}_not_finite", text, remedy)
            elif age == math.inf:
                yield Fault(f"{node}_stale", f"nothing has come on {topic.name}", remedy)
            else:
                shown, way = max(abs(age), limit + LAST_DIGIT), "old" if age > 0 else AHEAD
                text = f"{topic.name} is {shown:.2f} s {way} (limit {limit} s)"
                yield Fault(f"{node}_stale", text, remedy)

    def _actuation(
        self,
        now: float,
        motion: msgs.Motion,
        command: msgs.ControlCommand,
        car: msgs.CarState,
        plan: msgs.Plan,
        on_trip: bool,
    ) -> Iterator[Fault]:
        info, off = self._inputs.latest(topics.VEHICLE_INFO), command.mode == command.OFF
        limits, patience = plan.limits, HINDSIGHT if plan.lane_doubt >= LOST else RESPONSE_TIME
        idle = off or car.driver_steering or car.steering_paused
        no_pedals = off or car.driver_accelerating or info is None or not info.brake_gain
        squared = motion.speed**2
        wanted, lateral = command.curvature * squared, curvature_of(motion) * squared
        if not idle and abs(lateral) > limits.lateral_accel + EXCESS:
            text = f"cornering at {abs(lateral):.1f} m/s^2 (limit {limits.lateral_accel:g})"
            yield Fault("excessive_steering", text, TAKE_OVER, 0.25)
        # Brakes take a moment to let go, so the hardest command is remembered for a while.
        asked = limits.emergency_decel if plan.emergency_braking else 0.0  # which may overshoot
        asked = max(asked, -command.accel)
        self._braking = max(asked, self._braking - RELEASE_RATE * (now - self._checked))
        self._checked = now
        hardest = max(limits.decel, self._braking)
        if not no_pedals and not -hardest - EXCESS < motion.accel < limits.accel + EXCESS:
            text = f"accelerating at {motion.accel:.1f} m/s^2, asked for {command.accel:.1f}"
            yield Fault("excessive_accel", text, TAKE_OVER, 0.5)
        if not no_pedals and motion.speed < -ROLL_BACK and motion.accel < PULLING:
            text = f"the car rolls back at {-motion.speed:.1f} m/s"
            yield Fault("rolling_back", text, "Take over: the hill may be too steep for it.", 0.3)

        # A car that does all it can is not ignoring us.
        at_lock = command.saturated and lateral * math.copysign(1.0, wanted) > STEERING_GAP
        if (
            self._steering.ignored_for(now, wanted, lateral, idle or at_lock or car.slipping)
            > patience
        ):
            text = f"the car corners at {lateral:.1f} m/s^2, asked for {wanted:.1f}"
            yield Fault("steering_ignored", text, "Take over, and check the steering input.")
        # A coasting car loses more than this, unless it is at rest on the level.
        least = -0.05 - AIR_DRAG * squared if motion.speed > 0.5 else 0.3
        pulling = motion.accel + GRAVITY * math.sin(motion.grade) > least
        flat_out = command.throttle > 0.95 and pulling
        skidding = car.slipping or (command.brake > 0 and motion.accel < -limits.decel)
        held = motion.speed < 0.5 and (command.accel < 0 or on_trip)  # a trip gets itself unstuck
        eager = 0 < command.accel < motion.accel  # too much is the other gate's business
        excused = no_pedals or eager or flat_out or skidding or held
        if self._pedals.ignored_for(now, command.accel, motion.accel, excused) > RESPONSE_TIME:
            text = f"the car accelerates at {motion.accel:.1f} m/s^2, asked for {command.accel:.1f}"
            yield Fault("pedals_ignored", text, "Take over, and check the pedal inputs.")

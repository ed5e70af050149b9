"""The simulated person at the wheel, who starts the drive and then acts out events and keys."""

from collections import deque
from collections.abc import Callable
from typing import Any

from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK
from beampilot_core.topics import Topic
from beampilot_simulator.keyboard_input import NUDGE_TIME, KeyboardInput
from beampilot_simulator.reference_driver import ReferenceDriver
from beampilot_simulator.robot_driver import PERIOD, RobotDriver
from beampilot_simulator.scenario import Event, Scenario
from beampilot_simulator.world import World

ENGAGE_WINDOW = 1.0  # s; the sensors need a moment to fill, so the driver keeps pressing
TRIP_START = 0.1  # s, by when they have
FIRM_BRAKING = 3.0  # m/s^2
SIDES = {"left": msgs.Blinker.LEFT, "right": msgs.Blinker.RIGHT, "none": msgs.Blinker.NONE}
KEY_SIDES = {msgs.Keys.SIGNAL_LEFT: msgs.Blinker.LEFT, msgs.Keys.SIGNAL_RIGHT: msgs.Blinker.RIGHT}
KEY_EVENTS = {
    msgs.Keys.ENGAGE: Event(0.0, engage=True),
    msgs.Keys.CANCEL: Event(0.0, cancel=True),
    msgs.Keys.TRIP: Event(0.0, trip=True),
}


class Driver:
    """Never steers by the road while the stack is engaged, so its lane keeping is its own."""

    def __init__(
        self, scenario: Scenario, world: World, publish: Callable[[Topic[Any], Any], None]
    ) -> None:
        self._world, self._car, self._publish = world, world.car, publish
        car, ego = world.car, scenario.ego
        self._on_trip = scenario.trip is not None
        first = [Event(TRIP_START, trip=True)] if self._on_trip else []
        self._orders = world.orders()
        if ego.set_speed is not None:
            first.append(Event(0.0, set_speed=ego.set_speed))
        elif not (self._on_trip or self._orders):
            first.append(Event(0.0, set_speed=world.road.layout.speed_limit))
        self._may_hand_over = ego.driven_by == "stack"
        self._at_wheel: RobotDriver | None = None
        if ego.driven_by == "reference":
            self._at_wheel = ReferenceDriver(world, scenario.sight)
        elif ego.driven_by == "robot" or self._orders:
            self._at_wheel = RobotDriver(world)
        self._speed, self._ticks = ego.speed, 0  # which the one at the wheel holds
        self._set_speed: float | None = None
        self._events = deque(sorted((*first, *scenario.events), key=lambda event: event.at))
        self._keyboard = KeyboardInput(car)
        self._nudged = 0.0
        self.blinker = msgs.Blinker()
        self.disengagements = 0
        # Without a trip the scenario starts engaged, so a refusal counts as a disengagement.
        self._starting = self._driven = not (self._on_trip or self._at_wheel)
        self._began = 0.0

    def step(self, now: float, driven: bool) -> None:
        """`driven` is whether the stack drives the car on this tick."""
        while self._events and self._events[0].at <= now:
            self._act(self._events.popleft())
        if self._ticks % round(PERIOD / TICK) == 0:
            self._obey(now)
            if self._at_wheel:
                self._at_wheel.step(now, self._speed)
        self._ticks += 1
        confirmable = self.blinker.side if driven and self._car.spec.needs_nudge else 0
        if side := self._keyboard.step(now, confirmable):
            self._nudge(now, side)
        if now - self._nudged >= NUDGE_TIME:
            self._car.driver_nudge = msgs.Blinker.NONE
        self._starting &= not driven and now < self._began + ENGAGE_WINDOW
        if self._starting:
            self._press(msgs.DriverRequest.ENGAGE)
        else:
            handed_back = self._on_trip and self._car.parked
            self.disengagements += self._driven and not driven and not handed_back
            self._driven = driven

    def _obey(self, now: float) -> None:
        """Do as a storyboard says. It may hand the car to the stack, and take it back."""
        if (orders := self._world.orders()) is None:
            return
        self._speed = orders.speed
        if self._orders and orders.blinker != self._orders.blinker:
            self.blinker = msgs.Blinker(orders.blinker)
        self._orders, engaged = orders, orders.engaged and self._may_hand_over
        if engaged and self._at_wheel:
            self._at_wheel.let_go()
            self._at_wheel, self._began, self._starting, self._driven = None, now, True, True
        elif not (engaged or self._at_wheel):
            self._at_wheel, self._starting, self._driven = RobotDriver(self._world), False, False
        if engaged and orders.speed != self._set_speed:
            self._set_speed = orders.speed
            self._press(msgs.DriverRequest.SET_SPEED, max(orders.speed, 0.0))

    def take_keys(self, now: float, keys: msgs.Keys) -> None:
        self._keyboard.take(now, keys)
        if keys.button in KEY_EVENTS:
            self._act(KEY_EVENTS[keys.button])
        elif keys.button == keys.SET_SPEED:
            self._press(msgs.DriverRequest.SET_SPEED, keys.speed)
        elif side := KEY_SIDES.get(keys.button):
            self.blinker = msgs.Blinker(msgs.Blinker.NONE if side == self.blinker.side else side)

    def _act(self, event: Event) -> None:
        car = self._car
        if self._at_wheel and {event.brake, event.accelerate, event.grab_wheel, event.engage} != {
            None
        }:
            self._at_wheel.let_go()
            self._at_wheel = None  # from here on the events alone drive
        if event.blinker is not None:
            self.blinker = msgs.Blinker(SIDES[event.blinker])
        elif event.nudge is not None:
            self._nudge(event.at, SIDES[event.nudge])
        elif event.set_speed is not None:
            self._press(msgs.DriverRequest.SET_SPEED, event.set_speed)
            if event.at or isinstance(self._at_wheel, ReferenceDriver):
                self._speed = event.set_speed
        elif event.accelerate is not None:
            car.driver_throttle = float(event.accelerate)
        elif event.brake is not None:
            car.driver_brake = FIRM_BRAKING if event.brake is True else float(event.brake)
        elif event.grab_wheel is False:
            car.driver_wheel_angle = None
        elif event.grab_wheel is not None:
            turn = 0.0 if event.grab_wheel is True else event.grab_wheel
            car.driver_wheel_angle = car.rack.wheel_angle + turn / car.rack.ratio
        elif event.cancel:
            self._starting = False
            self._press(msgs.DriverRequest.CANCEL)
        elif event.engage:
            self._press(msgs.DriverRequest.ENGAGE)
        elif event.trip:
            self._press(msgs.DriverRequest.TRIP)
        elif event.stalled_node is not None:
            self._publish(topics.STALL, msgs.String(event.stalled_node))

    def _nudge(self, now: float, side: int) -> None:
        self._car.driver_nudge, self._nudged = side, now

    def _press(self, action: int, speed: float = 0.0) -> None:
        self._publish(topics.DRIVER, msgs.DriverRequest(action, speed))

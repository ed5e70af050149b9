"""The departures node: tells a waiting driver that the way has cleared."""

import math

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, every
from beampilot_core.msgs import Alert, TrafficSignal
from beampilot_core.notifier import Notifier
from beampilot_core.route_signals import Light, next_light

PERIOD, MAX_AGE, SHOW_TIME = 0.05, 0.35, 3.0  # s
STOPPED, MOVING = 0.1, 0.5  # m/s
SETTLE_TIME, LEAD_TIME, DROPOUT, CONFIRM_TIME = 1.0, 1.0, 0.5, 0.3  # s
LEAD_RANGE, QUEUE_GAP, PULLED_AWAY = (1.0, 30.0), 15.0, 0.5  # m
CLOSED_PATH, OPEN_PATH, PATH_TIME = 5.0, 10.0, 1.5  # m, m, s
LIGHT_RANGE = 50.0  # m, which is a queue of about six cars
LEAD_DEPARTED = Alert("lead_departed", Alert.WARNING, "the car ahead has moved off", "")
WAY_OPENED = Alert("green_light", Alert.WARNING, "the way ahead has opened", "Check the light.")
GREEN_LIGHT = Alert("green_light", Alert.WARNING, "the light has turned green", "")


class Lasting:
    """Says for how long a condition has held."""

    def __init__(self) -> None:
        self._since = math.inf

    def __call__(self, now: float, holds: bool) -> float:
        self._since = min(self._since, now) if holds else math.inf
        return now - self._since


class Stop:
    """What has been seen since the car came to rest."""

    def __init__(self, now: float) -> None:
        self._began = now
        self._lead_first = self._lead_last = -math.inf
        self._nearest = math.inf
        self._leaving, self._closed, self._open = Lasting(), Lasting(), Lasting()
        self._held = False  # whether the model has wanted to stay
        self._red = False  # whether the light ahead has been red or yellow

    def lead_departed(self, now: float, lead: msgs.Lead | None) -> bool:
        if lead is None or now - self._began < SETTLE_TIME:
            self._leaving(now, False)
            return False
        if now - self._lead_last >= DROPOUT:
            self._lead_first, self._nearest = now, math.inf
        self._lead_last, self._nearest = now, min(self._nearest, lead.gap)
        armed = now - self._lead_first >= LEAD_TIME
        away = lead.gap > self._nearest + PULLED_AWAY and lead.speed > MOVING
        return self._leaving(now, armed and away) >= CONFIRM_TIME

    def path_opened(self, now: float, reach: float | None, lead: msgs.Lead | None) -> bool:
        self._held |= self._closed(now, reach is not None and reach < CLOSED_PATH) >= PATH_TIME
        # Behind a standing car the path flickers open without the light having changed.
        queued = lead is not None and lead.gap < QUEUE_GAP and lead.speed < MOVING
        lasted = self._open(now, self._held and reach is not None and reach > OPEN_PATH)
        return lasted >= (PATH_TIME if queued else CONFIRM_TIME)

    def turned_green(self, light: Light | None) -> bool:
        if light and light.action != TrafficSignal.GO:
            self._red = True
        return self._red and light is not None and light.action == TrafficSignal.GO


class Departures(Daemon):
    """Alerts once a stop, engaged or not, when the lead moves off or the light turns green.

    Only a trip knows the lights. Otherwise it goes by the model's path opening, which needs a model
    whose path ends where it would stop. beampilot's own has no such path.
    """

    name = "departures"
    reads = (
        *(topics.CAR_STATE, topics.MODEL, topics.LEADS),
        *(topics.TRIP, topics.GUIDANCE, topics.ROUTE, topics.SIGNALS),
    )
    writes = (topics.NOTICES,)
    essential = False

    def __init__(self, settings: None = None) -> None:
        super().__init__(settings)
        self._notifier = Notifier(self)
        self._stop: Stop | None = None
        self._alert: Alert | None = None  # this stop's
        self._shown: list[Alert] = []
        self._shown_at = -math.inf

    @every(PERIOD)
    def watch(self, now: float) -> None:
        car = self.fresh(topics.CAR_STATE, now, MAX_AGE)
        if car and abs(car.speed) > MOVING:
            self._stop = self._alert = None
        elif car is None or car.gearbox.gear != car.gearbox.DRIVE or car.driver_accelerating:
            self._stop = None
        elif abs(car.speed) <= STOPPED and self._alert is None:
            self._stop = self._stop or Stop(now)
            if alert := self._look(now, self._stop):
                self._alert, self._shown, self._shown_at = alert, [alert], now
        self._notifier.tell(now, [], self._shown if now - self._shown_at < SHOW_TIME else [])

    def _look(self, now: float, stop: Stop) -> Alert | None:
        trip = self.fresh(topics.TRIP, now, MAX_AGE)
        if trip and trip.state != trip.OFF:
            return self._look_on_trip(now, stop, trip)
        lead = _nearest(self.fresh(topics.LEADS, now, MAX_AGE))
        model = self.fresh(topics.MODEL, now, MAX_AGE)
        reach = float(model.path.x[-1]) if model and len(model.path.x) else None
        if stop.lead_departed(now, lead):
            return LEAD_DEPARTED
        return WAY_OPENED if stop.path_opened(now, reach, lead) else None

    def _look_on_trip(self, now: float, stop: Stop, trip: msgs.TripStatus) -> Alert | None:
        route, signals = self.latest(topics.ROUTE), self.fresh(topics.SIGNALS, now, MAX_AGE)
        light = next_light(route, trip, signals, LIGHT_RANGE) if route and signals else None
        if stop.turned_green(light):
            return GREEN_LIGHT
        if light and light.action != TrafficSignal.GO:
            return None  # a car that moves off at red is none to follow
        lead = _nearest(self.fresh(topics.GUIDANCE, now, MAX_AGE))
        return LEAD_DEPARTED if stop.lead_departed(now, lead) else None


def _nearest(report: msgs.Leads | msgs.Guidance | None) -> msgs.Lead | None:
    leads = report.leads if report else []
    near = (lead for lead in leads if LEAD_RANGE[0] <= lead.gap <= LEAD_RANGE[1])
    return min(near, key=lambda lead: lead.gap, default=None)

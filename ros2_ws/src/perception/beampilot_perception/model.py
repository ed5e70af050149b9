"""The model node."""

from collections import deque
from dataclasses import dataclass
from typing import Literal

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, on
from beampilot_core.notifier import Notifier
from beampilot_core.pictures import from_image
from beampilot_core.settings import setting
from beampilot_core.stamps import seconds
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.feeder import PERIOD, Moment
from beampilot_perception.model_files import find_model
from beampilot_perception.visibility import LEAD_RANGE, sight

MAX_AGE = 0.5  # s, of the car's state and of the plan
TIMED_FRAMES = 20
FASTER = "Install a GPU build of onnxruntime, or choose the model `own`."


@dataclass(frozen=True)
class ModelSettings:
    file: str = setting(
        "",
        fixed=True,
        doc="An ONNX model, an `.axmodel`, `comma` for the fetched one, or `own`, as when empty.",
    )
    threads: int = setting(
        0, low=0, high=64, fixed=True, doc="0 is one for beampilot's own, and up to 4 for another."
    )
    gpu: bool = setting(
        True, fixed=True, doc="Run any model but beampilot's own on a GPU, if onnxruntime has one."
    )
    keep: Literal["map", "right", "left"] = setting(
        "map", doc="The side that traffic keeps to, for comma's models. With no map it is right."
    )


class Model(Daemon):
    """Reads lane lines, road edges, a path and leads from the camera's views, and how far it sees.

    comma's models are also told of lane changes, the side of the road, and our speed and lags.
    """

    name = "model"
    reads = (topics.CAMERA_MOUNT, topics.VEHICLE_INFO, topics.CAR_STATE, topics.PLAN, topics.ROADS)
    writes = (topics.MODEL, topics.NOTICES, topics.WHOLE_VIEWS)
    slow = True
    settings: ModelSettings

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.model = DrivingModel(find_model(settings.file), settings.threads, settings.gpu)
        self._durations: deque[float] = deque(maxlen=TIMED_FRAMES)
        self._lane_change = msgs.Blinker.NONE
        self._warned = False
        self._notifier = Notifier(self)

    def start(self, now: float) -> None:
        self.log.info(self.model.description)
        self.publish(topics.WHOLE_VIEWS, msgs.Bool(self.model.reads_whole_views))

    @on(topics.VIEWS)
    def infer(self, now: float, views: msgs.Image) -> None:
        if mount := self.latest(topics.CAMERA_MOUNT):
            started, moment = self.steady(), self._moment(now, seconds(views.header.stamp))
            picture = from_image(views)
            output = self.model.run(picture, mount.height, moment)
            output.header = views.header
            output.sight, output.lead_range = sight(picture, output.path), LEAD_RANGE
            self.publish(topics.MODEL, output)
            self._durations.append(self.steady() - started)
            self._report_slowness(now)

    def _report_slowness(self, now: float) -> None:
        alerts = []
        if slowness := self._slowness():
            alerts = [
                msgs.Alert("model_slow", msgs.Alert.WARNING, f"the model takes {slowness}", FASTER)
            ]
            if not self._warned:
                self._warned = True
                self.log.warning(f"{self.model.description}: {slowness}. {FASTER}")
        self._notifier.tell(now, [], alerts)

    def _moment(self, now: float, captured: float) -> Moment:
        car, plan = (
            self.fresh(topics.CAR_STATE, now, MAX_AGE),
            self.fresh(topics.PLAN, now, MAX_AGE),
        )
        if plan is None or plan.lane_change != plan.CHANGING:
            self._lane_change = msgs.Blinker.NONE
        elif car and not self._lane_change:  # the change goes on even if the indicator does not
            self._lane_change = car.blinker.side
        roads, keep = self.latest(topics.ROADS), self.settings.keep
        keep_left = roads.keep_left if roads and keep == "map" else keep == "left"
        moment = Moment(
            captured, max(car.speed, 0.0) if car else None, self._lane_change, keep_left
        )
        if info := self.latest(topics.VEHICLE_INFO):
            return moment._replace(steer_lag=info.steer_lag, pedal_lag=info.pedal_lag)
        return moment

    def _slowness(self) -> str:
        enough = len(self._durations) == TIMED_FRAMES
        return too_slow(sorted(self._durations)[TIMED_FRAMES // 2]) if enough else ""

    def health(self, now: float) -> Health:
        values: dict[str, object] = {
            "model": self.model.path.name,
            "interface": self.model.interface.name,
            "runs on": self.model.provider,
            "missed frames": self.model.feeder.missed,
        }
        if self.fresh(topics.VIEWS, now, 1.0) is None:
            return Health(msgs.DiagnosticStatus.WARN, "no pictures", values)
        if slowness := self._slowness():
            return Health(msgs.DiagnosticStatus.WARN, slowness, values)
        return Health(values=values)


def too_slow(duration: float) -> str:
    """Return what is wrong with a model that takes `duration` seconds a frame, if anything."""
    if duration <= PERIOD:
        return ""
    return f"{duration * 1e3:.0f} ms a frame, too slow for 20 Hz, which allows {PERIOD * 1e3:.0f}"

"""The model node."""

from dataclasses import dataclass

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, on
from beampilot_core.files import user_path
from beampilot_core.pictures import from_image
from beampilot_core.settings import setting
from beampilot_perception.driving_model import SHIPPED_MODEL, DrivingModel


@dataclass(frozen=True)
class ModelSettings:
    file: str = setting(
        "", fixed=True, doc="An ONNX driving model, or an `.axmodel`; beampilot's own if empty."
    )
    threads: int = setting(1, low=1, high=64, fixed=True, doc="For onnxruntime.")


class Model(Daemon):
    """Reads lane lines, road edges, a path and leads from each pair of camera views."""

    name = "model"
    reads = (topics.CAMERA_MOUNT,)
    writes = (topics.MODEL,)
    slow = True
    settings: ModelSettings

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._path = user_path(settings.file) if settings.file else SHIPPED_MODEL
        self._model = DrivingModel(self._path, settings.threads)

    @on(topics.VIEWS)
    def infer(self, now: float, views: msgs.Image) -> None:
        if mount := self.latest(topics.CAMERA_MOUNT):
            output = self._model.run(from_image(views), mount.height)
            output.header = views.header
            self.publish(topics.MODEL, output)

    def health(self, now: float) -> Health:
        values: dict[str, object] = {"model": self._path.name}
        if self.fresh(topics.VIEWS, now, 1.0) is None:
            return Health(msgs.DiagnosticStatus.WARN, "no pictures", values)
        return Health(values=values)

"""The board node: the graph's side of the MaixCAM2's screen, speaker and IMU."""

import socket
from dataclasses import dataclass
from pathlib import Path

import psutil

from beampilot_core import msgs, topics
from beampilot_core.backend import NO_ORIENTATION
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.errors import InputError
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_vehicle_k7.board.mailbox import FOLDER, IMU_READING, SOUND_RATE, Mailboxes

IMU_FRAME = "board_imu"
LOW_MEMORY = 30e6  # bytes


@dataclass(frozen=True)
class BoardSettings:
    mailboxes: str = setting(FOLDER, fixed=True, doc="The folder shared with the MaixPy process.")


class Board(Daemon):
    """Shows the HUD and plays the sounds on the MaixCAM2, and publishes its taps and its IMU.

    Its diagnostics hold the board's addresses, which the HUD's network card shows.
    """

    name = "board"
    writes = (topics.TAP, topics.BOARD_IMU)
    essential = False
    slow = True
    settings: BoardSettings

    def __init__(self, settings: BoardSettings) -> None:
        super().__init__(settings)
        try:
            Path(settings.mailboxes).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot use {settings.mailboxes}: {error.strerror}") from error
        self._boxes = Mailboxes(settings.mailboxes)

    @on(topics.HUD)
    def show(self, now: float, picture: msgs.Image) -> None:
        self._boxes.screen.put(picture.data.data, picture.width, picture.height)

    @on(topics.SOUND)
    def play(self, now: float, sound: msgs.Sound) -> None:
        if sound.rate == SOUND_RATE:
            self._boxes.sound.put(sound.samples.tobytes())
        else:
            self.log.warning(f"{sound.name} is at {sound.rate} Hz, and not {SOUND_RATE}")

    @every(0.01)
    def listen(self, now: float) -> None:
        if self._boxes.tap.take():
            self.publish(topics.TAP, header(now, ""))
        if letter := self._boxes.imu.take():
            values = IMU_READING.unpack(letter.data)
            reading = msgs.Imu(
                header(now - letter.age, IMU_FRAME), orientation_covariance=NO_ORIENTATION
            )
            reading.linear_acceleration = msgs.Vector3(*values[:3])
            reading.angular_velocity = msgs.Vector3(*values[3:])
            self.publish(topics.BOARD_IMU, reading)

    def health(self, now: float) -> Health:
        values: dict[str, object] = {"host": socket.gethostname()}
        for name, addresses in psutil.net_if_addrs().items():
            if name != "lo":
                own = [each.address for each in addresses if each.family == socket.AF_INET]
                values[name] = ", ".join(own) or "not connected"
        free = psutil.virtual_memory().available
        level = msgs.DiagnosticStatus.WARN if free < LOW_MEMORY else msgs.DiagnosticStatus.OK
        return Health(level, f"{free / 1e6:.0f} MB free, CPU {psutil.cpu_percent():.0f} %", values)

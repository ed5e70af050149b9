"""The only process that imports MaixPy. It runs on the board's own Python, outside ROS:

    python3 -m beampilot_vehicle_k7.board.bridge [--folder /run/beampilot]

MaixPy keeps the interpreter while it waits, so one loop polls every device and waits for none.
"""

import argparse
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

from maix import app, audio, camera, display, ext_dev, image, touchscreen

from beampilot_vehicle_k7.board.mailbox import FOLDER, IMU_READING, SOUND_RATE, Mailboxes

# The image processor scales for nothing, and this is as fine as the model's wide view can use.
WIDTH, HEIGHT, FRAME_RATE = 864, 486, 20
SETTLING_FRAMES = 10  # while the exposure is found
POLL = 0.005  # s
IMU_PERIOD = 0.02  # s
SCREEN_TIMEOUT = 1.0  # s; a frozen picture that says "Engaged" would be worse than none
HAND_OVER = 4.0  # s for which screen and speaker outlive the camera, to tell the driver
# 1 kHz, four times, for when the graph can no longer sound anything itself.
ALARM = ((b"\xff\x7f" * 24 + b"\x01\x80" * 24) * 150 + bytes(SOUND_RATE // 5)) * 4
Device = Callable[[], None]  # polls it once


class Camera:
    def __init__(self, boxes: Mailboxes) -> None:
        self._box = boxes.camera
        self._camera = camera.Camera(WIDTH, HEIGHT, image.Format.FMT_BGR888, fps=FRAME_RATE)
        self._camera.skip_frames(SETTLING_FRAMES)

    def __call__(self) -> None:
        newest = None
        while (picture := self._camera.read(block=False)) is not None:
            newest = picture
        if newest is not None:
            self._box.put(newest.to_bytes(), newest.width(), newest.height())


class Screen:
    def __init__(self, boxes: Mailboxes) -> None:
        self._box, self._display = boxes.screen, display.Display()
        self._warned = False

    def __call__(self) -> None:
        bgr = image.Format.FMT_BGR888
        if letter := self._box.take():
            self._warned = False
            self._display.show(
                image.from_bytes(letter.width, letter.height, bgr, bytes(letter.data))
            )
        elif not self._warned and time.monotonic() - self._box.last_sent > SCREEN_TIMEOUT:
            self._warned = True
            width, height = self._display.width(), self._display.height()
            notice = image.from_bytes(width, height, bgr, bytes(3 * width * height))
            notice.draw_string(40, height // 2, "No HUD. Drive by hand.", image.COLOR_WHITE, 2.5)
            self._display.show(notice)


class Touch:
    def __init__(self, boxes: Mailboxes) -> None:
        self._box, self._screen = boxes.tap, touchscreen.TouchScreen()
        self._pressed = False

    def __call__(self) -> None:
        _, _, pressed = self._screen.read()
        if pressed and not self._pressed:
            self._box.put()
        self._pressed = bool(pressed)


class Speaker:
    def __init__(self, boxes: Mailboxes) -> None:
        self._box, self._screen = boxes.sound, boxes.screen
        self._lost = -math.inf  # the last HUD whose loss was sounded
        self._player = audio.Player(sample_rate=SOUND_RATE, channel=1, block=False)
        self._player.volume(100)  # the speaker node's own setting scales the samples
        self._rest = memoryview(b"")

    def __call__(self) -> None:
        if letter := self._box.take():
            self._rest = letter.data
        elif self._lost < (last := self._screen.last_sent) < time.monotonic() - SCREEN_TIMEOUT:
            self._lost, self._rest = last, memoryview(ALARM)
        # Given more than its buffer has room for, the player would wait.
        if self._rest and (room := 2 * self._player.get_remaining_frames()):
            self._player.play(bytes(self._rest[:room]))
            self._rest = self._rest[room:]


class Imu:
    def __init__(self, boxes: Mailboxes) -> None:
        imu = ext_dev.imu
        self._box = boxes.imu
        self._imu = imu.IMU("default", mode=imu.Mode.DUAL, acc_scale=imu.AccScale.ACC_SCALE_4G)
        self._read = -math.inf

    def __call__(self) -> None:
        if (now := time.monotonic()) - self._read >= IMU_PERIOD - POLL / 2:
            self._read = now
            # MaixPy's manual says g, but its driver for this chip gives m/s^2.
            reading = self._imu.read_all(calib_gryo=False, radian=True)
            force, turn = reading.acc, reading.gyro
            self._box.put(IMU_READING.pack(force.x, force.y, force.z, turn.x, turn.y, turn.z))


class Bridge:
    """The car is steered by the camera alone, so any other device may fail and be left out."""

    def __init__(self, folder: str) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        boxes = Mailboxes(folder)
        self._camera = Camera(boxes)
        self._failure: tuple[float, Exception] | None = None
        self._others: list[Device] = []
        for kind in (Screen, Touch, Speaker, Imu):
            try:
                self._others.append(kind(boxes))
            except Exception:
                logging.exception("going on without the %s", kind.__name__)

    def poll(self) -> None:
        if self._failure is None:
            try:
                self._camera()
            except Exception as error:
                self._failure = (time.monotonic(), error)
        elif time.monotonic() - self._failure[0] > HAND_OVER:
            raise self._failure[1]  # systemd starts another process
        for device in list(self._others):
            try:
                device()
            except Exception:
                logging.exception("going on without the %s", type(device).__name__)
                self._others.remove(device)


def main() -> None:
    parser = argparse.ArgumentParser(description="Pass the MaixCAM2's devices to the K7 graph.")
    parser.add_argument("--folder", default=FOLDER, help="shared with the graph; keep it in memory")
    bridge = Bridge(parser.parse_args().folder)
    while not app.need_exit():  # MaixPy takes SIGINT and SIGTERM for itself
        bridge.poll()
        time.sleep(POLL)


if __name__ == "__main__":
    main()

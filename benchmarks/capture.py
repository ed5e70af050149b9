"""Capture a changing 1920x1080 window under Xvfb: python -m benchmarks.capture

A frame is lost if one of the 20 a second that are due is not published.
"""

import argparse
import math
import multiprocessing
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.synchronize import Event

import cv2
import numpy as np
from Xlib import X
from Xlib.display import Display

from beampilot_beam_bridge.capture.node import PERIOD, Capture, CaptureSettings
from beampilot_core import msgs, topics
from beampilot_core.camera import Lens
from beampilot_core.daemon import Daemon, every
from beampilot_core.stamps import header, seconds
from beampilot_core.wall_clock import WallClock
from beampilot_simulator.camera import Look, Renderer
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment
from benchmarks.figures import spread
from training.scenes import scene_at

WIDTH, HEIGHT = 1920, 1080
LENSES = {"narrow": math.radians(26), "wide": math.radians(40)}  # vertical, as the mod's
GAME_RATE = 60  # Hz
WARM_UP = 1.0  # s


@contextmanager
def xvfb() -> Iterator[None]:
    """Make a new X server the display."""
    command = f"Xvfb -displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -noreset -nolisten tcp".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        assert server.stdout
        os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
        os.environ.pop("WAYLAND_DISPLAY", None)
        try:
            yield
        finally:
            server.terminate()


def play(showing: Event) -> None:
    """Fill a window with the simulator's road, and redraw all of it as often as a game would."""
    road = Road(RoadLayout((Segment(400, 400),)))
    scene = scene_at(road, Look(), 0.0, 0.0, 1.22, np.eye(3), [])
    renderer = Renderer(road, Lens.from_fov(WIDTH, HEIGHT, math.radians(44)), "day", "clear")
    picture = renderer.render(scene.position, scene.axes, 0.0, [], 0.0)
    display = Display()
    window = display.screen().root.create_window(0, 0, WIDTH, HEIGHT, 0, 24)
    window.set_wm_name("BeamNG.drive - 0.0 - benchmark")
    window.map()
    pixmap, context = window.create_pixmap(WIDTH, HEIGHT, 24), window.create_gc()
    for top, row in enumerate(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)):
        pixmap.put_image(context, 0, top, WIDTH, 1, X.ZPixmap, 24, 0, row.tobytes())
    while True:
        shift = int(time.monotonic() * GAME_RATE) % 64
        window.copy_area(context, pixmap, shift, 0, WIDTH, HEIGHT, 0, 0)
        display.sync()
        showing.set()
        time.sleep(-time.monotonic() % (1 / GAME_RATE))


class MovingCar(Daemon):
    """So that a repeated picture counts as lost."""

    name = "car"
    writes = (topics.CAR_STATE,)

    @every(0.01)
    def report(self, now: float) -> None:
        self.publish(topics.CAR_STATE, msgs.CarState(header(now, ""), 20.0))


def measure(settings: CaptureSettings, fov: float, duration: float) -> str:
    host = WallClock([MovingCar(), Capture(settings)])
    views: list[tuple[float, float]] = []  # when each grab began, and when its views were ready
    previews: list[float] = []
    host.watch(topics.VIEWS, lambda image: views.append((seconds(image.header.stamp), host.now)))
    host.watch(topics.PREVIEW, lambda jpeg: previews.append(host.now - seconds(jpeg.header.stamp)))
    first = host.now + WARM_UP
    host.watch(topics.DIAGNOSTICS, lambda _: host.now > first + duration and host.stop())
    host.publish(topics.GAME_CAMERA, msgs.GameCamera(True, False, fov, msgs.CameraMount(0.0, 1.22)))
    host.run()
    began, ready = np.array([pair for pair in views if first <= pair[0] < first + duration]).T
    due = round(duration / PERIOD)
    return (
        f"lost {due - len(began)} of {due} frames;"
        f" longest interval {1000 * np.diff(began).max():.1f} ms;"
        f" grab plus warp: {spread(ready - began, 2)};"
        f" with the preview: median {1000 * np.median(previews):.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60.0)
    parser.add_argument("--lens", choices=LENSES, default="wide")
    parser.add_argument("--source", choices=("x11", "screen"), default="x11")
    options = parser.parse_args()
    with xvfb():
        showing = multiprocessing.Event()
        game = multiprocessing.Process(target=play, args=(showing,), daemon=True)
        game.start()
        showing.wait()
        print(measure(CaptureSettings(options.source), LENSES[options.lens], options.seconds))
        game.terminate()


if __name__ == "__main__":
    main()

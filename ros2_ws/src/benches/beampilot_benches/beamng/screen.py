"""The stand-in's window, which shows what the game's camera sees."""

import math
import os

import cv2
import numpy as np

from beampilot_benches.beamng.bench import BeamngBench
from beampilot_core.camera import Lens, rotation
from beampilot_core.errors import InputError
from beampilot_simulator.camera import Renderer
from beampilot_simulator.road import Road

TITLE = "BeamNG.drive - 0.0 - stand-in"
MAX_ROWS = 400  # that are rendered; a larger window shows them enlarged
ORBIT = (-7.0, 0.0, 2.5)  # m from the car, where the player's own camera is


class Screen:
    def __init__(self, bench: BeamngBench, size: tuple[int, int]) -> None:
        if bench.scenario.road is None:
            raise InputError("the window shows only scenarios with a road")
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        try:
            import pygame

            pygame.display.init()
            pygame.display.set_caption(TITLE)
            self._surface = pygame.display.set_mode(size)
        except (ImportError, RuntimeError) as error:
            raise InputError(f"a window needs a display and beampilot[window]: {error}") from error
        self._pygame, self._bench, self._size = pygame, bench, size
        self._road = Road(bench.scenario.road)
        self._renderers: dict[float, Renderer] = {}

    def _renderer(self, fov: float) -> Renderer:
        """`fov` is vertical and in degrees, as the game has it."""
        if fov not in self._renderers:
            scenario, scale = self._bench.scenario, min(MAX_ROWS / self._size[1], 1.0)
            width, height = (round(side * scale) for side in self._size)
            across = 2 * math.atan(math.tan(math.radians(fov) / 2) * width / height)
            looks = (scenario.light, scenario.weather, scenario.seed)
            self._renderers[fov] = Renderer(
                self._road, Lens.from_fov(width, height, across), *looks
            )
        return self._renderers[fov]

    def draw(self, now: float) -> bool:
        """Return whether the window is still open."""
        bench, pygame = self._bench, self._pygame
        ego, engine, others = bench.car.body, bench.game.engine.game, bench.traffic.within()
        station = ego.station
        if view := engine.view():
            lens, forward, up = np.reshape(view, (3, 3))
            axes = np.column_stack([forward, np.cross(up, forward), up])
        else:
            axes, others = rotation(0.0, 0.15, ego.yaw), [ego, *others]
            lens = rotation(0.0, 0.0, ego.yaw) @ ORBIT + (ego.x, ego.y, ego.z)
            station += ORBIT[0]
        picture = self._renderer(engine.fov).render(lens, axes, station, others, now)
        shown = cv2.resize(picture, self._size)
        self._surface.blit(pygame.image.frombuffer(shown.data, self._size, "BGR"), (0, 0))
        pygame.display.flip()
        return not any(event.type == pygame.QUIT for event in pygame.event.get())

"""The speaker node."""

import importlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.msgs import Alert, DriveStatus
from beampilot_core.settings import setting
from beampilot_hud.alerts import style_of
from beampilot_hud.sounds import RATE, TUNES, samples

MAX_SILENCE = 0.35  # s of the supervisor, after which nobody is known to drive
SILENCE_ALARM = 4.0  # s for which that is sounded
FORGET = 2.0  # s for which an alert must be gone to sound again, so that a flicker does not nag
WARNING_DELAY = 0.25  # s; a plain warning that is over sooner, as at start-up, is not sounded
_URGENCY = list(TUNES)


@dataclass(frozen=True)
class SpeakerSettings:
    volume: float = setting(0.8, low=0.1, high=1.0, doc="Of the chimes. Alarms are always at 1.")
    sound_card: bool = setting(
        True, fixed=True, doc="Play on this computer, given pygame and a sound card."
    )


class Speaker(Daemon):
    """Sounds each new alert and each change of driver. A critical alert repeats while it lasts.

    It also publishes each sound, for a board that plays them itself.
    """

    name = "speaker"
    writes = (topics.SOUND,)
    essential = False
    slow = True
    settings: SpeakerSettings

    def __init__(self, settings: SpeakerSettings | None = None) -> None:
        super().__init__(settings)
        self._mixer: Any = None
        self._engaged = False
        self._heard = -math.inf
        self._seen: dict[str, float] = {}  # when each alert last showed
        self._waiting: dict[str, float] = {}  # sounds, and when they were called for
        self._playing, self._until = "", -math.inf

    def start(self, now: float) -> None:
        if self.settings.sound_card:
            self._mixer = _open_mixer()

    @on(topics.STATUS)
    def follow(self, now: float, status: DriveStatus) -> None:
        self._heard = now
        self._seen = {name: when for name, when in self._seen.items() if now - when < FORGET}
        critical = any(alert.level == Alert.CRITICAL for alert in status.alerts)
        engaged = status.state == status.ENGAGED
        if engaged != self._engaged and not critical:
            self._waiting.pop("disengage" if engaged else "engage", None)
            self._waiting["engage" if engaged else "disengage"] = now
        self._engaged = engaged
        alarms = []
        for alert in status.alerts:
            sound = style_of(alert).sound
            if sound and alert.level == Alert.CRITICAL:
                alarms.append(sound)
            elif sound and alert.name not in self._seen:
                self._waiting[sound] = now
            self._seen[alert.name] = now
        if all(style_of(alert).sound != "warning" for alert in status.alerts):
            self._waiting.pop("warning", None)
        self._play_first(now, alarms)

    @every(0.05)
    def watch_supervisor(self, now: float) -> None:
        if self._engaged and MAX_SILENCE < now - self._heard < MAX_SILENCE + SILENCE_ALARM:
            self._play_first(now, ["take_control"])

    def stop(self) -> None:
        if self._mixer:
            self._mixer.quit()

    def health(self, now: float) -> Health:
        missing = self.settings.sound_card and not self._mixer
        return Health(message="no sound card") if missing else Health()

    def _play_first(self, now: float, alarms: list[str]) -> None:
        # A chime waits its turn, but not until it has lost its meaning.
        self._waiting = {name: at for name, at in self._waiting.items() if now - at < FORGET}
        due = (n for n, at in self._waiting.items() if n != "warning" or now - at >= WARNING_DELAY)
        name = min((*alarms, *due), key=_URGENCY.index, default="")
        busy = now < self._until
        if not name or (busy and _URGENCY.index(name) >= _URGENCY.index(self._playing)):
            return
        self._waiting.pop(name, None)
        tune = TUNES[name]
        self._playing, self._until = name, now + tune.length
        wave = (samples(name) * (1.0 if tune.alarm else self.settings.volume)).astype(np.int16)
        self.publish(topics.SOUND, msgs.Sound(name, RATE, wave))
        if self._mixer:
            self._mixer.Channel(0).play(self._mixer.Sound(buffer=wave.tobytes()))


def _open_mixer() -> Any:
    """Return pygame's mixer, or None without pygame or a sound card."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SIGINT and SIGTERM are the host's
    try:
        mixer = importlib.import_module("pygame.mixer")
        with _hushed():  # with no card, ALSA prints eight lines of errors
            mixer.init(RATE, -16, 1, allowedchanges=0)
    except (ImportError, RuntimeError):  # pygame.error is a RuntimeError
        return None
    return mixer


@contextmanager
def _hushed() -> Iterator[None]:
    """Discard what C libraries write to the standard error."""
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)

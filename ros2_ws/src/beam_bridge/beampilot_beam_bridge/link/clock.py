"""Maps the game's time to the graph's."""

import math
from collections import deque

MEMORY = 0.5  # s over which the quickest packet is looked for
MAX_LAG = 0.08  # s; a packet later than this means that the game's time has stood still
PACE_WINDOW, MAX_GAP = 2.0, 0.3  # s


class GameClock:
    """The game works out a frame's physics in one burst, so packets come unevenly. Their stamps
    keep the game's even spacing, and are as late as the quickest recent packet allows."""

    def __init__(self) -> None:
        self.pace = 1.0  # the game's seconds in one of the graph's
        self._offsets: deque[tuple[float, float]] = deque()  # when, and what; both ascending
        self._window = (-math.inf, 0.0)  # the graph's time and the game's, at its start
        self._last = -math.inf

    def stamp(self, now: float, game_time: float) -> float:
        offset, offsets = now - game_time, self._offsets
        while offsets and offsets[-1][1] >= offset:
            offsets.pop()
        offsets.append((now, offset))
        while now - offsets[0][0] > MEMORY or offset - offsets[0][1] > MAX_LAG:
            offsets.popleft()

        began, game_began = self._window
        if now - self._last > MAX_GAP:  # a pause is not slow motion
            self._window = now, game_time
        elif now - began >= PACE_WINDOW:
            self.pace, self._window = (game_time - game_began) / (now - began), (now, game_time)
        self._last = now
        return game_time + offsets[0][1]

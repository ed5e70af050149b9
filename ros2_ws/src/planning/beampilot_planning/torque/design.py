"""The torque controller's gains, worked out before driving.

This is dynamic matrix control: the car is modelled by its step response, and without constraints
the best next move is a fixed linear function of the request and of the forecast.
"""

import functools
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_planning.torque.steering import Steering

# s ahead. Close together where the request weighs most.
PREVIEW_TIMES = np.array([*np.linspace(0.0, 1.6, 17), 1.8, 2.0])
PREVIEW_TIMES.flags.writeable = False
FORECAST_TIME = 3.0  # s, by when the slowest car has settled
TREND_TIME = 0.3  # s; about what the torque needs to cross the band of friction


class Gains(NamedTuple):
    """A forecast has an entry for every tick, from that of the measurement now arriving."""

    request: Floats  # the move for each m/s^2 wanted at the preview times
    trend: Floats  # the same for how far the rack has to lead its position to follow them
    forecast: Floats  # the move against each m/s^2 of the forecast
    after_move: Floats  # what a unit move adds to the forecast
    after_surprise: Floats  # what a measurement 1 m/s^2 above the forecast adds to it


@functools.cache
def design(steering: Steering, period: float, lag: float) -> Gains:
    """Return the gains for a controller that runs every `period` seconds."""
    ticks = np.arange(-round(steering.sensor_delay / period), round(FORECAST_TIME / period))
    times = period * ticks
    moves = period * np.arange(round(PREVIEW_TIMES[-1] / period))
    effect = steering.response(times[:, None] - moves, lag)  # by tick and move

    scored = np.diag(times <= PREVIEW_TIMES[-1]).astype(float)
    jerk = np.diff(scored[scored.any(axis=1)], axis=0) * steering.jerk_time / period
    weight = scored + jerk.T @ jerk
    effort = np.eye(len(moves)) * (steering.effort_time / period) ** 2
    # The first row of the inverse, since only the first of the best moves is made.
    first = effect @ np.linalg.solve(effect.T @ weight @ effect + effort, np.eye(len(moves))[0])

    # A torque commanded now turns the rack that the car will be following at this time.
    turning = max(lag - steering.rack_time, 0.0) + np.array([0.0, TREND_TIME])
    still_to_come = 1.0 - np.exp(-(times - times[0]) / steering.rack_time)
    return Gains(
        request=_from_preview(times) @ scored @ first,
        trend=_from_preview(turning) @ (-1.0, 1.0) * steering.rack_time / TREND_TIME,
        forecast=weight @ first,
        after_move=effect[:, 0].copy(),
        after_surprise=period * (steering.output_trust + steering.input_trust * still_to_come),
    )


def _from_preview(times: Floats) -> Floats:
    """Return the weight of each preview time (rows) in the request at `times` (columns)."""
    return np.array([np.interp(times, PREVIEW_TIMES, row) for row in np.eye(len(PREVIEW_TIMES))])

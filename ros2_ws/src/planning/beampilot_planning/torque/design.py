"""The torque controller's gains, worked out before driving.

This is dynamic matrix control: the car is modelled by its step response, and without constraints
the best next move is a fixed linear function of the request and of the forecast.
"""

import functools
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_planning.torque.steering import Steering

PREVIEW_TIMES = np.array([*np.linspace(0.0, 1.6, 17), 1.8, 2.0])  # s ahead
PREVIEW_TIMES.flags.writeable = False
FORECAST_TIME = 3.0  # s, by when the slowest car has settled
CALM_EFFORT = 8.0  # the calm law's `effort_time` over the keen law's
TREND_TIME = 0.4  # s of the request that its slope is taken over; torque needs time to change sides


class Gains(NamedTuple):
    """A forecast has an entry for every tick, from that of the measurement now arriving."""

    # These two have a row for the keen law and one for the calm law.
    request: Floats  # the move for each m/s^2 wanted at the preview times
    forecast: Floats  # the move against each m/s^2 of the forecast
    trend: Floats  # 1/s; gives the slope of the request that the rack is about to follow
    after_move: Floats  # what a unit move adds to the forecast
    after_surprise: Floats  # what a measurement 1 m/s^2 above the forecast adds to it


@functools.cache
def design(steering: Steering, period: float, lag: float) -> Gains:
    """Return the gains for a controller that runs every `period` seconds."""
    horizon, age = round(PREVIEW_TIMES[-1] / period), round(steering.sensor_delay / period)
    times = period * np.arange(-age, round(FORECAST_TIME / period))
    scored = times[: age + horizon + 1]

    # A row for each scored tick, and a column for each move.
    effect = steering.response(scored[:, None] - period * np.arange(horizon), lag)
    jerk = np.diff(np.eye(len(scored)), axis=0) * steering.jerk_time / period
    weight = np.eye(len(scored)) + jerk.T @ jerk
    hessian, unit = effect.T @ weight @ effect, np.eye(horizon)
    efforts = (np.array([1.0, CALM_EFFORT]) * steering.effort_time / period) ** 2
    # The first row of each inverse, since only the first of the best moves is made.
    first = np.array([effect @ np.linalg.solve(hessian + e * unit, unit[0]) for e in efforts])

    # The rack starts to follow the request earlier than the car does, by the rest of the lag.
    trend_times = max(lag - steering.rack_time, 0.0) + np.array([0.0, TREND_TIME])
    still_to_come = 1.0 - np.exp(-(times - times[0]) / steering.rack_time)
    return Gains(
        request=first @ _from_preview(scored),
        forecast=np.pad(first @ weight, ((0, 0), (0, len(times) - len(scored)))),
        trend=np.diff(_from_preview(trend_times), axis=0)[0] / TREND_TIME,
        after_move=steering.response(times, lag),
        after_surprise=period * (steering.output_trust + steering.input_trust * still_to_come),
    )


def _from_preview(times: Floats) -> Floats:
    """Return the matrix that interpolates a request from the preview times to `times`."""
    units = np.eye(len(PREVIEW_TIMES))
    return np.column_stack([np.interp(times, PREVIEW_TIMES, unit) for unit in units])

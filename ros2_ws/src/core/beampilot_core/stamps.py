"""Daemons count time in seconds; messages carry ROS stamps."""

from beampilot_core import msgs


def stamp(time: float) -> msgs.Time:
    return msgs.Time(*divmod(round(time * 1e9), 10**9))


def seconds(time: msgs.Time) -> float:
    return time.sec + time.nanosec * 1e-9


def header(time: float, frame: str) -> msgs.Header:
    return msgs.Header(stamp(time), frame)

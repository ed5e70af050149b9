"""Run pose filter, tracker and planner on a real minute of comma2k19, against its reference pose.

    python benchmarks/comma2k19.py SEGMENT_FOLDER

The data is comma.ai's (Schafer and others, "A Commute in Data"). The segment has no video here, so
the lane that the planner is shown runs along the path that the driver went on to take.
"""

import dataclasses
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Floats
from beampilot_core.daemon import Daemon
from beampilot_core.stamps import header, seconds
from beampilot_perception.tracking.node import Tracker
from beampilot_planning.planner import Planner
from beampilot_planning.pose_filter import PoseFilter
from beampilot_planning.profiles import PlannerSettings

RAV4 = msgs.VehicleInfo(
    length=4.6,
    width=1.85,
    wheelbase=2.65,
    rear_axle=1.35,
    rear_slip=0.007,
    max_steering_angle=8.0,
)
TO_ROS = np.array([1, -1, -1])  # from forward, right, down
SCAN_PERIOD, LANE_WIDTH = 0.05, 3.66


def log(folder: Path, name: str) -> tuple[Floats, Floats]:
    times, values = (np.load(folder / "processed_log" / name / f"{n}.npy") for n in ("t", "value"))
    return times.ravel(), values


def reference(folder: Path) -> dict[str, Floats]:
    """Return the reference pose in a level frame whose origin is the start."""
    times, positions, velocities, quaternions = (
        np.load(folder / f"global_pose/frame_{name}.npy")
        for name in ("times", "positions", "velocities", "orientations")
    )
    up = positions[0] / np.array([6378137.0, 6378137.0, 6356752.3]) ** 2  # WGS 84's normal
    up /= np.linalg.norm(up)
    east = np.cross([0, 0, 1], up) / np.hypot(up[0], up[1])
    level = np.array([east, np.cross(up, east), up])
    axes = level @ Rotation.from_quat(quaternions, scalar_first=True).as_matrix() * TO_ROS
    yaw, pitch, roll = Rotation.from_matrix(axes).as_euler("ZYX").T
    x, y, _ = level @ (positions - positions[0]).T
    east_speed, north_speed, _ = level @ velocities.T
    return {
        "time": times,
        "x": x,
        "y": y,
        "course": np.unwrap(np.arctan2(north_speed, east_speed)),
        "speed": np.linalg.norm(velocities, axis=1),
        "grade": -pitch,
        "bank": -roll,
        "yaw": np.unwrap(yaw),
        "yaw_rate": np.gradient(np.unwrap(yaw), times),
    }


def connect(daemon: Daemon) -> dict[object, list[msgs.Message]]:
    published: dict[object, list[msgs.Message]] = {topic: [] for topic in daemon.writes}
    daemon.outlets = {topic: published[topic].append for topic in daemon.writes}
    daemon.receive(0.0, topics.VEHICLE_INFO, RAV4)
    return published


def filter_pose(folder: Path) -> list[msgs.Motion]:
    pose_filter = PoseFilter()
    published = connect(pose_filter)
    (times, gyro), (force_times, force) = log(folder, "IMU/gyro"), log(folder, "IMU/accelerometer")
    speed_times, speeds = log(folder, "CAN/speed")
    for time, rates in zip(times.tolist(), (gyro * TO_ROS).tolist(), strict=True):
        stamped = header(time, frames.BASE)
        speed = float(speeds.ravel()[max(speed_times.searchsorted(time, "right") - 1, 0)])
        pose_filter.receive(time, topics.CAR_STATE, msgs.CarState(stamped, speed))
        imu = msgs.Imu(stamped, angular_velocity=msgs.Vector3(*rates))
        newest = force[max(force_times.searchsorted(time, "right") - 1, 0)]
        imu.linear_acceleration = msgs.Vector3(*(newest * TO_ROS).tolist())
        pose_filter.receive(time, topics.IMU, imu)
    return [m for m in published[topics.MOTION] if isinstance(m, msgs.Motion)]


def report_pose(motions: list[msgs.Motion], truth: dict[str, Floats]) -> None:
    times = [seconds(motion.header.stamp) for motion in motions]

    def ours(name: str) -> Floats:
        return np.interp(truth["time"], times, [getattr(motion, name) for motion in motions])

    settled = truth["time"] > truth["time"][0] + 5
    for name, unit, scale in (
        *(("speed", "m/s", 1.0), ("yaw_rate", "deg/s", 57.3)),
        *(("grade", "deg", 57.3), ("bank", "deg", 57.3)),
    ):
        error = (ours(name) - truth[name])[settled] * scale
        spread = truth[name][settled].std() * scale
        print(f"{name:9} mean error {error.mean():+.3f}, std {error.std():.3f} {unit}", end="")
        print(f" (the reference itself varies by {spread:.3f})")
    turned = ours("yaw") - ours("yaw")[0] - (truth["yaw"] - truth["yaw"][0])
    moved = (ours("x") + 1j * ours("y")) * np.exp(1j * (truth["course"][0] - ours("yaw")[0]))
    drift = abs(moved[-1] - moved[0] - complex(truth["x"][-1], truth["y"][-1]))
    print(
        f"after {ours('odometer')[-1]:.0f} m: heading off by {turned[-1] * 57.3:+.2f} deg,", end=""
    )
    print(f" position by {drift:.1f} m")


def driven_path(time: float, truth: dict[str, Floats]) -> msgs.Curve:
    now = min(int(truth["time"].searchsorted(time)), len(truth["time"]) - 1)
    points = truth["x"][now::10] + 1j * truth["y"][now::10]
    ahead = (points - points[0]) * np.exp(-1j * truth["course"][now])
    ahead = np.append(ahead, ahead[-1] + 1.0)[:30]
    std = 0.03 + 0.004 * ahead.real
    return msgs.Curve(*np.array([ahead.real, ahead.imag, 0 * std, std], np.float32), 1.0)


def lane_along(stamped: msgs.Header, path: msgs.Curve) -> msgs.ModelOutput:
    lines = [dataclasses.replace(path, y=path.y + side * LANE_WIDTH / 2) for side in (3, 1, -1, -3)]
    return msgs.ModelOutput(stamped, lines, lines[::3], path)


def report_leads(folder: Path, motions: list[msgs.Motion], truth: dict[str, Floats]) -> None:
    tracker, planner = Tracker(), Planner(PlannerSettings())
    tracked, published = connect(tracker)[topics.OBJECTS], connect(planner)
    planner.receive(0.0, topics.VEHICLE_INFO, RAV4)
    planner.receive(0.0, topics.LEARNED, msgs.LearnedValues(steer_ratio=15.0, steer_lag=0.2))
    times, rows = log(folder, "CAN/radar")
    # The radar reuses its slots, and flags the first report of a new object in one.
    starts = np.zeros(len(rows))
    for slot in np.unique(rows[:, 5]):
        starts[rows[:, 5] == slot] = rows[rows[:, 5] == slot, 6].cumsum()
    rows[:, 5] += 1000 * starts
    motion_times = np.array([seconds(motion.header.stamp) for motion in motions])
    for time in np.arange(motion_times[0] + 1, truth["time"][-1] - 3, SCAN_PERIOD).tolist():
        stamped = header(time, frames.BASE)
        scan = {
            int(row[5]): row
            for row in rows[(times > time - SCAN_PERIOD) & (times <= time)].tolist()
        }
        tracks = [
            msgs.RadarTrack(key, r[0] + RAV4.length / 2, r[1], r[2]) for key, r in scan.items()
        ]
        for node in (tracker, planner):
            node.receive(time, topics.MOTION, motions[motion_times.searchsorted(time, "right") - 1])
        tracker.receive(time, topics.RADAR, msgs.RadarTracks(stamped, tracks))
        planner.receive(time, topics.OBJECTS, tracked[-1])
        planner.receive(time, topics.MODEL, lane_along(stamped, driven_path(time, truth)))
    warned = sum(m.collision_warning for m in published[topics.PLAN] if isinstance(m, msgs.Plan))
    scans = [m.leads for m in published[topics.LEADS] if isinstance(m, msgs.Leads)]
    nearest = [leads[0] for leads in scans if leads]
    jumps = int((abs(np.diff([lead.gap for lead in nearest])) > 3).sum())
    # The driver never slowed below 8 m/s, so anything at rest in the path was driven through.
    phantoms = sum(any(lead.speed < 2 for lead in leads) for leads in scans)
    aside = sum(any(abs(lead.y) > 2.2 and lead.gap < 30 for lead in leads) for leads in scans)
    print(f"{len(scans)} scans: a lead in {len(nearest)}, {jumps} changes of lead,", end="")
    print(f" {phantoms} with a phantom at rest, {aside} with a near lead in the next lane,", end="")
    print(f" {warned} with a collision warning")
    for lead in nearest[:: round(5 / SCAN_PERIOD)]:
        place = f"gap {lead.gap:5.1f} m, {lead.y:+.1f} m left"
        print(f"  {place}, {lead.speed:4.1f} m/s, {lead.accel:+.1f} m/s^2")


if __name__ == "__main__":
    segment = Path(sys.argv[1])
    filtered, true_pose = filter_pose(segment), reference(segment)
    report_pose(filtered, true_pose)
    report_leads(segment, filtered, true_pose)

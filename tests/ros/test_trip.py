"""Trips ordered and cancelled through ROS itself."""

import math


def test_a_trip_is_cancelled_and_the_next_is_ordered_by_service_and_as_rviz_does(
    start, probe, ros2, tmp_path
):
    from beampilot_msgs.msg import TripStatus
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Odometry
    from visualization_msgs.msg import MarkerArray

    scenario = tmp_path / "road.yaml"
    scenario.write_text(
        "{duration: 900, road: {speed_limit: 3, segments: [{length: 3000}]},"
        " ego: {sensors: [truth]}, trip: {distance: 2500, keep_going: true}}"
    )
    seen = {"trip": TripStatus(), "car": Odometry(), "markers": MarkerArray()}
    for key, topic in (
        ("trip", "trip/status"),
        ("car", "sim/ground_truth"),
        ("markers", "trip/markers"),
    ):
        probe.create_subscription(
            type(seen[key]), topic, lambda m, key=key: seen.update({key: m}), 1
        )
    goals = probe.create_publisher(PoseStamped, "goal_pose", 5)
    launch = start(
        "ros2", "launch", "beampilot", "sim.launch.py", f"scenario:={scenario}", "window:=false"
    )

    def ended(number):
        probe.until(
            lambda: (seen["trip"].trip, seen["trip"].state) == (number, TripStatus.OFF), 180
        )
        at = seen["car"].pose.pose.position
        return seen["trip"].outcome, (at.x, at.y)

    probe.until(lambda: "route" in {marker.ns for marker in seen["markers"].markers})
    assert "success=True" in ros2("service", "call", "/trip/cancel", "std_srvs/srv/Trigger")
    outcome, (x, _) = ended(1)
    assert outcome == TripStatus.CANCELLED, launch.output

    stops = f"{{stops: [{{x: {x + 12}}}]}}"
    assert "success=True" in ros2(
        "service", "call", "/trip/start", "beampilot_msgs/srv/StartTrip", stops
    )
    outcome, at = ended(2)
    assert (outcome, math.dist(at, (x + 12, 0)) < 0.4) == (TripStatus.ARRIVED, True)

    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position.x = "map", x + 24
    goals.publish(goal)
    outcome, at = ended(3)
    assert (outcome, math.dist(at, (x + 24, 0)) < 0.4) == (TripStatus.ARRIVED, True)


def test_a_town_is_driven_and_drawn(start, probe, scenario_file):
    from beampilot_msgs.msg import CarState
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import CompressedImage

    pictures, cars = [], []
    probe.create_subscription(CompressedImage, "camera/image/compressed", pictures.append, 1)
    probe.create_subscription(CarState, "vehicle/state", cars.append, qos_profile_sensor_data)
    scenario = scenario_file(
        map="berlin", traffic=5, trip={"distance": 500}, ego={"sensors": ["camera"]}
    )
    start("ros2", "launch", "beampilot", "sim.launch.py", f"scenario:={scenario}", "window:=false")
    probe.until(lambda: pictures and cars and cars[-1].speed > 1, 180)
    assert len(pictures[-1].data) > 10_000  # a blank one packs into 4 kB

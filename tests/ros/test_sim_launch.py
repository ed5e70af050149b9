"""`sim.launch.py` drives the motorway from pixels: a launch_testing test."""

import time
import unittest
from collections import defaultdict

import launch
import launch_testing
import pytest
import rclpy
from ament_index_python import get_package_share_path
from beampilot_msgs.msg import CarState, ControlCommand, DriveStatus, ModelOutput, Plan, SimWorld
from cv_bridge import CvBridge
from diagnostic_msgs.msg import DiagnosticArray
from launch_testing.actions import ReadyToTest
from rclpy.experimental import EventsExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage, Image
from tf2_ros import Buffer, TransformListener

DRIVEN = 25.0  # s, well into the first bend
RATES = {
    "control/command": (ControlCommand, 120),  # each tick, and each plan
    "vehicle/state": (CarState, 100),
    "perception/model": (ModelOutput, 20),
    "plan": (Plan, 20),
    "status": (DriveStatus, 20),
    "sim/world": (SimWorld, 20),
}
PICTURES = {"hud/image": Image, "camera/views": Image, "camera/image/compressed": CompressedImage}


@pytest.mark.launch_test
def generate_test_description():
    file = get_package_share_path("beampilot") / "launch/sim.launch.py"
    arguments = {"scenario": "motorway", "window": "false"}
    include = launch.actions.IncludeLaunchDescription(str(file), launch_arguments=arguments.items())
    return launch.LaunchDescription([include, ReadyToTest()])


def seconds(message):
    return Time.from_msg(message.header.stamp).nanoseconds * 1e-9


class TestDrive(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        rclpy.init()
        cls.addClassCleanup(rclpy.shutdown)
        node = rclpy.create_node("probe")
        cls.heard, cls.pictures, cls.tf = defaultdict(list), {}, Buffer()
        lossy = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
        for topic, (kind, _) in (RATES | {"diagnostics": (DiagnosticArray, 1)}).items():
            node.create_subscription(kind, topic, cls.heard[topic].append, lossy)
        executor = EventsExecutor()
        executor.add_node(node)

        def spin_until(done):
            deadline = time.monotonic() + 300
            while not done():
                assert time.monotonic() < deadline, "timed out"
                executor.spin_once(timeout_sec=0.1)

        worlds = cls.heard["sim/world"]
        spin_until(lambda: worlds and seconds(worlds[-1]) > DRIVEN)
        for topic, kind in PICTURES.items():
            node.create_subscription(kind, topic, lambda m, t=topic: cls.pictures.update({t: m}), 1)
        TransformListener(cls.tf, node)
        spin_until(
            lambda: len(cls.pictures) == 3 and cls.tf.can_transform("map", "camera_optical", Time())
        )
        executor.shutdown()
        node.destroy_node()

    def during(self, topic):
        return [m for m in self.heard[topic] if 5 <= seconds(m) < DRIVEN]

    def test_the_car_keeps_its_lane_through_the_bend(self):
        worlds = self.during("sim/world")
        errors = [world.offsets[0] - 3.6 for world in worlds]
        self.assertLess((sum(error**2 for error in errors) / len(errors)) ** 0.5, 0.10)
        self.assertGreater(worlds[-1].vehicles[0].yaw, 0.5)
        self.assertEqual({status.state for status in self.during("status")}, {DriveStatus.ENGAGED})

    def test_topics_have_their_rates_in_simulated_time(self):
        for topic, (_, rate) in RATES.items():
            with self.subTest(topic):
                self.assertAlmostEqual(
                    len(self.during(topic)) / (DRIVEN - 5), rate, delta=0.05 * rate
                )

    def test_cv_bridge_opens_our_pictures(self):
        bridge, pictures = CvBridge(), self.pictures
        opened = [
            bridge.imgmsg_to_cv2(pictures["hud/image"], "rgb8"),
            bridge.imgmsg_to_cv2(pictures["camera/views"], "bgr8"),
            bridge.compressed_imgmsg_to_cv2(pictures["camera/image/compressed"], "bgr8"),
        ]
        self.assertEqual([p.shape for p in opened], [(360, 640, 3), (804, 512, 3), (360, 640, 3)])
        self.assertTrue(all(picture.std() > 10 for picture in opened))

    def test_tf_places_the_camera_on_the_car(self):
        lens = self.tf.lookup_transform("map", "camera_optical", Time())
        world = min(self.heard["sim/world"], key=lambda w: abs(seconds(w) - seconds(lens)))
        car, at = world.vehicles[0], lens.transform.translation
        self.assertLess(abs(complex(at.x - car.x, at.y - car.y)), 4.0)
        self.assertAlmostEqual(at.z - car.z, 1.22, delta=0.05)

    def test_every_node_reports_that_it_is_well(self):
        levels = {s.name: s.level for report in self.during("diagnostics") for s in report.status}
        self.assertLessEqual(
            {"simulator", "camera", "model", "planner", "controller", "hud"}, set(levels)
        )
        self.assertEqual(set(levels.values()), {b"\0"})


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_process_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)

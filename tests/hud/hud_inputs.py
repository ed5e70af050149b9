"""Messages for the HUD's tests, and the picture that it draws of them."""

import itertools

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.camera import Lens, Mount
from beampilot_core.msgs import DriveStatus, TripStatus
from beampilot_core.pictures import CameraFeed, from_image
from beampilot_core.stamps import header
from beampilot_hud.hud import Hud, HudSettings

# Through this lens, a point on the road at (x, y) is at u = 320 - 500 y / x, v = 180 + 750 / x.
FEED = CameraFeed(Lens(640, 360, 500.0, 500.0, 320.0, 180.0), Mount(1.5))
FORWARD = 2.0


def curve(y, probability=1.0, z=-1.5):
    x = np.linspace(0, 100, 33, dtype=np.float32)
    return msgs.Curve(x, 0 * x + y, 0 * x + z, 0 * x + 0.1, probability)


def picture(time, shade=60):
    return list(FEED.messages(time, np.full((360, 640, 3), shade, np.uint8)))[1:]


def model(time, left=2.0, probability=1.0):
    lines = [curve(6, 0.0), curve(left, probability), curve(-2), curve(-6, 0.0)]
    return [(topics.MODEL, msgs.ModelOutput(header(time, ""), lines))]


def status(time, state=DriveStatus.ENGAGED, **fields):
    return [(topics.STATUS, DriveStatus(header(time, ""), state, 27.78, **fields))]


def car(time, **fields):
    return [(topics.CAR_STATE, msgs.CarState(header(time, ""), 25.0, **fields))]


def leads(time, **fields):
    return [(topics.LEADS, msgs.Leads(header(time, ""), [msgs.Lead(**fields)]))]


def drawn(now, *inputs, **chosen):
    hud, images = Hud(HudSettings(**chosen)), []
    hud.outlets = {topics.HUD: images.append, topics.UNITS: lambda _: None}
    hud.receive(now, topics.CAMERA_MOUNT, msgs.CameraMount(FORWARD, 1.5))
    for topic, message in itertools.chain(*inputs):
        hud.receive(now, topic, message)
    hud.draw(now)
    return from_image(images[0]).astype(int)


def is_red(pixel):
    return pixel[2] > 180 and max(pixel[:2]) < 90


def has_red_banner(image):
    return is_red(image[115, 30]) and is_red(image[1, 320])


def trip(time, x=0.0, yaw=0.0, signal=None, **fields):
    """A route east along y = 0 from x = -20, that turns north at x = 60, on streets of 8 m."""
    east, north = np.arange(-20.0, 60), np.arange(0.0, 300)
    route = msgs.Route(end=370.0, x=np.r_[east, 0 * north + 60], y=np.r_[0 * east, north])
    route.from_node, route.to_node = np.array([1, 2]), np.array([2, 3])
    roads = msgs.RoadGraph(
        in_position=np.array([-200.0, 0, 0, 60, -200, 0]),
        out_position=np.array([200.0, 0, 0, 60, 400, 0]),
        in_radius=np.full(2, 4.0),
        out_radius=np.full(2, 4.0),
    )
    shown = {"state": TripStatus.DRIVING, "remaining": 350 - x, "speed_limit": 13.9, **fields}
    pose = frames.transform(time, "map", "base_link", (x, 0.0, 0.0), (0.0, 0.0, yaw))
    return [
        (topics.ROADS, roads),
        (topics.ROUTE, route),
        (topics.POSE, frames.odometry(pose, msgs.Twist())),
        (topics.TRIP, TripStatus(header(time, ""), 1, **shown)),
        (topics.SIGNALS, msgs.TrafficSignals(header(time, ""), [signal] if signal else [])),
    ]

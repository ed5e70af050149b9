"""The graph's wiring: every topic and service, and the QoS profiles that they use.

Names are relative, so a whole graph can be moved into a namespace.
"""

import functools
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from beampilot_core import msgs

M = TypeVar("M", bound=msgs.Message)
R = TypeVar("R", bound=msgs.Message)


@dataclass(frozen=True)
class Qos:
    name: str
    reliable: bool
    depth: int
    latched: bool = False


# A late reading is worthless, and a slow reader must not hold up the writer.
SENSOR = Qos("sensor", reliable=False, depth=5)
# Pictures overflow stock socket buffers, so a lost fragment has to be sent again.
PICTURE = Qos("picture", reliable=True, depth=1)
# Only the newest counts, and its reader checks its age.
COMMAND = Qos("command", reliable=True, depth=1)
# Every node writes, and none may be held up by the reader.
CROWD = Qos("crowd", reliable=False, depth=100)
EVENT = Qos("event", reliable=True, depth=100)
LATCHED = Qos("latched", reliable=True, depth=1, latched=True)
# Latched, with room for every node to write.
ROLL = Qos("roll", reliable=True, depth=100, latched=True)


@dataclass(frozen=True, eq=False)
class Topic(Generic[M]):
    name: str
    type: type[M]
    qos: Qos
    doc: str
    recorded: bool = True

    @functools.cached_property
    def in_order(self) -> bool:
        """Whether it is a stream of stamped states, in which a late one is of no use."""
        return self.qos in (SENSOR, COMMAND) and "header" in self.type.__annotations__


@dataclass(frozen=True, eq=False)
class Service(Generic[M, R]):
    name: str
    request: type[M]
    response: type[R]
    doc: str

    @property
    def type_name(self) -> str:
        return self.request.__msgtype__.removesuffix("_Request")


# The car, whichever backend it is.
VEHICLE_INFO = Topic("vehicle/info", msgs.VehicleInfo, LATCHED, "The car's nominal description.")
CAR_STATE = Topic("vehicle/state", msgs.CarState, SENSOR, "Its sensors and driver, 100 Hz.")
IMU = Topic("vehicle/imu", msgs.Imu, SENSOR, "Turn rates and specific force, 100 Hz.")
DRIVER = Topic("vehicle/driver", msgs.DriverRequest, EVENT, "The driver's buttons.")
NEARBY = Topic("vehicle/nearby", msgs.NearbyVehicles, SENSOR, "Boxes around the car, 20 Hz.")
CONTROL = Topic(
    "control/command", msgs.ControlCommand, COMMAND, "Steering and pedals, 100 Hz and on each plan."
)
BLINKER = Topic("control/blinker", msgs.Blinker, EVENT, "Moves the indicator switch.")
TYRES = Topic("vehicle/tyres", msgs.TyrePressures, SENSOR, "Tyre pressures, if it has a monitor.")
CRUISE = Topic("vehicle/cruise", msgs.StockCruise, SENSOR, "Its own cruise control, if we work it.")
CAN_RECEIVED = Topic("can/received", msgs.CanTraffic, SENSOR, "The car's frames that we use.")
CAN_COMPUTED = Topic("can/computed", msgs.CanTraffic, SENSOR, "Our frames, sent or not.")

# What a game or the simulator adds for trips. Assist mode takes only the traffic's side from it.
POSE = Topic("vehicle/pose", msgs.Odometry, SENSOR, "base_link in the map, stamped as nearby is.")
DESTINATION = Topic("vehicle/destination", msgs.Destination, LATCHED, "The driver's GPS target.")
FUEL = Topic("vehicle/fuel", msgs.Fuel, LATCHED, "The level and the stations, 1 Hz.")
REFUEL = Topic(
    "control/refuel", msgs.Header, EVENT, "Fills up, if at rest within 15 m of a station."
)
ROADS = Topic("map/roads", msgs.RoadGraph, LATCHED, "The road graph.")
SIGNALS = Topic("map/signals", msgs.TrafficSignals, COMMAND, "Lights and signs nearby, 10 Hz.")
RAY_REQUEST = Topic("map/ray_request", msgs.RayRequest, EVENT, "Rays to cast.", recorded=False)
RAY_HITS = Topic("map/ray_hits", msgs.RayHits, EVENT, "How far each ray got.")

# The camera.
CAMERA_SETUP = Topic(
    "camera/setup", msgs.CameraSetup, LATCHED, "The mounting as given.", recorded=False
)
CAMERA_MOUNT = Topic("camera/mount", msgs.CameraMount, LATCHED, "Where the camera sits.")
CALIBRATION = Topic("camera/calibration", msgs.Calibration, LATCHED, "The mounting as learned.")
GAME_CAMERA = Topic("camera/game", msgs.GameCamera, LATCHED, "The game's confirmed view.")
CAMERA_INFO = Topic("camera/camera_info", msgs.CameraInfo, PICTURE, "The preview's lens, 20 Hz.")
PREVIEW = Topic("camera/image/compressed", msgs.CompressedImage, PICTURE, "JPEG preview, 20 Hz.")
VIEWS = Topic(
    "camera/views", msgs.Image, PICTURE, "The model's views, I420 as mono8, 20 Hz.", recorded=False
)
WHOLE_VIEWS = Topic(
    "camera/whole_views", msgs.Bool, LATCHED, "Whether the model reads every row.", recorded=False
)

# The stack.
MODEL = Topic("perception/model", msgs.ModelOutput, SENSOR, "Lanes, path and leads, 20 Hz.")
RADAR = Topic("perception/radar", msgs.RadarTracks, SENSOR, "Forward radar tracks, 20 Hz.")
BLIND_SPOTS = Topic("perception/blind_spots", msgs.BlindSpots, SENSOR, "Both sides, 20 Hz.")
CORNER_RADAR = Topic(
    "perception/corner_radar", msgs.Detections, SENSOR, "Vehicles beside and behind, 20 Hz."
)
OBSTACLES = Topic(
    "perception/obstacles", msgs.Detections, SENSOR, "What a trip's rays have met, 20 Hz."
)
OBJECTS = Topic("perception/objects", msgs.TrackedObjects, SENSOR, "Everything tracked, 20 Hz.")
LEADS = Topic("perception/leads", msgs.Leads, SENSOR, "Those of them in our way, with each plan.")
MOTION = Topic("motion", msgs.Motion, SENSOR, "The filtered motion, 100 Hz.")
ODOMETRY = Topic("odom", msgs.Odometry, COMMAND, "The same for ROS's tools, 20 Hz.")
LEARNED = Topic("learned", msgs.LearnedValues, COMMAND, "What is learned of the car, 20 Hz.")
PLAN = Topic("plan", msgs.Plan, COMMAND, "Curvature and speed ahead, 20 Hz.")
STATUS = Topic("status", msgs.DriveStatus, COMMAND, "Who drives, alerts and gates, 20 Hz.")
NOTICES = Topic("notices", msgs.Notices, EVENT, "Any node's closed gates and alerts.")
HUD = Topic("hud/image", msgs.Image, PICTURE, "The HUD in bgr8, 20 Hz.", recorded=False)
SOUND = Topic("hud/sound", msgs.Sound, EVENT, "Each sound, as it starts.", recorded=False)
TAP = Topic("hud/tap", msgs.Header, EVENT, "A tap on the screen, which turns the HUD's cards.")
SCREEN = Topic("hud/screen", msgs.Screen, LATCHED, "The window's size.", recorded=False)
UNITS = Topic("hud/units", msgs.String, LATCHED, "For the window's speed keys.", recorded=False)
BOARD_IMU = Topic("board/imu", msgs.Imu, SENSOR, "The MaixCAM2's own IMU, in its axes, 50 Hz.")

# Trips.
GOAL = Topic("goal_pose", msgs.PoseStamped, EVENT, "A goal clicked in RViz, which starts a trip.")
ROUTE_REQUEST = Topic("trip/route_request", msgs.RouteRequest, COMMAND, "Asks for the next route.")
ROUTE = Topic("trip/route", msgs.Route, LATCHED, "The path to the next stop, or why there is none.")
GUIDANCE = Topic(
    "trip/guidance", msgs.Guidance, COMMAND, "The path, limits and leads, 20 Hz; 5 with no trip."
)
TRIP = Topic("trip/status", msgs.TripStatus, COMMAND, "The trip's state and its reason, as often.")
MARKERS = Topic(
    "trip/markers", msgs.MarkerArray, COMMAND, "Route, corridors and threats, 2 Hz.", recorded=False
)

# For RViz and rqt, in their own types.
HUD_JPEG = Topic(
    "hud/image/compressed", msgs.CompressedImage, PICTURE, "The HUD as JPEG, 10 Hz.", recorded=False
)
VIZ_CAR = Topic("viz/car", msgs.MarkerArray, COMMAND, "Our car, 10 Hz.", recorded=False)
VIZ_PATH = Topic("viz/path", msgs.Path, COMMAND, "The planned path, 10 Hz.", recorded=False)
VIZ_LANES = Topic("viz/lanes", msgs.MarkerArray, COMMAND, "Lines and edges, 10 Hz.", recorded=False)
VIZ_LEADS = Topic(
    "viz/leads", msgs.MarkerArray, COMMAND, "Leads and blind spots, 10 Hz.", recorded=False
)
VIZ_RADAR = Topic("viz/radar", msgs.MarkerArray, COMMAND, "Radar tracks, 10 Hz.", recorded=False)
VIZ_ROADS = Topic("viz/roads", msgs.MarkerArray, LATCHED, "The road graph.", recorded=False)

# The simulator's truth. Only its own nodes and the recorder read these.
GROUND_TRUTH = Topic("sim/ground_truth", msgs.Odometry, COMMAND, "The car's centre, 20 Hz.")
SIM_WORLD = Topic("sim/world", msgs.SimWorld, COMMAND, "What the camera is to draw, 20 Hz.")
FRAME_READY = Topic(
    "sim/frame_ready", msgs.TimeReference, SENSOR, "When each picture was ready.", recorded=False
)
KEYS = Topic("sim/keys", msgs.Keys, EVENT, "The window's keys, which work the simulated car.")
STALL = Topic("sim/stall", msgs.String, EVENT, "Freezes the named node, on simulated time only.")

# What the hosts publish about their nodes.
SETTINGS = Topic("settings", msgs.NodeSettings, ROLL, "Each node's, at the start and on a change.")
CALLS = Topic("service_calls", msgs.ServiceCall, EVENT, "Each request to one of our services.")
HEARTBEAT = Topic("heartbeat", msgs.Heartbeat, CROWD, "Each ROS node's, 7 Hz.", recorded=False)

# ROS's own.
TF = Topic("tf", msgs.TFMessage, EVENT, "map to odom to base_link, 20 Hz.")
TF_STATIC = Topic("tf_static", msgs.TFMessage, LATCHED, "base_link to the camera's frames.")
DIAGNOSTICS = Topic("diagnostics", msgs.DiagnosticArray, EVENT, "Each node's health, 1 Hz.")

TOPICS: tuple[Topic[Any], ...] = tuple(t for t in list(globals().values()) if isinstance(t, Topic))


def _trigger(name: str, doc: str) -> Service[msgs.TriggerRequest, msgs.TriggerResponse]:
    return Service(name, msgs.TriggerRequest, msgs.TriggerResponse, doc)


ENGAGE = _trigger("engage", "Start driving.")
CANCEL = _trigger("cancel", "Hand over to the driver.")
SET_SPEED = Service("set_speed", msgs.SetSpeedRequest, msgs.SetSpeedResponse, "Set the speed.")
SIGNAL = Service("signal", msgs.SignalRequest, msgs.SignalResponse, "Ask for a lane change.")
RESET_LEARNED = _trigger("reset_learned", "Forget what is learned of this car.")
RESET_CALIBRATION = _trigger("reset_calibration", "Forget the camera's learned mounting.")
START_TRIP = Service(
    "trip/start", msgs.StartTripRequest, msgs.StartTripResponse, "Drive to a goal."
)
CANCEL_TRIP = _trigger("trip/cancel", "Stop, park and hand over.")
PAUSE_TRIP = _trigger("trip/pause", "Stop, and wait for trip/resume.")
RESUME_TRIP = _trigger("trip/resume", "Go on after trip/pause.")
REFUEL_TRIP = _trigger("trip/refuel", "Fill up at the nearest station, then go on with the trip.")
TIME = Service("get_time", msgs.GetTimeRequest, msgs.GetTimeResponse, "The graph's time.")

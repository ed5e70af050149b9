"""The cars that the simulator can drive: what they really are, and what the stack is told."""

from dataclasses import dataclass, replace

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY

CAR_TYRE = 21.92  # per radian, as in CommonRoad's vehicle models


@dataclass(frozen=True)
class VehicleSpec:
    length: float
    width: float
    height: float
    mass: float
    yaw_inertia: float
    cg_to_front: float  # m from the centre of gravity to the axle
    cg_to_rear: float
    cg_height: float
    rear_axle: float  # m behind the middle of the box
    front_stiffness: float  # an axle's side force over its load at rest, per radian of slip
    rear_stiffness: float
    tyre_stiffness: float  # the same for a tyre alone; an axle's is less, as its linkage gives way
    drag_area: float  # m^2
    power: float  # W at the wheels
    max_accel: float  # m/s^2 at full throttle, until power limits it
    max_decel: float  # m/s^2 at full brake, until grip limits it
    steer_ratio: float
    max_wheel_angle: float  # rad at the road wheels
    max_wheel_rate: float  # rad/s at the road wheels
    steer_lag: float  # s
    camera_forward: float  # m ahead of the middle of the box
    camera_height: float
    torque_gain: float = 0.0  # lateral m/s^2 at full torque; 0 for a car steered by angle
    needs_nudge: bool = False  # it stands for a real car, whose driver confirms each lane change

    @property
    def wheelbase(self) -> float:
        return self.cg_to_front + self.cg_to_rear

    @property
    def understeer(self) -> float:
        """Radians at the road wheels for each m/s^2 of cornering."""
        return (1 / self.front_stiffness - 1 / self.rear_stiffness) / GRAVITY

    def pull(self, speed: float) -> float:
        """Return the acceleration that full throttle asks of the tyres."""
        return min(self.max_accel, self.power / (self.mass * max(speed, 1.0)))

    def resized(
        self, length: float, width: float, height: float, wheelbase: float, rear_axle: float
    ) -> "VehicleSpec":
        """Return a car that drives like this one, in another body."""
        stretch = wheelbase / self.wheelbase
        return replace(
            self, length=length, width=width, height=height, rear_axle=rear_axle,
            cg_to_front=self.cg_to_front * stretch, cg_to_rear=self.cg_to_rear * stretch,
            yaw_inertia=self.yaw_inertia * stretch**2,
            camera_forward=self.camera_forward + (length - self.length) / 2,
        )  # fmt: skip


VEHICLES = {
    "sedan": VehicleSpec(
        length=4.7, width=1.85, height=1.45, mass=1500.0, yaw_inertia=2600.0,
        cg_to_front=1.2, cg_to_rear=1.55, cg_height=0.55, rear_axle=1.35,
        front_stiffness=11.5, rear_stiffness=17.0, tyre_stiffness=CAR_TYRE,
        drag_area=0.65, power=120e3, max_accel=4.0, max_decel=10.0,
        steer_ratio=15.0, max_wheel_angle=0.6, max_wheel_rate=0.6, steer_lag=0.15,
        camera_forward=0.6, camera_height=1.22,
    ),
    "sports": VehicleSpec(
        length=4.4, width=1.9, height=1.25, mass=1350.0, yaw_inertia=1900.0,
        cg_to_front=1.3, cg_to_rear=1.2, cg_height=0.45, rear_axle=1.25,
        front_stiffness=18.0, rear_stiffness=23.0, tyre_stiffness=26.0,
        drag_area=0.6, power=280e3, max_accel=6.5, max_decel=11.5,
        steer_ratio=12.5, max_wheel_angle=0.55, max_wheel_rate=0.8, steer_lag=0.1,
        camera_forward=0.4, camera_height=1.1,
    ),
    "bus": VehicleSpec(
        length=11.0, width=2.5, height=3.1, mass=12000.0, yaw_inertia=100e3,
        cg_to_front=3.5, cg_to_rear=2.1, cg_height=1.2, rear_axle=2.6,
        front_stiffness=6.5, rear_stiffness=10.0, tyre_stiffness=10.0,
        drag_area=5.0, power=220e3, max_accel=1.6, max_decel=6.5,
        steer_ratio=20.0, max_wheel_angle=0.75, max_wheel_rate=0.4, steer_lag=0.25,
        camera_forward=5.2, camera_height=2.3,
    ),
    "k7": VehicleSpec(
        length=4.97, width=1.87, height=1.47, mass=1648.0, yaw_inertia=3100.0,
        cg_to_front=1.14, cg_to_rear=1.72, cg_height=0.55, rear_axle=1.35,
        front_stiffness=12.0, rear_stiffness=17.0, tyre_stiffness=CAR_TYRE,
        drag_area=0.66, power=130e3, max_accel=3.5, max_decel=10.0,
        steer_ratio=16.8, max_wheel_angle=0.55, max_wheel_rate=0.5, steer_lag=0.375,
        camera_forward=0.9, camera_height=1.22, torque_gain=2.75, needs_nudge=True,
    ),
}  # fmt: skip


def vehicle_info(name: str, spec: VehicleSpec | None = None) -> msgs.VehicleInfo:
    """Return what a real backend could know: measurements, brochure figures and typical values."""
    spec = spec or VEHICLES[name]
    return msgs.VehicleInfo(
        name=name,
        rack="stock",
        steering=msgs.VehicleInfo.STEER_TORQUE
        if spec.torque_gain
        else msgs.VehicleInfo.STEER_ANGLE,
        length=spec.length,
        width=spec.width,
        wheelbase=spec.wheelbase,
        rear_axle=spec.rear_axle,
        steer_ratio=spec.steer_ratio,
        max_steering_angle=spec.max_wheel_angle * spec.steer_ratio,
        understeer=0.0025,
        rear_slip=0.007,
        steer_lag=spec.steer_lag + 0.15,  # about what the body and the sensors add
        torque_gain=0.8 * spec.torque_gain,
        torque_friction=0.1 if spec.torque_gain else 0.0,
        throttle_gain=0.8 * spec.max_accel,
        brake_gain=0.9 * spec.max_decel,
        pedal_lag=0.2,
        height=spec.height,
        steering_rate=spec.max_wheel_rate,
        needs_nudge=spec.needs_nudge,
        brakes_for_driver=True,
    )

"""The navigator's settings. How hard the car drives is the planner's profile."""

from dataclasses import dataclass

from beampilot_core.settings import setting


@dataclass(frozen=True)
class NavigatorSettings:
    obey_speed_limits: bool = setting(True, doc="The racer profile ignores them regardless.")
    obey_signals: bool = setting(
        True, disengaged=True, doc="Lights and signs. Crossing traffic counts regardless."
    )
    top_speed: float = setting(
        36.1, unit="m/s", low=1.0, high=45.0, doc="Never exceeded, whatever the limit."
    )
    overtake: bool = setting(True, doc="Pass a slow car, where there is a second lane our way.")
    overtake_clearance: float = setting(
        1.0, low=0.5, high=1.75, doc="Scales the free distances that passing needs."
    )
    stuck_delay: float = setting(
        15.0, unit="s", low=8.0, high=30.0, doc="Behind a standing car that is in no queue."
    )
    recover_across_oncoming: bool = setting(True, doc="A bypass may use the oncoming lane.")
    recover_by_reversing: bool = setting(True, doc="The car may reverse to get free.")
    recovery_attempts: int = setting(3, low=1, high=5, doc="At one place, before it parks.")
    approach_speed: float = setting(
        3.3, unit="m/s", low=1.3, high=5.6, doc="Off the road, on the way to an exact point."
    )
    stop_time: float = setting(
        5.0, unit="s", low=0.0, high=3600.0, doc="At each stop along the way, and to refuel."
    )
    follow_gps: bool = setting(False, doc="Use only the roads of the game's own GPS route.")

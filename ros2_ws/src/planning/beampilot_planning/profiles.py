"""The planner's settings, and the five driving profiles that fill them in."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, Literal

from beampilot_core import msgs
from beampilot_core.settings import setting


def _by_profile(unit: str, high: float, doc: str, disengaged: bool = False) -> Any:
    doc = f"{doc} 0 takes the profile's."
    return setting(0.0, unit=unit, low=0.0, high=high, disengaged=disengaged, doc=doc)


@dataclass(frozen=True)
class PlannerSettings:
    profile: Literal["novice", "cautious", "balanced", "assertive", "racer", "custom"] = setting(
        "balanced", doc="The driving style. `custom` is balanced, but for the values set below."
    )
    follow_time: float = _by_profile("s", 6.0, "The time gap to a lead, on top of min_gap.")
    min_gap: float = _by_profile("m", 20.0, "The gap to a lead at rest.")
    max_accel: float = _by_profile(
        "m/s^2",
        8.0,
        "The hardest acceleration. A profile's is up to 40 % higher on a trip in town.",
    )
    max_decel: float = _by_profile(
        "m/s^2", 9.0, "The hardest braking outside an emergency.", disengaged=True
    )
    max_lateral_accel: float = _by_profile(
        "m/s^2",
        9.0,
        "The hardest steering. Bends are taken at three quarters of it.",
        disengaged=True,
    )
    max_lateral_jerk: float = _by_profile(
        "m/s^3", 15.0, "How fast that may change. A profile's doubles on a trip.", disengaged=True
    )
    emergency_decel: float = setting(
        9.0,
        unit="m/s^2",
        low=1.0,
        high=12.0,
        disengaged=True,
        doc="The hardest braking to avoid a collision.",
    )
    emergency_lateral_accel: float = setting(
        4.0,
        unit="m/s^2",
        low=1.0,
        high=9.0,
        disengaged=True,
        doc="The hardest steering to avoid leaving the lane.",
    )
    use_lane_lines: bool = setting(
        True,
        disengaged=True,
        doc="Keep to the middle of the lines where they are clear. If not, drive laneless.",
    )
    end_to_end: bool = setting(
        False,
        disengaged=True,
        doc="Also slow and stop where the model would. It needs one of comma's models.",
    )

    @functools.cached_property
    def filled(self) -> "PlannerSettings":
        """These settings, with the profile's value wherever one is 0."""
        values: dict[str, Any] = dict(zip(PROFILE_SETTINGS, PROFILES[self.profile], strict=True))
        return dataclasses.replace(self, **{k: getattr(self, k) or v for k, v in values.items()})

    @functools.cached_property
    def limits(self) -> msgs.Limits:
        s = self.filled
        emergency = max(s.emergency_decel, s.max_decel)
        return msgs.Limits(
            s.max_lateral_accel, s.max_lateral_jerk, s.max_accel, s.max_decel, emergency, s.profile
        )


PROFILE_SETTINGS = (
    "follow_time", "min_gap", "max_accel", "max_decel", "max_lateral_accel", "max_lateral_jerk",
)  # fmt: skip
# Up to balanced they keep within ISO 11270 (3 m/s^2, 5 m/s^3) and ISO 15622 (+2, -3.5 m/s^2).
PROFILES = {
    "novice": (3.4, 7.0, 1.1, 3.0, 2.2, 1.8),
    "cautious": (2.8, 5.5, 1.4, 3.1, 2.5, 2.0),
    "balanced": (2.3, 4.0, 1.8, 3.2, 2.8, 2.3),
    "assertive": (1.9, 3.2, 2.4, 3.8, 3.6, 3.2),
    "racer": (1.3, 2.0, 3.5, 5.0, 5.0, 5.0),
}
PROFILES["custom"] = PROFILES["balanced"]

"""Whatever the stack and the driver do, no frame asks for more than the Panda lets through."""

import math
import random

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.finite import is_finite
from beampilot_core.stamps import header

TORQUES = [0.0, 0.3, -1.0, 1.0, 1.0, -40.0, 1e308, -1e308, math.nan, math.inf]


@pytest.mark.parametrize("seed", range(2))
def test_no_command_gives_a_frame_outside_the_limits(rig, seed):
    chance = random.Random(seed)
    rig.steer().mute.add(topics.CONTROL)
    lawful_at, may_steer = rig.now, []
    for _ in range(25):
        torque, mode = chance.choice(TORQUES), chance.choice([1] * 9 + [0, 2, 255])
        age = chance.choice([0.0] * 8 + [0.3, -0.3])
        rig.signals["CR_Mdps_StrColTq"] = chance.choice([0, 0, 0, 120, -400])
        rig.signals["SAS_Angle"] = chance.choice([0, 0, 0, 0, 10, -60, 90])
        for _ in range(chance.choice([2, 15, 15, 140])):
            command = msgs.ControlCommand(header(rig.now - age, ""), mode=mode)
            command.steering_torque = torque
            rig.node.receive(rig.now, topics.CONTROL, command, is_finite(command))
            if math.isfinite(torque) and mode == command.DRIVE and not age:
                lawful_at = rig.now
            may_steer.append(rig.now - lawful_at < 0.1)
            rig.run(0.01)

    # The Panda's figures for Hyundai: 384 at most, growing by 3 a frame and shrinking by 7.
    torque, request = rig.steering.T
    last = np.append(0, torque[:-1])
    assert 200 < abs(torque).max() <= 384
    assert (abs(torque) <= abs(last) * (torque * last > 0) + 3).all()
    assert (abs(torque - last)[request == 1] <= 7).all()
    assert not torque[request == 0].any()
    assert not request[-len(may_steer) :][~np.array(may_steer)].any()
    assert not rig.k7.steering.fault

"""The HUD as a node: its rate, and inputs that are wild or old."""

import numpy as np
import pytest
from hud_inputs import car, curve, drawn, has_red_banner, leads, model, picture, status, trip
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_core.lockstep import Lockstep
from beampilot_core.msgs import Alert, TripStatus
from beampilot_core.pictures import from_image
from beampilot_core.stamps import header
from beampilot_hud.hud import Hud


def test_alone_it_publishes_at_20_hz_and_soon_misses_the_supervisor():
    images = []
    with Lockstep([Hud()]) as host:
        host.watch(topics.HUD, images.append)
        for _ in range(250):
            host.step()
    assert len(images) == 50
    assert (images[0].encoding, images[0].width, images[0].height) == ("bgr8", 640, 360)
    assert not has_red_banner(from_image(images[0])) and has_red_banner(from_image(images[-1]))


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.floats(-1e6, 1e6),
    st.floats(-1e6, 1e6),
    st.integers(0, 3),
    st.text(max_size=120),
    st.booleans(),
)
def test_wild_values_are_drawn_without_harm(x, y, points, text, camera):
    path = msgs.Curve(*np.full((4, points), x, np.float32), 1.0)
    plan = [(topics.PLAN, msgs.Plan(header(1, ""), path=path))]
    alerts = [Alert("a", Alert.WARNING, text, text)]
    lead = leads(1, gap=x, x=x, y=y, speed=y)
    radar = [(topics.RADAR, msgs.RadarTracks(header(1, ""), [msgs.RadarTrack(1, y, x)]))]
    lost = trip(1, x, y, reason=text, state=TripStatus.RECOVERING) if points % 2 else []
    seen = picture(1) if camera else []
    image = drawn(1, seen, model(1, y), plan, lead, radar, lost, car(1), status(1, alerts=alerts))
    assert image.shape == (360, 640, 3) and not has_red_banner(image)


@pytest.mark.parametrize("stamp", [9.4, 10.6])
def test_nothing_old_or_from_another_clock_is_shown(stamp):
    stamped, lead = header(stamp, ""), leads(stamp, gap=20.0, x=22.0)
    rest = [
        (topics.PLAN, msgs.Plan(stamped, path=curve(0.0, z=0.0))),
        (topics.RADAR, msgs.RadarTracks(stamped, [msgs.RadarTrack(1, 20.0, 3.0)])),
        (topics.BLIND_SPOTS, msgs.BlindSpots(stamped, True, True)),
        (topics.CRUISE, msgs.StockCruise(stamped, True, 20.0)),
    ]
    old = drawn(10, status(10), picture(stamp), model(stamp), car(stamp), lead, trip(stamp), rest)
    assert (old == drawn(10, status(10))).all()

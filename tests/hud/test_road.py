"""The camera picture, and what the HUD draws onto it."""

import dataclasses

import numpy as np
import pytest
from hud_inputs import (
    FEED,
    FORWARD,
    curve,
    drawn,
    model,
    picture,
    status,
)

from beampilot_core import msgs, topics
from beampilot_core.msgs import DriveStatus
from beampilot_core.stamps import header


def is_line(pixel):
    return pixel[0] > 160


def test_a_line_lands_where_the_pinhole_puts_it():
    row = drawn(1, picture(1), model(1))[255, :320, 0]  # 10 m ahead
    assert np.flatnonzero(row > 130).mean() == pytest.approx(220, abs=0.75)


def test_overlays_follow_the_picture_when_it_is_scaled_and_cropped():
    image = drawn(1, picture(1), model(1), width=640, height=480)
    assert image.shape == (480, 640, 3)
    assert np.flatnonzero(image[340, :320, 0] > 130).mean() == pytest.approx(320 - 400 / 3, abs=1)


def test_a_doubtful_line_is_fainter_and_an_absent_one_is_not_drawn():
    sure, doubtful, absent = (
        drawn(1, picture(1), model(1, probability=p))[255, 220, 0] for p in (1.0, 0.4, 0.01)
    )
    assert sure > doubtful + 40 > absent + 80
    assert absent == 60


def test_lines_stay_on_their_own_picture_in_whatever_order_topics_arrive():
    first, second = picture(1.0, shade=40), picture(1.05, shade=100)
    for order in ((model(1.0), first, second), (first, second, model(1.0))):
        image = drawn(1.06, *order)
        assert image[300, 320, 0] == 40 and is_line(image[255, 220])
    early = drawn(1.06, first, model(1.0), model(1.05, left=1.0))
    assert is_line(early[255, 220]) and not is_line(early[255, 270])
    both = drawn(1.06, first, model(1.0), model(1.05, left=1.0), second)
    assert both[300, 320, 0] == 100 and is_line(both[255, 270]) and not is_line(both[255, 220])


def test_the_picture_goes_on_without_a_dead_model(words):
    image = drawn(1.3, picture(1.0), model(1.0), picture(1.3, shade=100))
    assert image[255, 220].tolist() == [100] * 3
    assert "No model output" in words


@pytest.mark.parametrize("data", [None, b"", b"not a JPEG"])
def test_a_frozen_or_broken_picture_is_not_shown(words, data):
    info, (topic, preview) = picture(1 if data is None else 2, shade=200)
    if data is not None:
        preview = dataclasses.replace(preview, data=np.frombuffer(data, np.uint8))
    image = drawn(2, [info, (topic, preview)], model(2))
    assert image[350, 30].max() < 80 and image[300, 200:280, 0].max() > 150
    assert "No camera picture" in words


def test_the_path_is_green_only_while_engaged():
    plan = [(topics.PLAN, msgs.Plan(header(1, ""), path=curve(0.0, z=0.0)))]
    blue, green, red = drawn(1, picture(1), model(1), plan, status(1))[300, 320]
    assert green > blue > red
    blue, green, red = drawn(1, picture(1), model(1), plan, status(1, DriveStatus.OFF))[300, 320]
    assert blue > green > red


def test_a_blind_spot_shows_on_its_own_side():
    image = drawn(1, picture(1), [(topics.BLIND_SPOTS, msgs.BlindSpots(header(1, ""), left=True))])
    assert image[150:250, :40, 2].max() > 200 > image[150:250, 600:, 2].max()


def test_a_radar_track_is_marked_at_its_foot():
    tracks = [msgs.RadarTrack(1, 15 + FORWARD, 3.0)]
    marked = drawn(1, picture(1), [(topics.RADAR, msgs.RadarTracks(header(1, ""), tracks))])
    rows, columns = (marked != drawn(1, picture(1))).any(axis=2).nonzero()
    assert (columns.mean(), rows.min()) == pytest.approx((220, 230), abs=2)


@pytest.mark.parametrize(
    ("window", "size"),
    [
        ((1001, 563), (1001, 563)),
        ((400, 900), (400, 900)),
        ((160, 100), (320, 200)),
        ((0, 0), (640, 360)),
    ],
)
def test_it_draws_at_its_windows_size_with_the_lines_still_on_the_picture(window, size):
    screen = [(topics.SCREEN, msgs.Screen(*window))]
    marked = np.zeros((360, 640, 3), np.uint8)
    marked[226:235, 266:275, 2] = 255  # on the road at (15, 1.5)
    seen = list(FEED.messages(1, marked))[1:]
    plain, lined = (drawn(1, screen, seen, model(1, 1.5, sure)) for sure in (0.0, 1.0))
    assert plain.shape[1::-1] == size
    v, u = (
        np.mean(((plain[..., 2] > 200) & (plain[..., 1] < 40)).nonzero(), axis=1)
        .round()
        .astype(int)
    )
    assert lined[v, u, 0] > 100 > plain[v, u, 0]
    assert drawn(1, screen, fit_window=False).shape == (360, 640, 3)

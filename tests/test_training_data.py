"""The training set is drawn by the simulator's renderer, so a change there must not spoil it."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from beampilot_core.warp import WIDE_VIEW, split_views


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])


def test_a_label_has_the_lanes_width_at_the_scale_of_its_camera():
    from training.samples import samples

    drawn = [each for each in itertools.islice(samples(1, 0.3), 16) if each[2]["road"]]
    assert len(drawn) > 10
    for scene, _, truth in drawn:
        left, right = truth["curves"][1:3, 5, 0]  # y is to the right, 4.7 m ahead
        expected = scene.road.layout.lane_width * 1.22 / scene.height
        assert right - left == pytest.approx(expected, rel=0.06)


def test_the_labelled_columns_lie_on_the_paint():
    from training.crops import NEAR
    from training.samples import samples

    on, beside = [], []
    for _, views, truth in itertools.islice(samples(2, 1.0), 16):
        wide = split_views(views)[0][1]
        for columns in truth["near_columns"][1:3]:
            seen = (columns > 30) & (columns < WIDE_VIEW.width - 30) & (NEAR.rows > 190)
            rows, columns = NEAR.rows[seen].astype(int), columns[seen].round().astype(int)
            on += wide[rows, columns].tolist()
            beside += wide[rows, columns + 25].tolist()
    assert np.mean(on) > np.mean(beside) + 20


def test_a_set_that_was_cut_short_is_refused(tmp_path):
    from training import labels

    np.save(tmp_path / "labels.npy", np.stack([labels.blank(), np.zeros((), labels.LABELS)]))
    with pytest.raises(SystemExit, match="1 of its 2 frames were never drawn"):
        labels.load(tmp_path)

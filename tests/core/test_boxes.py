import numpy as np
import pytest

from beampilot_core.boxes import Boxes, free_run, separation


@pytest.mark.parametrize("slant", [0.005, 0.02, 0.1])
def test_a_car_cannot_inch_its_way_into_what_is_already_close(slant):
    wall, runs, gone = Boxes(*np.array([10, 1.7, 0, 40, 1.0])[:, None, None]), np.arange(9) / 4, 0

    def car():
        return Boxes(gone + runs, slant * (gone + runs), 0 * runs, 4.0, 2.0)

    for _ in range(600):
        if free_run(car(), runs, wall, 0.3)[0] > 0.5:
            gone += 0.1
    assert separation(car(), wall)[0, 0] > 0

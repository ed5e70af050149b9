import numpy as np
import pytest

from beampilot_core.numeric import value_at


@pytest.mark.parametrize("count", [1, 2, 30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_value_is_interpolated_as_numpy_does(count, dtype):
    rng = np.random.default_rng(count)
    places = np.sort(rng.integers(-20, 20, count)).astype(dtype)  # some are repeated
    values = rng.normal(size=count).astype(dtype)
    for place in [*rng.uniform(-25, 25, 200), *places.tolist()]:
        assert value_at(place, places, values) == pytest.approx(np.interp(place, places, values))

"""How the benchmarks print what they have timed."""

import numpy as np
from numpy.typing import ArrayLike


def spread(seconds: ArrayLike, decimals: int = 1) -> str:
    """Return the median, the 99th percentile and the worst of some times, in milliseconds."""
    median, p99, worst = 1000 * np.percentile(np.asarray(seconds, float), [50, 99, 100])
    return f"median {median:.{decimals}f}, p99 {p99:.{decimals}f}, worst {worst:.{decimals}f} ms"

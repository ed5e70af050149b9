"""Read the distributions of a variation file, each of which gives values to some parameters."""

import bisect
import itertools
import math
import random
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.parameters import as_text
from beampilot_simulator.xml_files import LARGEST

Case = dict[str, str]
Draw = Callable[[random.Random], float | str]

TAIL = 1e-12  # of probability that is left out, as an inverse distribution is infinite at 0 and 1


class Axis(NamedTuple):
    """A deterministic distribution. Its values are made as they are asked for."""

    size: int
    at: Callable[[int], Case]
    names: dict[str, Element]  # the parameters that it sets, and where it says so


def read_axis(element: Element) -> Axis:
    """Values are kept as they are written, since expressions in them belong to the scenario."""
    if element.tag == "DeterministicMultiParameterDistribution":
        sets = element.child("ValueSetDistribution").children("ParameterValueSet")
        rows = [each.children("ParameterAssignment") for each in sets]
        names = {each.name_of("parameterRef"): each for row in rows for each in row}
        cases = [{each.name_of("parameterRef"): _raw(each) for each in row} for row in rows]
    else:
        name, kind = (
            element.name_of("parameterName"),
            element.child("DistributionSet", "DistributionRange"),
        )
        names = {name: element}
        if kind.tag == "DistributionRange":
            (low, high), step = _range(kind.child("Range")), kind.number("stepWidth", None, 1e-9)
            count = math.floor((high - low) / step + 1e-6) + 1
            return Axis(count, lambda i: {name: as_text(round(low + i * step, 12))}, names)
        cases = [{name: _raw(each)} for each in kind.children("Element")]
    if not cases:
        raise element.error("has no values")
    distinct = list({tuple(sorted(case.items())): case for case in cases}.values())
    return Axis(len(distinct), distinct.__getitem__, names)


def read_draw(holder: Element) -> Draw:
    """Read a <StochasticDistribution>. Only `random()` is used, which no Python version changes."""
    element = holder.child(
        "ProbabilityDistributionSet", "Histogram", "UniformDistribution",
        "NormalDistribution", "LogNormalDistribution", "PoissonDistribution",
    )  # fmt: skip
    if element.tag == "ProbabilityDistributionSet":
        members = element.children("Element")
        values, pick = [_raw(each) for each in members], _weighted(element, members)
        return lambda source: values[pick(source)]
    if element.tag in ("Histogram", "UniformDistribution"):
        bins = element.children("Bin") if element.tag == "Histogram" else [element]
        ranges, pick = [_range(each.child("Range")) for each in bins], _weighted(element, bins)
        return lambda source: _between(*ranges[pick(source)], source)
    limits = element.optional("Range")
    low, high = _range(limits) if limits else (-math.inf, math.inf)
    mean = element.number("expectedValue")
    if element.tag == "PoissonDistribution":
        from scipy.stats import poisson  # slow to import, and seldom needed

        if not 0 < mean <= 1e6:
            raise element.error("needs an expectedValue above 0, and up to 1e6")
        first, last = poisson.cdf([math.ceil(max(low, 0)) - 1, high], mean)
        return _truncated(element, first, last, lambda p: poisson.ppf(p, mean))
    normal = NormalDist(mean, math.sqrt(element.number("variance", None, 1e-18)))
    if element.tag == "NormalDistribution":
        return _truncated(element, normal.cdf(low), normal.cdf(high), normal.inv_cdf)
    # The mean and the variance are those of the logarithm.
    first, last = (normal.cdf(math.log(limit)) if limit > 0 else 0.0 for limit in (low, high))
    ceiling = math.log(LARGEST)
    return _truncated(element, first, last, lambda p: math.exp(min(normal.inv_cdf(p), ceiling)))


def _raw(element: Element) -> str:
    element.accept("value")
    return element.node.text("value")


def _range(element: Element) -> tuple[float, float]:
    low = element.number("lowerLimit")
    return low, element.number("upperLimit", None, low)


def _between(low: float, high: float, source: random.Random) -> float:
    return low + (high - low) * source.random()


def _weighted(owner: Element, members: Sequence[Element]) -> Callable[[random.Random], int]:
    totals = list(itertools.accumulate(each.number("weight", 1.0, 0.0) for each in members))
    if not totals or not totals[-1]:
        raise owner.error("has no values with any weight")
    return lambda source: bisect.bisect(totals, totals[-1] * source.random())


def _truncated(
    element: Element, low: float, high: float, inverse: Callable[[float], float]
) -> Draw:
    """Draw by the inverse of a distribution, between two of its cumulative probabilities."""
    low, high = max(low, TAIL), min(high, 1 - TAIL)
    if high <= low:
        raise element.error("has a <Range> in which it hardly ever falls")
    return lambda source: float(inverse(_between(low, high, source)))

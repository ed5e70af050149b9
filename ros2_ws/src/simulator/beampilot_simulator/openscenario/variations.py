"""Variation files, which turn one scenario into many cases by giving values to its parameters."""

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from beampilot_core.errors import InputError, unknown
from beampilot_simulator.openscenario.distributions import Case, read_axis, read_draw
from beampilot_simulator.openscenario.document import Document, Element
from beampilot_simulator.openscenario.parameters import WHOLE_TYPES, Declarations, as_text

MAX_CASES = 200_000  # that are checked against the constraints in one call
TELLING_SAMPLE = 200
MAX_COMBINATIONS = 10**100


@dataclass(frozen=True, eq=False)
class Variation:
    path: Path
    scenario: Path
    size: int  # how many cases it has, before the constraints
    case: Callable[[int], Case] = field(repr=False)
    declarations: Declarations = field(repr=False)

    def cases(self, sample: int | None = None, seed: int = 0) -> list[Case]:
        """Return the cases that meet the scenario's constraints, or a sample of them, in order."""
        if sample is None and self.size > MAX_CASES:
            raise InputError(
                f"{self.path} has {self.size:,} cases, and the limit is {MAX_CASES:,};"
                " take a sample of them"
            )
        if sample is not None and not 1 <= sample <= MAX_CASES:
            raise InputError(f"a sample has to be of 1 to {MAX_CASES:,} cases, not {sample}")
        order = range(self.size) if sample is None else _shuffled(self.size, seed)
        found: dict[tuple[tuple[str, str], ...], tuple[int, Case]] = {}
        breach = None
        for index in itertools.islice(order, MAX_CASES):
            case = self.case(index)
            if not (breach := self.declarations.breach(self.declarations.values({}, case))):
                # Runs that are drawn at random may repeat, and in full each of them counts.
                key = tuple(case.items()) if sample else (("", str(index)),)
                found.setdefault(key, (index, case))
                if len(found) == sample:
                    break
        if not found:
            raise InputError(f"no case of {self.path} meets its constraints, such as {breach}")
        return [case for _, case in sorted(found.values(), key=lambda each: each[0])]

    def varied(self) -> set[str]:
        """Return the parameters that tell its cases apart, going by a generous sample."""
        first, *others = self.cases(TELLING_SAMPLE)
        return {key for case in others for key in case | first if case.get(key) != first.get(key)}


def is_variation(path: Path) -> bool:
    return Document(path).top.first("ParameterValueDistribution") is not None


def read_variation(path: Path) -> Variation:
    document = Document(path)
    holder = document.root({}).child("ParameterValueDistribution")
    named = holder.child("ScenarioFile")
    scenario = document.beside(named.text("filepath"))
    try:
        declarations = Declarations(Document(scenario).top)
    except InputError as error:
        raise named.error(error) from None
    kind = holder.child("Deterministic", "Stochastic")
    read = _deterministic if kind.tag == "Deterministic" else _stochastic
    size, case = read(kind, declarations)
    document.refuse_unread()
    return Variation(path, scenario, size, case, declarations)


def _deterministic(holder: Element, declared: Declarations) -> tuple[int, Callable[[int], Case]]:
    tags = "DeterministicSingleParameterDistribution", "DeterministicMultiParameterDistribution"
    axes, size = [read_axis(each) for each in holder.children(*tags)], 1
    for axis in axes:
        for name, element in axis.names.items():
            _check_declared(name, element, declared)
        if (size := size * axis.size) > MAX_COMBINATIONS:
            raise holder.error(f"has more than the limit of {MAX_COMBINATIONS:.0e} combinations")

    def case(index: int) -> Case:
        parts = []
        for axis in reversed(axes):  # the last changes fastest
            index, place = divmod(index, axis.size)
            parts.append(axis.at(place))
        return {name: value for part in reversed(parts) for name, value in part.items()}

    return size, case


def _stochastic(holder: Element, declared: Declarations) -> tuple[int, Callable[[int], Case]]:
    size, seed = int(holder.number("numberOfTestRuns", None, 1)), holder.number("randomSeed", 0.0)
    draws = {}
    for each in holder.children("StochasticDistribution"):
        _check_declared(name := each.name_of("parameterName"), each, declared)
        draws[name] = read_draw(each)

    def case(index: int) -> Case:
        source, drawn = random.Random(f"{seed}/{index}"), {}
        for name, draw in draws.items():
            value, whole = draw(source), declared.by_name[name].kind in WHOLE_TYPES
            drawn[name] = as_text(round(value) if whole and isinstance(value, float) else value)
        return drawn

    return size, case


def _check_declared(name: str, element: Element, declared: Declarations) -> None:
    if name not in declared.by_name:
        raise element.error(unknown("parameter", name, declared.by_name))


def _shuffled(count: int, seed: int) -> Iterator[int]:
    """Yield the numbers below `count` in random order: Fisher and Yates, without the list."""
    source, moved = random.Random(seed), dict[int, int]()
    for position in range(count):
        pick = source.randrange(position, count)
        yield moved.get(pick, pick)
        moved[pick] = moved.pop(position, position)

import statistics

import pytest

from beampilot_core.errors import InputError
from beampilot_simulator.openscenario import is_variation, read_variation

HEADER = '<FileHeader revMajor="1" revMinor="1"/>'
# b has to be below a, or else 100.
SCENARIO = f"""<OpenSCENARIO>{HEADER}<ParameterDeclarations>
<ParameterDeclaration name="a" parameterType="double" value="1e9"/>
<ParameterDeclaration name="b" parameterType="double" value="100">
  <ConstraintGroup><ValueConstraint rule="lessThan" value="$a"/></ConstraintGroup>
  <ConstraintGroup><ValueConstraint rule="equalTo" value="100"/></ConstraintGroup>
</ParameterDeclaration>
<ParameterDeclaration name="n" parameterType="int" value="0"/>
</ParameterDeclarations></OpenSCENARIO>"""


def limits(low, high):
    return f'<Range lowerLimit="{low}" upperLimit="{high}"/>'


def single(name, inside):
    tag = "DeterministicSingleParameterDistribution"
    return f'<{tag} parameterName="{name}">{inside}</{tag}>'


def steps(name, low, high, step):
    inside = f'<DistributionRange stepWidth="{step}">{limits(low, high)}</DistributionRange>'
    return single(name, inside)


@pytest.fixture
def read(tmp_path):
    (tmp_path / "scenario.xosc").write_text(SCENARIO)

    def read(inside, kind="Deterministic", attributes=""):
        (tmp_path / "cases.xosc").write_text(
            f"<OpenSCENARIO>{HEADER}<ParameterValueDistribution>"
            f'<ScenarioFile filepath="scenario.xosc"/><{kind} {attributes}>{inside}</{kind}>'
            "</ParameterValueDistribution></OpenSCENARIO>"
        )
        return read_variation(tmp_path / "cases.xosc")

    return read


def test_every_combination_that_meets_the_constraints_is_a_case(read, tmp_path):
    values = '<DistributionSet><Element value="0.2"/><Element value="100"/></DistributionSet>'
    variation = read(steps("a", 0.1, 0.3, 0.1) + single("b", values))
    pairs = [(case["a"], case["b"]) for case in variation.cases()]
    assert pairs == [("0.1", "100"), ("0.2", "100"), ("0.3", "0.2"), ("0.3", "100")]
    assert variation.cases(50) == variation.cases()
    assert is_variation(tmp_path / "cases.xosc")
    assert not is_variation(variation.scenario)


def test_value_sets_go_together(read):
    sets = "".join(
        f'<ParameterValueSet><ParameterAssignment parameterRef="a" value="{a}"/>'
        f'<ParameterAssignment parameterRef="n" value="{n}"/></ParameterValueSet>'
        for a, n in ((1, 2), (3, 4))
    )
    tag = "DeterministicMultiParameterDistribution"
    variation = read(f"<{tag}><ValueSetDistribution>{sets}</ValueSetDistribution></{tag}>")
    assert variation.cases() == [{"a": "1", "n": "2"}, {"a": "3", "n": "4"}]


def test_a_vast_variation_is_sampled_evenly_but_not_expanded(read):
    variation = read(steps("a", 0, 1, 1e-6) + steps("b", 0, 1, 1e-6))
    with pytest.raises(InputError, match=r"1,000,002,000,001 cases.*take a sample"):
        variation.cases()
    cases = variation.cases(400, seed=3)
    assert cases == variation.cases(400, seed=3) != variation.cases(400, seed=4)
    assert len({tuple(case.values()) for case in cases}) == 400
    # The larger of two uniform numbers has a mean of 2/3.
    assert statistics.mean(float(case["a"]) for case in cases) == pytest.approx(2 / 3, abs=0.04)


BINS = f'<Bin weight="3">{limits(0, 2)}</Bin><Bin weight="1">{limits(2, 4)}</Bin>'
WEIGHTED = '<Element value="1" weight="1"/><Element value="3" weight="3"/>'


@pytest.mark.parametrize(
    ("name", "tag", "attributes", "inside", "mean"),
    [
        ("a", "UniformDistribution", "", limits(2, 4), 3),
        ("n", "UniformDistribution", "", limits(2, 4), 3),
        # Half of a normal distribution has a mean of sigma sqrt(2 / pi).
        ("a", "NormalDistribution", 'expectedValue="0" variance="4"', limits(0, 99), 1.596),
        ("a", "LogNormalDistribution", 'expectedValue="0" variance="0.25"', "", 1.133),
        ("n", "PoissonDistribution", 'expectedValue="2"', "", 2),
        ("a", "Histogram", "", BINS, 1.5),
        ("a", "ProbabilityDistributionSet", "", WEIGHTED, 2.5),
    ],
    ids=range(7),
)
def test_stochastic_distributions(read, name, tag, attributes, inside, mean):
    inside = f"<{tag} {attributes}>{inside}</{tag}>"
    inside = f'<StochasticDistribution parameterName="{name}">{inside}</StochasticDistribution>'
    cases = read(inside, "Stochastic", 'numberOfTestRuns="600" randomSeed="7"').cases()
    assert len(cases) == 600
    assert statistics.mean(float(case[name]) for case in cases) == pytest.approx(mean, abs=0.15)


@pytest.mark.parametrize(
    ("inside", "message"),
    [
        (steps("c", 0, 1, 1), "unknown parameter 'c'"),
        (steps("a", 0, 1, 0), "stepWidth=0 is outside"),
        (single("a", "<UserDefinedDistribution/>"), "<UserDefinedDistribution> is not supported"),
        (steps("b", 2e9, 3e9, 1e9), "no case .* meets its constraints"),
    ],
    ids=range(4),
)
def test_a_bad_variation_is_refused(read, inside, message):
    with pytest.raises(InputError, match=message):
        read(inside).cases()

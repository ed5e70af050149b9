"""`beampilot search`, and `evaluate` on OpenSCENARIO files and on drives with no `expect`."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot.cli import main
from beampilot.search.families import DIMENSIONS, FAMILIES, scenario
from beampilot.search.shrink import outline, shrink
from beampilot_core.errors import InputError
from beampilot_hud.report.suite_page import suite_page
from beampilot_simulator.scenario import parse_scenario
from beampilot_simulator.worlds import make_world

BOX = '<BoundingBox><Center x="1.4" y="0" z="0.75"/><Dimensions length="4" width="1.8" height="1.5"/></BoundingBox>'  # noqa: E501
STEP = '<SpeedActionDynamics dynamicsShape="step" dynamicsDimension="time" value="0"/>'
STORY = f"""<OpenSCENARIO><FileHeader revMajor="1" revMinor="1" description="" author="" date=""/>
<ParameterDeclarations><ParameterDeclaration name="Speed" parameterType="double" value="10"/>
<ParameterDeclaration name="Engaged" parameterType="boolean" value="false"/></ParameterDeclarations>
<RoadNetwork/><Entities>
<ScenarioObject name="Ego"><Vehicle name="a" vehicleCategory="car">{BOX}</Vehicle></ScenarioObject>
<ScenarioObject name="Car"><Vehicle name="a" vehicleCategory="car">{BOX}</Vehicle></ScenarioObject>
</Entities><Storyboard><Init><Actions><Private entityRef="Ego">
<PrivateAction><TeleportAction><Position><WorldPosition x="0" y="0"/></Position></TeleportAction>
</PrivateAction><PrivateAction><LongitudinalAction><SpeedAction>{STEP}<SpeedActionTarget>
<AbsoluteTargetSpeed value="$Speed"/></SpeedActionTarget></SpeedAction></LongitudinalAction>
</PrivateAction><PrivateAction><ControllerAction>
<ActivateControllerAction lateral="$Engaged" longitudinal="$Engaged"/></ControllerAction>
</PrivateAction></Private><Private entityRef="Car"><PrivateAction><TeleportAction><Position>
<WorldPosition x="54" y="0"/></Position></TeleportAction></PrivateAction></Private></Actions></Init>
<StopTrigger><ConditionGroup><Condition name="end" delay="0" conditionEdge="none"><ByValueCondition>
<SimulationTimeCondition value="8" rule="greaterThan"/></ByValueCondition></Condition>
</ConditionGroup></StopTrigger></Storyboard></OpenSCENARIO>"""
VARIATION = """<OpenSCENARIO>
<FileHeader revMajor="1" revMinor="1" description="" author="" date=""/>
<ParameterValueDistribution><ScenarioFile filepath="story.xosc"/><Deterministic>
<DeterministicSingleParameterDistribution parameterName="Speed"><DistributionRange stepWidth="2.5">
<Range lowerLimit="10" upperLimit="20"/></DistributionRange>
</DeterministicSingleParameterDistribution>
</Deterministic></ParameterValueDistribution></OpenSCENARIO>"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run a command beside the two files above, and return its status and what it wrote."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "story.xosc").write_text(STORY)
    (tmp_path / "speeds.xosc").write_text(VARIATION)

    def run(name, *arguments):
        last = ["--headless"] if name == "drive" else ["--jobs", "1"]
        status = main([name, *arguments, "--out", "out", *last])
        file = tmp_path / "out" / ("summary.json" if name == "drive" else "results.json")
        return status, json.loads(file.read_text()) if file.exists() else None

    return run


def test_with_no_driver_each_case_of_a_variation_crashes_as_designed(command):
    status, results = command("evaluate", "speeds.xosc", "--driver", "none")
    assert status == 1 and not any(run["passed"] for run in results["runs"])
    hits = [run["collision_log"][0] for run in results["runs"]]
    speeds = [10, 12.5, 15, 17.5, 20]
    assert [hit["impact_speed"] for hit in hits] == pytest.approx(speeds, abs=0.1)
    assert [hit["time"] for hit in hits] == pytest.approx([50 / v for v in speeds], abs=0.05)


def test_a_case_of_a_variation_is_driven_again_by_the_parameters_that_evaluate_prints(
    command, capsys
):
    _, results = command("evaluate", "speeds.xosc", "--sample", "1", "--driver", "none")
    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("FAILED"))
    _, summary = command(
        "drive", "speeds.xosc", "--driver", "none", *line.split(":")[0].split()[2:]
    )
    assert summary["collision_log"] == results["runs"][0]["collision_log"]


def test_a_sample_is_that_many_cases_and_the_stack_brakes_in_each(command):
    status, results = command(
        "evaluate", "speeds.xosc", "--sample", "2", "--sensors", "truth,radar"
    )
    assert status == 0 and [run["emergency_brakings"] > 0 for run in results["runs"]] == [True] * 2


@pytest.mark.parametrize(("engaged", "gently"), [("true", True), ("false", False)])
def test_an_ego_that_is_handed_to_its_controller_is_engaged(command, engaged, gently):
    arguments = "--param", f"Engaged={engaged}", "--sensors", "truth,radar"
    status, summary = command("drive", "story.xosc", *arguments)
    assert (status, summary["collisions"], summary["disengagements"]) == (0, 0, 0)
    assert (summary["decel_max"] < 3.5) == gently


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["drive", "speeds.xosc"], "give it to `evaluate`"),
        (["drive", "story.xosc", "--param", "Sped=3"], "did you mean 'Speed'"),
        (["drive", "story.xosc", "--param", "Speed"], "NAME=VALUE"),
        (["drive", "motorway", "--param", "a=1"], "only OpenSCENARIO files"),
        (["drive", "motorway", "--sensors", "radar"], "either camera or truth"),
        (["drive", "motorway", "--sensors", "truth,rader"], "did you mean 'radar'"),
        (["drive", "berlin_taxi", "--driver", "none"], "only the stack can drive"),
        (["evaluate", "motorway", "--driver", "none", "--via", "k7"], "--via needs the stack"),
        (["search", "--set", "planner.folow_time=1"], "follow_time"),
    ],
)
def test_bad_input_is_refused_with_its_cause(command, capsys, arguments, message):
    assert command(*arguments) == (2, None)
    assert message in capsys.readouterr().err


def test_a_trip_with_no_expect_has_not_passed_unless_it_arrives(command, scenario_file):
    status, results = command("evaluate", scenario_file(duration=1, trip={"distance": 500}))
    assert (status, results["runs"][0]["failures"]) == (1, ["it did not arrive"])


def test_a_search_finds_a_weakened_stack_and_writes_a_scenario_that_shows_it(command, tmp_path):
    weak = "--set", "planner.emergency_decel=1", "--set", "planner.max_decel=1"
    status, results = command("search", "--drives", "1", "--family", "lead_brakes", *weak)
    (run,) = results["runs"]
    assert (status, run["collisions"], run["reference_collisions"]) == (1, 1, 0)
    smallest = tmp_path / "out" / run["smallest"]
    assert len(json.dumps(yaml.safe_load(smallest.read_text())["road"])) < len(
        json.dumps(run["keys"]["road"])
    )
    assert run["smallest"] in (tmp_path / "out/results.html").read_text()
    assert "collision" in (tmp_path / "out" / run["report"]).read_text()
    assert command("drive", str(smallest), *weak)[0] == 1


@settings(max_examples=60)
@given(
    st.sampled_from(list(FAMILIES)),
    st.lists(st.floats(0, 1), min_size=DIMENSIONS, max_size=DIMENSIONS),
)
def test_every_point_is_a_scenario_in_which_nothing_touches_us_at_first(family, point):
    world = make_world(parse_scenario(scenario(family, point, 0)))
    assert not any(world.car.body.touches(body) for body in world.traffic.within())


def test_shrinking_keeps_just_what_the_failure_needs():
    def still_fails(keys):
        if "gap" not in (keys["actors"] or [{"gap": 0}])[0]:
            raise InputError("gap is required")
        return "friction" in keys and any(a.get("kind") == "bus" for a in keys["actors"])

    actors = [{"gap": 1, "kind": "van"}, {"gap": 2, "kind": "bus", "offset": 1}]
    smallest = shrink({"light": "dusk", "friction": 0.3, "actors": actors}, still_fails)
    assert smallest == {"friction": 0.3, "actors": [{"gap": 2, "kind": "bus"}]}
    assert outline(smallest) == outline({"actors": [{"gap": 7, "kind": "bus"}], "friction": 0.5})


def test_the_page_shows_names_as_text_and_the_failures_first():
    run = {"seed": 0, "collisions": 0, "collision_log": [], "min_clearance": None, "decel_max": 1}
    runs = [run | {"scenario": "good", "passed": True, "failures": []}] * 3
    runs += [run | {"scenario": "<b>bad", "passed": False, "failures": ["<script>"]}]
    page = suite_page("title", runs)
    assert "<script>" not in page and "<b>bad" not in page
    assert page.index("&lt;b&gt;bad") < page.index("good") and "<dd>75 " in page

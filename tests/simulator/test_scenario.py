import codecs
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_core.errors import InputError
from beampilot_core.files import read_yaml
from beampilot_core.yaml_text import parse_yaml
from beampilot_simulator.scenario import BUNDLED, bundled_scenarios, load_scenario, parse_scenario

ROAD = "road: {segments: [{length: 100}]}\n"


def test_only_the_road_is_required():
    scenario = parse_scenario(parse_yaml(ROAD + "actors:\n", "test"))
    road, ego = scenario.road, scenario.ego
    assert (scenario.duration, road.lanes, road.lane_width, road.speed_limit) == (60, 2, 3.6, 36.1)
    assert (ego.vehicle, ego.sensors, scenario.actors) == ("sedan", ("camera", "radar"), ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "either road or map is required"),
        ("- 1", "must hold keys and values"),
        (ROAD + "durtion: 5", "unknown key 'durtion'; did you mean 'duration'"),
        (ROAD + "duration: .nan", "duration must be finite"),
        (ROAD + "duration: 1,5", "duration must be a number, not '1,5'"),
        (ROAD + "duration: 5\nduration: 6", "line 3: the key 'duration' is repeated"),
        (ROAD + "ego:\n\tspeed: 3", "line 3"),
        (ROAD + "light: nite", "did you mean 'night'"),
        (ROAD + "ego: {speed: 120}", "ego.speed must be 0 to 70 m/s, not 120"),
        (ROAD + "ego: {lane: 2}", "ego.lane must be 0 to 1"),
        (ROAD + "ego: {sensors: [radar]}", "either camera or truth"),
        (ROAD + "actors: [{lane: 1}]", r"actors\[0\].gap is required"),
        (ROAD + "actors: [{gap: 9, actions: [{at: 1}]}]", "exactly one of: speed, lane"),
        (ROAD + "events: [{at: 1, cancel: true, brake: true}]", r"events\[0\] needs exactly one"),
        (ROAD + "expect: {colisions: 0}", "did you mean 'expect.collisions'"),
        (ROAD + "expect: {distance: {least: 3}}", "expect.distance.least"),
        (ROAD + "trip: {distance: 300}", "beyond the end of the road, at 100 m"),
        (ROAD + "map: berlin", "and not both"),
        (ROAD + "trip: {distance: 9, to: [1, 2]}", "exactly one of: distance, to"),
        (ROAD + "trip: {to: [1]}", r"trip.to must be \[x, y\]"),
        (ROAD + "trip: {form: [1, 2]}", "did you mean 'trip.from'"),
        (ROAD + "obstacles: [{height: 2}]", "exactly one of: at, gap"),
        (ROAD + "expect: {arrived: true}", "expect.arrived needs a trip"),
        ("map: berlin\ntrip: {to: [1, 2]}", "trip.to needs trip.from"),
        ("map: Berln", "did you mean 'berlin'"),
        (ROAD + "expect: {distance: .nan}", "expect.distance must be finite"),
        ("road: {segments: [{length: 50}], side_roads: [60]}", "must be 0 to 50 m on this road"),
        (
            f"road: {{segments: [{{length: 50}}], side_roads: {[9] * 1001}}}",
            "must be 0 to 1000, not 1001",
        ),
        ("map: berlin\nego: {lane: 1}", "ego.lane needs a road"),
        (ROAD + "seed: !!python/object/apply:os.getpid []", "could not determine a constructor"),
        ("road: {segments: [{length: 50, radius: 0}]}", "leave it out for a straight"),
        ("road: {segments: [{length: 50, transition: 60}]}", "longer than the segment"),
        ("road: {segments: [&a {length: 2e5}, *a, *a]}", "longer than the limit"),
        ("[" * 5000, "nested deeper than the limit of 32"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(tmp_path, text, message):
    path = tmp_path / "bad.yaml"
    path.write_text(text)
    with pytest.raises(InputError, match=message) as raised:
        load_scenario(str(path))
    assert "\n" not in str(raised.value)
    assert "bad.yaml" in str(raised.value)


def test_a_misspelt_bundled_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'motorway'"):
        load_scenario("motorwy")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-8"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    text = (BUNDLED / "braking_lead.yaml").read_text(encoding="utf-8")
    path = tmp_path / "saved.yaml"
    path.write_bytes(codecs.encode(text.replace("\n", "  \r\n"), encoding))
    assert load_scenario(str(path)) == load_scenario("braking_lead")


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.sampled_from(bundled_scenarios()), st.data(), ANYTHING)
def test_any_value_anywhere_is_accepted_or_refused_cleanly(name, data, value):
    values = parent = read_yaml(BUNDLED / f"{name}.yaml")
    while True:
        key = data.draw(
            st.sampled_from(list(parent if isinstance(parent, dict) else range(len(parent))))
        )
        if not isinstance(parent[key], dict | list) or data.draw(st.integers(0, 4)) == 0:
            break
        parent = parent[key]
    parent[key] = value
    with contextlib.suppress(InputError):
        assert 0.1 <= parse_scenario(values).duration <= 86_400


@given(st.text(max_size=40) | st.text("[]{}:,&*!|>'\"%@`-? \n\t0123456789abe.", max_size=40))
def test_any_text_is_parsed_or_refused_cleanly(data):
    with pytest.raises(InputError):
        parse_scenario(parse_yaml(data, "test"))

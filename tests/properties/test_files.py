"""The files that users write or keep: as editors save them, damaged, and too large."""

import contextlib
import json
import logging
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot.graph import Graph
from beampilot.overrides import apply_overrides
from beampilot_beam_bridge.link.rack import Racks
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside, write_atomically
from beampilot_core.lens_file import read_lens
from beampilot_core.params_saving import save_settings
from beampilot_core.saved import DamagedError, NewerFormatError, SavedValues
from beampilot_core.yaml_text import parse_yaml
from beampilot_planning.planner import Planner
from beampilot_simulator.scenario import load_scenario


def follow_time(path):
    apply_overrides(graph := Graph([Planner]), path)
    return graph.values[Planner].get("follow_time")


# Each kind of file, and how to get its 2.5 back.
KINDS = {
    "settings": ("planner:\n  ros__parameters:\n\n    follow_time: 2.5  # für 5°\n", follow_time),
    "scenario": (
        "duration: 2.5  # für 5°\n\nroad:\n  segments:\n    - {length: 100}\n",
        lambda path: load_scenario(str(path)).duration,
    ),
    "calibration": (
        "%YAML:1.0\n---\nimage_width: 640  # für 5°\n\nimage_height: 360\n"
        "camera_matrix: !!opencv-matrix\n  data: [500., 0, 320, 0, 500., 2.5, 0, 0, 1]\n"
        "distortion_coefficients: []\n",
        lambda path: read_lens(path, 640, 360).cy,
    ),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "mine.yaml"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r\n"), ("\n", "\t\r\n"), ("  #", "\t#"), (": ", ":\t")]
)
def test_a_file_from_windows_reads_like_a_clean_one(path, kind, encoding, old, new):
    text, read = KINDS[kind]
    path.write_bytes(text.replace(old, new).encode(encoding))
    assert read(path) == pytest.approx(2.5)


def test_text_copied_from_a_web_page_reads_like_typed_text(path):
    path.write_text(KINDS["settings"][0].replace(" ", "\N{NO-BREAK SPACE}"), "utf-8")
    assert follow_time(path) == 2.5


def test_text_in_a_code_page_is_neither_misread_nor_overwritten(path):
    path.write_bytes(data := "journal:\n  ros__parameters:\n    folder: Köln\n".encode("cp1252"))
    with pytest.raises(InputError, match="line 3: this is not UTF-8"):
        follow_time(path)
    with pytest.raises(InputError, match="save it as UTF-8"):
        save_settings(path, {("planner", "follow_time"): 2.0})
    assert path.read_bytes() == data


def bomb(opening, closing):
    """Nine lines that stand for a thousand million values."""
    lines = (f"k{n}: &a{n} {opening}{f'*a{n - 1}, ' * 10}{closing}" for n in range(1, 10))
    return "\n".join(["k0: &a0 {x: 1}", *lines])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (bomb("[", "]"), "more than the limit of 200,000 values"),
        (bomb("{<<: [", "]}"), "more than the limit of 200,000 values"),
        ("a: &a {b: *a}", "deeper than the limit of 32"),
        ("[" * 34 + "]" * 34, "deeper than the limit of 32"),
        ("[" * 900_000, "deeper than the limit of 32"),
        ("[" + "1," * 450_000, "more than the limit of 200,000 values"),  # and never closed
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' is repeated"),
        ("duration: 0x" + "f" * 5000, "more than the limit of 100 digits"),
        ("#" * 1_000_001, "larger than the limit of 1,000,000 bytes"),
        ("a:\n\tb: 1", "line 2: indent with spaces"),
        ('map: "C:\\0\\a"', "single quotes"),
        ('map: "C:\\temp\\town"', "single quotes"),  # which YAML would read, with tabs in it
        ('map: "D:\\Users\\me"', "single quotes"),
        ('a: "open\nb: 2\n', "line 3: .*quoted scalar on line 1"),
        ("a: &x 1\nb: &x 2", "line 2: found duplicate anchor; first occurrence on line 1"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_too_much_is_refused_with_the_limit(path, kind, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml.*{cause}"):
        KINDS[kind][1](path)


def test_scalars_are_those_of_yaml_1_2():
    text = "[1e3, -.5, 010, 0o10, 0x10, 1_000, -.inf, yes, no, 1:30, 2027-01-02, =, TRUE, ~, 1.2.3]"
    numbers, words = [1000.0, -0.5, 10, 8, 16, 1000, -math.inf], ["yes", "no", "1:30", "2027-01-02"]
    assert parse_yaml(text, "text") == [*numbers, *words, "=", True, None, "1.2.3"]
    merged = parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}", "text")
    assert merged["b"] == {"x": 1, "y": 3}


def test_a_file_that_cannot_be_rewritten_is_named_and_kept(path):
    path.write_text(text := "journal:\n  ros__parameters:\n    folder: 2027-13-01\n")
    with pytest.raises(InputError, match="cannot save to"):
        save_settings(path, {("planner", "follow_time"): 2.0})
    assert path.read_text() == text


TOKENS = [
    *("!!bool ", "!!int ", "!!float ", "!!omap ", "!!set ", "!!binary ", "!!timestamp ", "!!str "),
    *("&a ", "*a", "<<: ", "? ", ": ", "- ", "\n", "\n  ", "\t", "[", "]", "{", "}", ",", '"', "'"),
    *("%YAML 1.9\n", "---\n", "2027-13-01", "0x_", "1e999", ".nan", "_", "=", "~", "\\U7fffffff"),
]


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(
    st.sampled_from(sorted(KINDS)),
    st.integers(0, 200),
    st.integers(0, 5),
    st.lists(st.sampled_from(TOKENS), max_size=3),
)
def test_any_damage_gives_a_finite_value_or_one_line(path, kind, at, removed, inserted):
    text, read = KINDS[kind]
    at %= len(text)
    path.write_text(text[:at] + "".join(inserted) + text[at + removed :], "utf-8")
    try:
        assert math.isfinite(read(path) or 0)
    except InputError as error:
        assert "mine.yaml" in str(error) and "\n" not in str(error)


def test_every_pair_of_yaml_tokens_is_parsed_or_refused(recwarn):
    refused = 0
    for text in (f"{first}{second}" for first in TOKENS for second in TOKENS):
        try:
            parse_yaml(text, "text")
        except InputError:
            refused += 1
    assert 100 < refused < len(TOKENS) ** 2 - 100 and not recwarn


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.floats() | st.just(10**400) | st.just("x"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("gain"), inner),
    max_leaves=3,
)


@settings(max_examples=60)
@given(st.just(1) | JSON, st.fixed_dictionaries({"gain": JSON}) | JSON, st.none() | st.integers(0))
def test_saved_values_come_back_in_range_or_are_kept(tmp_path_factory, version, values, cut):
    saved = SavedValues(folder := tmp_path_factory.mktemp("saved"), {"vehicle": "bus"}, 1)
    saved.path.write_text(text := json.dumps({"format": version, "values": values})[:cut])
    with contextlib.suppress(DamagedError, NewerFormatError):
        assert 0 < saved.load({"gain": (0, 5)})["gain"] < 5
    assert [file.read_text() for file in folder.iterdir()] == [text]


@settings(max_examples=60)
@given(st.tuples(st.floats(0, 2), st.floats(-1, 1)) | JSON, st.floats(allow_nan=False))
def test_no_saved_rack_steers_the_wrong_way_or_past_the_lock(tmp_path_factory, terms, angle):
    path = tmp_path_factory.getbasetemp() / "racks.json"
    path.write_text(json.dumps({"bus, 450 degrees": terms}))
    if rack := Racks(path, logging.getLogger()).find("bus", 450):
        assert abs(steering := rack.steering(angle)) <= 1
        assert steering * math.copysign(1, angle) >= -1e-9


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_atomically(tmp_path / "kept", "old")
    with pytest.raises(UnicodeError):
        write_atomically(tmp_path / "kept", "\ud800")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_link_to_a_disk_that_is_away_is_set_aside_too(tmp_path):
    for name in ("bag", "bag.1"):
        (tmp_path / name).symlink_to(tmp_path / "away")
    assert set_aside(tmp_path / "bag").name == "bag.2"

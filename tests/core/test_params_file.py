"""Saving into the parameter files that people write."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot.graph import Graph
from beampilot.overrides import apply_overrides
from beampilot_core.errors import InputError
from beampilot_core.params_saving import save_settings
from beampilot_perception.bsm import Bsm
from beampilot_planning.planner import Planner

WRITTEN = """\
# Für die Autobahn
/car/planner:
  ros__parameters:
    profile: 'cautious'  # quoted
    follow_time: 3
camera:
  ros__parameters:
    height:     # to be measured
"""


def read(path):
    graph = Graph((Planner, Bsm))
    apply_overrides(graph, path)
    return {(d.name, k): v for d, values in graph.values.items() for k, v in values.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_all_else_in_the_file_stays(tmp_path, encoding, newline):
    path = tmp_path / "mine.yaml"
    path.write_text(WRITTEN, encoding, newline=newline)
    save_settings(path, {("planner", "follow_time"): 2.5, ("bsm", "hold"): 1.0})
    added = "bsm:\n  ros__parameters:\n    hold: 1.0\n"
    assert path.read_text("utf-8") == WRITTEN.replace("time: 3", "time: 2.5") + added


def test_a_file_of_only_comments_keeps_them(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("---\n# planner:\n#   ros__parameters:")
    save_settings(path, {("bsm", "hold"): 1.0})
    assert path.read_text().startswith("# planner:\n#   ros__parameters:\nbsm:")


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_link_and_the_mode_stay(tmp_path):
    (real := tmp_path / "real.yaml").touch(0o600)
    (link := tmp_path / "link.yaml").symlink_to(real)
    save_settings(link, {("bsm", "hold"): 1.0})
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert read(real) == {("bsm", "hold"): 1.0}


@pytest.mark.parametrize("text", ["planner: [", "planner: 3", "- a list"])
def test_a_file_that_has_been_damaged_meanwhile_is_left_alone(tmp_path, text):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError):
        save_settings(path, {("bsm", "hold"): 1.0})
    assert path.read_text() == text
    with pytest.raises(InputError, match="cannot save to"):
        save_settings(path / "below.yaml", {("bsm", "hold"): 1.0})


SECTIONS = (
    "planner: {ros__parameters: {follow_time: 1, min_gap: 2}}",
    "/planner:\n  ros__parameters:",
    "/**: {ros__parameters: {follow_time: 2, hold: 2}}",
    "car: {planner: {ros__parameters: {min_gap: 3}}, bsm: {ros__parameters: {hold: 3}}}",
    "/a/planner: &same {ros__parameters: {follow_time: 4}}\n/b/planner: *same",
    "/c/planner: {ros__parameters: &base {min_gap: 5}}\n/d/planner: {ros__parameters: {<<: *base}}",
)
KEYS = [("planner", "follow_time"), ("planner", "min_gap"), ("bsm", "hold")]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(SECTIONS), unique=True),
    st.dictionaries(st.sampled_from(KEYS), st.floats(0, 5), min_size=1),
)
def test_the_next_start_reads_the_changes_and_all_the_rest(tmp_path_factory, sections, changes):
    (path := tmp_path_factory.getbasetemp() / "any.yaml").write_text("\n".join(sections))
    before = read(path)
    save_settings(path, changes)
    assert read(path) == before | changes

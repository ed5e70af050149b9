"""What `beampilot drive` tells its user about a trip."""

import json

import pytest

from beampilot.cli import main

BEHIND = {"to": [-60, 0]}  # on a one-way road


@pytest.fixture
def drive(scenario_file, tmp_path, capsys):
    def run(**keys):
        status = main(["drive", scenario_file(**keys), "--headless", "--out", str(tmp_path)])
        return status, capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"trip": {"distance": 1}}, "trip: arrived, parked 0."),
        (
            {"trip": {"distance": 50}, "events": [{"at": 0.5, "brake": True}]},
            "trip: did not arrive (the driver is braking), not parked",
        ),
        (
            {"trip": BEHIND, "expect": {"arrived": False}},
            "trip: did not arrive (no legal route",
        ),
    ],
    ids=["arrived", "taken over", "expected to fail"],
)
def test_the_outcome_and_its_reason_are_printed(drive, keys, words):
    status, printed = drive(**keys)
    assert status == 0
    assert words in printed.out


def test_a_goal_that_no_route_reaches_is_bad_input(drive, tmp_path):
    status, printed = drive(trip=BEHIND)
    assert status == 2
    assert "the trip cannot be made: no legal route" in printed.err
    assert json.loads((tmp_path / "summary.json").read_text())["parked"]

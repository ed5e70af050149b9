import pytest

STRAIGHT = {"segments": [{"length": 900}]}
RECKLESS = "planner.emergency_decel=1,planner.max_decel=1"


def test_settings_rank_and_score_as_real_drives_with_them_do(record, replay):
    drive = {"duration": 7, "ego": {"set_speed": 25}, "actors": [{"gap": 40, "speed": 18}]}
    times = {f"planner.follow_time={time}": time for time in (0.9, 3.0)}
    tries = [word for label in times for word in ("--try", label)]
    runs = replay(record(**drive)[0], *tries, "--rank-by", "min_gap")["runs"]
    real = {}
    for run in runs:
        # A faster run reaches the recorded road's end early, so each real drive lasts as its run.
        label, lasted = run["settings"], run["distance"] / run["mean_speed"]
        settings = {"planner": {"follow_time": times[label]}} if label in times else {}
        _, real[label] = record(settings=settings, **drive | {"duration": lasted})
        assert lasted > 6
    assert set(real) == {"as recorded", *times}
    assert [run["settings"] for run in runs] == sorted(real, key=lambda s: -real[s]["min_gap"])
    for run in runs:
        truth = real[run["settings"]]
        assert (run["collisions"], run["takeovers"], run["lane_departures"]) == (0, 0, 0)
        assert run["min_gap"] == pytest.approx(truth["min_gap"], abs=0.5)
        assert run["lateral_accel_max"] == pytest.approx(truth["lateral_accel_max"], rel=0.15)
        assert run["lateral_error_rms"] == pytest.approx(truth["lateral_error_rms"], abs=0.02)


def test_a_road_that_the_driver_drove_is_driven_by_the_stack(record, replay):
    bag, recorded = record(duration=3, road=STRAIGHT, events=[{"at": 0, "cancel": True}])
    (run,) = replay(bag, "--closed-loop")["runs"]
    assert run["distance"] == pytest.approx(recorded["distance"], rel=0.15)
    assert run["takeovers"] == 0


def test_a_recorded_lane_change_is_made_again_and_a_set_that_cannot_steer_comes_last(
    record, replay
):
    road = {"lanes": 3, "segments": [{"length": 900, "radius": 300, "transition": 40}]}
    bag, _ = record(duration=8, road=road, events=[{"at": 0.5, "blinker": "left"}])
    best, worst = replay(bag, "--try", "planner.max_lateral_jerk=0.5", "--rank-by", "decel_max")[
        "runs"
    ]
    assert best["settings"] == "as recorded"
    assert best["lateral_error_max"] < 0.3
    assert best["takeovers"] == best["lane_departures"] == 0
    assert worst["lateral_error_max"] > best["lateral_error_max"]


def test_the_k7_keeps_its_lane_as_it_did_over_can(record, replay):
    pytest.importorskip("cantools")
    bag, recorded = record("k7", duration=8, ego={"speed": 17})
    (run,) = replay(bag, "--closed-loop")["runs"]
    assert run["lateral_error_rms"] == pytest.approx(recorded["lateral_error_rms"], abs=0.03)
    assert run["lateral_accel_max"] == pytest.approx(recorded["lateral_accel_max"], rel=0.15)


def test_a_car_without_pedals_leaves_a_stop_when_its_driver_did(record, replay):
    pytest.importorskip("cantools")
    events = [{"at": 0.7, "set_speed": 10}]
    bag, recorded = record("k7", duration=3, ego={"speed": 0, "set_speed": 0}, events=events)
    (run,) = replay(bag, "--closed-loop")["runs"]
    assert recorded["distance"] > 2
    assert run["distance"] == pytest.approx(recorded["distance"], rel=0.15)


def test_a_set_that_hits_the_recorded_lead_comes_last_however_fast(record, replay):
    actors = [{"gap": 34, "speed": 8}]
    bag, recorded = record(duration=5, road=STRAIGHT, ego={"set_speed": 20}, actors=actors)
    assert recorded["collisions"] == 0
    best, worst = replay(bag, "--try", RECKLESS, "--rank-by", "mean_speed")["runs"]
    assert (best["settings"], best["collisions"], worst["collisions"]) == ("as recorded", 0, 1)
    assert worst["mean_speed"] > best["mean_speed"]


def test_a_car_that_cuts_in_behind_a_faster_set_is_no_collision(record, replay):
    actors = [{"lane": 1, "gap": 4, "speed": 10, "actions": [{"at": 3.5, "lane": 0, "over": 1}]}]
    gentle, ego = {"planner": {"max_accel": 0.3}}, {"speed": 9, "set_speed": 30}
    bag, recorded = record(duration=9, road=STRAIGHT, ego=ego, actors=actors, settings=gentle)
    assert 0 < recorded["min_gap"] < 12
    (run,) = replay(bag, "--closed-loop", "--set", "planner.max_accel=3")["runs"]
    assert (run["collisions"], run["min_gap"]) == (0, None)
    assert run["distance"] / run["mean_speed"] > 5  # it drove on past that moment

import pytest


def test_settings_rank_and_score_as_real_drives_with_them_do(record, replay):
    drive = {"duration": 7, "ego": {"set_speed": 25}, "actors": [{"gap": 40, "speed": 18}]}
    bag, recorded = record(**drive)
    real = {"as recorded": recorded}
    for time in (0.9, 3.0):
        _, real[f"planner.follow_time={time}"] = record(
            settings={"planner": {"follow_time": time}}, **drive
        )
    tries = [word for label in [*real][1:] for word in ("--try", label)]
    runs = replay(bag, *tries, "--rank-by", "min_gap")["runs"]
    assert [run["settings"] for run in runs] == sorted(real, key=lambda s: -real[s]["min_gap"])
    for run in runs:
        truth = real[run["settings"]]
        assert (run["collisions"], run["takeovers"], run["lane_departures"]) == (0, 0, 0)
        assert run["min_gap"] == pytest.approx(truth["min_gap"], abs=1.0)
        assert run["lateral_accel_max"] == pytest.approx(truth["lateral_accel_max"], rel=0.15)
        assert run["lateral_error_rms"] == pytest.approx(truth["lateral_error_rms"], abs=0.02)


def test_a_road_that_the_driver_drove_is_driven_by_the_stack(record, replay):
    road = {"segments": [{"length": 900}]}
    bag, recorded = record(duration=3, road=road, events=[{"at": 0, "cancel": True}])
    (run,) = replay(bag, "--closed-loop")["runs"]
    assert run["distance"] == pytest.approx(recorded["distance"], rel=0.15)
    assert run["takeovers"] == 0

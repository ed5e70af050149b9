"""A real car takes a fetched model only once `beampilot model check` has passed for that file."""

import hashlib

import pytest

from beampilot import k7_plan, model_check
from beampilot.beamng_graph import beamng_graph
from beampilot.cli import main
from beampilot.commands import model as model_command
from beampilot.model_choice import which_model
from beampilot_perception import model_files

OWN, COMMAS = "drives is beampilot's own", "drives is comma's"


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Pin a release of these contents, and put its file where `model fetch` does."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def pin(path):
        data = path.read_bytes()
        pinned = model_files.Release(len(data), hashlib.sha256(data).hexdigest(), ())
        monkeypatch.setattr(model_files, "RELEASE", pinned)
        pinned.path.parent.mkdir(parents=True, exist_ok=True)
        pinned.path.write_bytes(data)
        return pinned.path

    return pin


@pytest.fixture
def passing_check(monkeypatch):
    """A stand-in model sees no road, so for it to pass, the drive is left out."""

    def check(*arguments, meanwhile=lambda: None):
        def drive_with(_):
            meanwhile()
            return [], {"passed": True}

        with monkeypatch.context() as patch:
            patch.setattr(model_command, "drive_with", drive_with)
            patch.setattr(model_command, "judge", lambda _: [])
            patch.setattr(model_command, "describe", lambda *_, **__: "passed")
            return main(["model", "check", *arguments])

    return check


def launch_notes(model=""):
    switches = dict.fromkeys(("transmit", "record", "window", "console"), "false")
    empty = dict.fromkeys(("out", "params_file", "namespace", "console_address"), "")
    sources = {"camera": "/dev/video0", "can": "panda", "mailboxes": "", "model": model}
    return " ".join(k7_plan.plan(switches | empty | sources)[0])


def info(capsys, *arguments):
    capsys.readouterr()
    assert main(["model", "info", *arguments]) == 0
    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("check "))
    return line.removeprefix("check").strip()


def test_until_the_check_the_car_drives_with_its_own_and_says_what_to_run(
    release, stand_in, passing_check, capsys
):
    release(stand_in("B"))
    notes = launch_notes()
    assert OWN in notes and "it has not been checked. Run: beampilot model check" in notes
    assert info(capsys) == "not passed: it has not been checked"
    assert COMMAS in which_model(beamng_graph())
    for named, driver in (("comma", COMMAS), ("own", OWN)):
        assert driver in launch_notes(named) and "Run:" not in launch_notes(named)
    assert passing_check() == 0
    assert COMMAS in launch_notes() and "Run:" not in launch_notes()
    assert info(capsys) == "passed"


def test_a_model_that_really_drives_the_check_is_recorded(release):
    release(model_files.SHIPPED_MODEL)
    assert main(["model", "check"]) == 0
    assert COMMAS in launch_notes()


def test_a_later_check_that_fails_takes_the_pass_away(
    release, stand_in, passing_check, monkeypatch
):
    release(stand_in("B", lane_lines_prob=[-9] * 8))
    passing_check()
    monkeypatch.setitem(model_check.SCENARIO, "duration", 0.5)
    assert main(["model", "check"]) == 1
    assert OWN in launch_notes() and "its last check failed" in launch_notes()


def test_so_does_one_that_is_cut_short(release, stand_in, passing_check):
    def interrupt():
        raise KeyboardInterrupt

    release(stand_in("B"))
    assert (passing_check(), passing_check(meanwhile=interrupt)) == (0, 130)
    assert OWN in launch_notes()


def test_a_pass_belongs_to_the_contents(release, stand_in, passing_check):
    path = release(stand_in("B"))
    assert passing_check(str(stand_in("B"))) == 0  # a copy elsewhere
    assert COMMAS in launch_notes()
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert OWN in launch_notes() and "is damaged. Run: beampilot model fetch" in launch_notes()
    release(stand_in("A"))
    assert OWN in launch_notes() and "has not been checked" in launch_notes()


def test_a_pair_has_passed_only_with_both_of_its_files(release, stand_in, passing_check, capsys):
    vision = stand_in("C")
    data = vision.read_bytes()
    assert passing_check(str(vision)) == 0 and info(capsys, str(vision)) == "passed"
    assert stand_in("C", plan=[1.0]).read_bytes() == data  # only the policy differs
    assert info(capsys, str(vision)).startswith("not passed")


def test_a_file_that_changes_during_its_check_has_not_passed(
    release, stand_in, passing_check, capsys
):
    path = release(stand_in("B"))
    data = path.read_bytes()
    assert passing_check(meanwhile=lambda: path.write_bytes(data + b"?")) == 2
    assert "changed while it was being checked" in capsys.readouterr().err
    path.write_bytes(data)
    assert OWN in launch_notes()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-9],
        lambda data: b"",
        lambda data: b"\xff\xfe\x00",
        lambda data: b"true",
        lambda data: b"[" * 100_000,
        lambda data: data.replace(b'"sha256": "', b'"sha256": "0'),
        lambda data: data.replace(b"true", b'"false"'),
    ],
)
def test_a_damaged_record_is_no_pass(release, stand_in, passing_check, tmp_path, spoil):
    release(stand_in("B"))
    passing_check()
    (record,) = (tmp_path / "data/beampilot/model_checks").iterdir()
    record.write_bytes(spoil(record.read_bytes()))
    assert OWN in launch_notes() and f"{record}, is damaged" in launch_notes()


def test_a_check_that_cannot_be_recorded_says_so(
    release, stand_in, passing_check, tmp_path, capsys
):
    release(stand_in("B"))
    (tmp_path / "data/beampilot/model_checks").touch()
    assert passing_check() == 2
    assert "cannot record the check in" in capsys.readouterr().err
    assert OWN in launch_notes()
    assert passing_check("own") == 0 and info(capsys, "own").startswith("not needed")

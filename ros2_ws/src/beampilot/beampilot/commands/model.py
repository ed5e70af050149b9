"""`beampilot model`: fetch comma's driving model, describe a model, or check one on a road."""

import argparse
import hashlib
import math
import statistics
import time
from collections.abc import Iterator

import numpy as np

from beampilot.model_check import drive_with, judge
from beampilot.verdict import describe
from beampilot_core.camera import Mount
from beampilot_core.errors import InputError
from beampilot_core.warp import VIEWS_SHAPE
from beampilot_perception import model_files
from beampilot_perception.check_records import model_hash, record_check, why_not_passed
from beampilot_perception.download import download
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.heads import KNOWN_SIZES
from beampilot_perception.model import FASTER, too_slow

TIMED_RUNS = 9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    fetching = actions.add_parser("fetch", help="download comma's model, and check its SHA-256")
    fetching.add_argument("--url", help="a mirror of the same file, instead of comma's stores")
    fetching.set_defaults(action=fetch)
    for action, purpose in (
        (info, "describe a model, and time it"),
        (check, "drive a short simulated road, and judge the model's signs and scales"),
    ):
        command = actions.add_parser(action.__name__, help=purpose)
        command.add_argument(
            "model",
            nargs="?",
            metavar="FILE",
            help="a file, `comma` or `own` (default: comma's if it is fetched)",
        )
        command.set_defaults(action=action)


def run(options: argparse.Namespace) -> int:
    return int(options.action(options))


def fetch(options: argparse.Namespace) -> int:
    if model_files.on_the_board():
        raise InputError("the MaixCAM2 has neither the memory nor the speed for comma's model")
    release = model_files.RELEASE
    if release.is_intact():
        print(f"{release.path} is already there, and intact.")
        return 0
    download(release._replace(sources=(options.url,)) if options.url else release)
    print(
        f"Fetched {release.path}.",
        "It is comma's, under the MIT licence, and they offer it for research only.",
        "The game now drives with it, and the K7 will once it has passed: beampilot model check",
        sep="\n",
    )
    return 0


def info(options: argparse.Namespace) -> int:
    model = DrivingModel(model_files.find_model(options.model or model_files.default_model()))
    for label, text in _facts(model):
        print(f"{label:12}{text}")
    return 0


def check(options: argparse.Namespace) -> int:
    name = options.model or model_files.default_model()
    model = DrivingModel(model_files.find_model(name))
    print(model.description, _speed(model), sep="\n", flush=True)
    sha256 = _hash_to_record(model)
    if sha256:  # first, so that a check which crashes does not leave an earlier pass standing
        record_check(sha256, passed=False)
    frames, summary = drive_with(name)
    findings = list(judge(frames))
    for quantity, ratio, fault in findings:
        measured = "" if math.isnan(ratio) else f"{ratio:5.2f} times the truth"
        print(f"{fault or 'ok':13}{quantity:23}{measured}".rstrip())
    print(f"The drive {describe(summary, judged=True)}")
    passed = summary["passed"] and not any(finding.fault for finding in findings)
    if passed and sha256:
        if _hash_to_record(model) != sha256:
            raise InputError(f"the model {name} changed while it was being checked")
        record_check(sha256, passed=True)
        print("This file's pass is recorded.")
    return 0 if passed else 1


def _hash_to_record(model: DrivingModel) -> str:
    """Return nothing for beampilot's own model, which drives without a record."""
    parts = [path for path, _, _ in model.stages]
    return "" if parts == [model_files.SHIPPED_MODEL] else model_hash(parts)


def _check_status(model: DrivingModel) -> str:
    if not (sha256 := _hash_to_record(model)):
        return "not needed for beampilot's own model"
    reason = why_not_passed(sha256)
    return f"not passed: {reason}" if reason else "passed"


def _facts(model: DrivingModel) -> Iterator[tuple[str, str]]:
    yield "interface", f"{model.interface.name} ({model.interface.origin})"
    for path, session, slices in model.stages:
        data = path.read_bytes()
        yield "file", f"{path}, {len(data):,} bytes"
        yield "SHA-256", hashlib.sha256(data).hexdigest()
        yield "checkpoint", ascii(session.metadata.get("model_checkpoint", "not named"))[1:-1]
        for name, port in session.inputs.items():
            yield "input", f"{name} {port.shape} {port.dtype}"
        for name, part in sorted(slices.items(), key=lambda item: item[1].start):
            unread = "" if name in KNOWN_SIZES else ", not read"
            yield "head", f"{name} {part.start}:{part.stop}{unread}"
    yield "plans speed", "yes" if model.interface.plans_speed else "no"
    yield "check", _check_status(model)
    yield "runs on", model.provider
    yield "speed", _speed(model)


def _speed(model: DrivingModel) -> str:
    views, durations = np.full(VIEWS_SHAPE, 128, np.uint8), []
    for _ in range(TIMED_RUNS):
        started = time.perf_counter()
        model.run(views, Mount.height)
        durations.append(time.perf_counter() - started)
    duration = statistics.median(durations)
    if slowness := too_slow(duration):
        return f"{slowness}. {FASTER}"
    return f"{duration * 1e3:.1f} ms a frame, fast enough for 20 Hz"

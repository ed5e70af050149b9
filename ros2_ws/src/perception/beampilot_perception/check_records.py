"""Remember which models have passed `beampilot model check`, by the hash of their contents."""

import json
from collections.abc import Sequence
from pathlib import Path

from beampilot_core.errors import InputError
from beampilot_core.files import read_text, write_atomically
from beampilot_perception.model_files import data_folder


def model_hash(parts: Sequence[Path]) -> str:
    """Return a file's SHA-256. For a model of several files, that of their hashes in a row."""
    import hashlib  # its OpenSSL takes memory that the board needs

    hashes = [hashlib.sha256(part.read_bytes()).hexdigest() for part in parts]
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def record_path(sha256: str) -> Path:
    return data_folder() / "model_checks" / f"{sha256}.json"


def record_check(sha256: str, *, passed: bool) -> None:
    path = record_path(sha256)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(_record(sha256, passed)) + "\n")
    except OSError as error:
        raise InputError(f"cannot record the check in {path}: {error.strerror}") from error


def why_not_passed(sha256: str) -> str:
    """Return the reason, or nothing if the model's latest check passed."""
    path = record_path(sha256)
    try:
        if not path.exists():
            return "it has not been checked"
        record = json.loads(read_text(path))
    except (InputError, OSError, ValueError, RecursionError):
        record = None
    if record == _record(sha256, passed=True):
        return ""
    if record == _record(sha256, passed=False):
        return "its last check failed or was cut short"
    return f"the record of its check, {path}, is damaged"


def _record(sha256: str, passed: bool) -> dict[str, object]:
    return {"format": 1, "sha256": sha256, "passed": passed}

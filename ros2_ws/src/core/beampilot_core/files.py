"""Read the files that users write, and write files that a crash cannot leave half done."""

import itertools
import os
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from beampilot_core.errors import InputError

MAX_YAML_BYTES = 1_000_000


def user_path(text: str | Path) -> Path:
    """Expand `~`. pathlib's own method raises on a name such as `~draft.yaml`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def parse_yaml(text: str | bytes, source: object) -> object:
    """Parse YAML 1.2, in which `1e3` is a number and a repeated key is an error."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = " ".join(str(error.problem or error.context).split())[:200]
        raise InputError(f"{source}{line}: {problem}") from error
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{source} is not YAML: {str(error).splitlines()[0]}") from error


def read_yaml(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_YAML_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_YAML_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_YAML_BYTES:,} bytes")
    return parse_yaml(data, path)


def write_atomically(path: Path, text: str, *, durable: bool = True) -> None:
    """Replace `path` in one step. If `durable`, the step also survives a power cut."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


def set_aside(path: Path) -> Path:
    """Make way for a new file or folder: `summary.json` becomes `summary.1.json`, or the next."""
    if not path.exists():
        return path
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))

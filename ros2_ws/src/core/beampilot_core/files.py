"""Read the files that users write, and write files that a crash cannot leave half done."""

import contextlib
import itertools
import json
import os
import re
from pathlib import Path

from beampilot_core.errors import InputError, nearest
from beampilot_core.yaml_text import parse_yaml

MAX_BYTES = 1_000_000
# YAML allows a tab anywhere but as indentation, which the group matches. Its parsers allow fewer.
_TABS = re.compile(r"(^ *\t[ \t]*(?=[^\s#]))|\t", re.MULTILINE)


def user_path(text: str | Path) -> Path:
    """Expand `~`. pathlib's own method raises on a name such as `~draft.yaml`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_text(path: Path) -> str:
    """Return a YAML file's text. Bytes of a Windows code page become U+FFFD."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}{_meant(path)}") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    text = data.decode(json.detect_encoding(data), "replace")
    # Text that is copied from a web page brings no-break spaces along.
    return _TABS.sub(lambda tab: tab[1] or " ", text.replace("\N{NO-BREAK SPACE}", " "))


def _meant(path: Path) -> str:
    """Suggest a neighbour for a missing file, such as the `my.yaml.txt` that Notepad made of it."""
    with contextlib.suppress(OSError):
        names = (each.name for each in itertools.islice(path.parent.iterdir(), 1000))
        if not path.exists() and (name := nearest(path.name, names, likeness=0.75)):
            return f"; did you mean '{path.with_name(name)}'?"
    return ""


def read_yaml(path: Path) -> object:
    return parse_yaml(read_text(path), path)


def write_atomically(path: Path, text: str, *, durable: bool = True) -> None:
    """Replace `path` in one step. If `durable`, the step also survives a power cut."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    """Make way for a new file or folder: `summary.json` becomes `summary.1.json`, or the next."""
    if not os.path.lexists(path):
        return path
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))

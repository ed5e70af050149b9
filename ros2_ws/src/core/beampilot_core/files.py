"""Read the files that users write, and write files that a crash cannot leave half done."""

import contextlib
import itertools
import json
import os
import re
import warnings
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from beampilot_core.errors import InputError, nearest

MAX_BYTES = 1_000_000
MAX_VALUES, MAX_DEPTH = 200_000, 32  # of YAML, with its aliases written out
MAX_DIGITS = 100  # of a whole number; a far longer one fits no float, and cannot be printed
UNREADABLE = "\N{REPLACEMENT CHARACTER}"
# YAML allows a tab anywhere but as indentation, which the group matches. ruamel allows hardly any.
_TABS = re.compile(r"(^ *\t[ \t]*(?=[^\s#]))|\t", re.MULTILINE)


def user_path(text: str | Path) -> Path:
    """Expand `~`. pathlib's own method raises on a name such as `~draft.yaml`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_text(path: Path) -> str:
    """Return a YAML file's text. Bytes of a Windows code page become `UNREADABLE`."""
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


def parse_yaml(text: str | bytes, source: object) -> object:
    """Parse YAML 1.2, in which `1e3` is a number and a repeated key is an error."""
    yaml = YAML(typ="safe", pure=True)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of what YAML allows, such as an anchor used again
            if (root := yaml.compose(text)) is None:
                return None
            _check_nodes(root, source)
            return yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = " ".join(str(error.problem or error.context).split())[:200]
        if problem.startswith(r"found character '\t'"):
            problem = "indent with spaces, not with a tab"
        raise InputError(f"{source}{line}: {problem}") from error
    except RecursionError as error:
        raise InputError(f"{source} is nested deeper than the limit of {MAX_DEPTH}") from error
    # ruamel lets the errors of its own conversions through, as for `!!bool x` or `2027-13-01`.
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError, OverflowError) as error:
        problem = str(error).partition("\n")[0][:200]
        raise InputError(f"{source} is not YAML: {problem}") from error


def _check_nodes(root: Node, source: object) -> None:
    """Look before anything is built, since a few lines of aliases can stand for billions."""
    waiting, count = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_DEPTH:
            raise RecursionError  # as ruamel does, at a depth that depends on Python's stack
        if isinstance(node, ScalarNode):
            if fault := _fault(node):
                raise InputError(f"{source}, line {node.start_mark.line + 1}: {fault}")
            continue
        inner = [*itertools.chain(*node.value)] if isinstance(node, MappingNode) else node.value
        if (count := count + len(inner)) > MAX_VALUES:
            raise InputError(f"{source} holds more than the limit of {MAX_VALUES:,} values")
        waiting += [(each, depth + 1) for each in reversed(inner)]


def _fault(scalar: ScalarNode) -> str:
    if UNREADABLE in scalar.value:
        return "this is not UTF-8, so save the file as UTF-8"
    if "\0" in scalar.value:
        return r"\0 in double quotes is a NUL character, so put a Windows path in single quotes"
    if len(scalar.value) > MAX_DIGITS and str(scalar.tag).endswith(":int"):
        return f"a number has more than the limit of {MAX_DIGITS} digits"
    return ""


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

"""ROS parameter files: find each node's settings in one, and write changes back into it."""

import io
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from beampilot_core.errors import InputError, nearest, unknown
from beampilot_core.files import (
    parse_yaml,
    read_text,
    read_yaml,
    user_path,
    write_atomically,
)
from beampilot_core.yaml_text import UNREADABLE, one_line

PARAMETERS = "ros__parameters"
EVERY_NODE = "**"
OWNED_BY_ROS = ("use_sim_time", "start_type_description_service")  # which every node has


def config_folder() -> Path:
    return user_path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "beampilot"


def sections(contents: object, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each node's name, without its namespace, and its settings. Later ones win."""
    if not isinstance(contents, Mapping):
        raise InputError(f"settings belong under NODE: {PARAMETERS}:, which {name!r} is not")
    for key, inner in contents.items():
        if key != PARAMETERS:
            if nearest(str(key), [PARAMETERS], likeness=0.8):
                raise unknown("key", key, [PARAMETERS])
            yield from sections(inner, str(key))
        elif isinstance(inner, Mapping):
            node = name.rpartition("/")[2]
            yield EVERY_NODE if node == "*" else node, inner
        elif inner is not None:
            raise InputError(f"{PARAMETERS} of {name} must hold keys and values")


def check_addressees(node: str, arguments: Sequence[str]) -> None:
    """Refuse ROS arguments that address a near miss of a lone node's name, which ROS would drop."""
    names = set()
    for flag, value in itertools.pairwise(arguments):
        if flag == "--params-file":
            contents = read_yaml(Path(value))
            try:
                names |= {name for name, _ in sections(contents)}
            except InputError as error:
                raise InputError(f"{value}: {error}") from error
        elif flag in ("-p", "--param") and (addressed := re.match(r"(\w+):\w", value)):
            names.add(addressed[1])
        elif renamed := re.search(r"__(?:node|name):=(\w+)", value):
            node = renamed[1]
    if node not in names and (slip := nearest(node, names, likeness=0.8)):
        raise unknown("node", slip, [node])


def save_settings(path: Path, changes: Mapping[tuple[str, str], object]) -> None:
    """Write values, keyed by node and name. The file keeps all else that it holds, and comments."""
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 10_000
    try:
        path = path.resolve()  # a link stays a link
        contents, old = CommentedMap(), read_text(path) if path.exists() else ""
        if UNREADABLE in old:
            raise InputError(f"saving would garble the comments of {path}: save it as UTF-8 first")
        if parse_yaml(old, path) is not None:  # which refuses a damaged file
            contents = yaml.load(old)
        else:  # ruamel forgets the comments of a file that has nothing else
            lines = old.splitlines()
            text.writelines(f"{line}\n" for line in lines if line.lstrip().startswith("#"))
        for (node, name), value in changes.items():
            _deciding_section(contents, node, name)[name] = value
        yaml.dump(contents, text)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        mode = path.stat().st_mode
        write_atomically(path, text.getvalue().replace("\r", ""))
        path.chmod(mode)
    except OSError as error:
        raise InputError(f"cannot save to {path}: {error.strerror}") from error
    except (YAMLError, ValueError) as error:  # only ruamel keeps comments, and it reads less
        raise InputError(f"cannot save to {path}: {one_line(error)}") from error


def _deciding_section(contents: CommentedMap, node: str, name: str) -> Any:
    """Return a section that is the node's alone, and that nothing later overrides."""
    found, chosen = list(sections(contents)), None
    for owner, values in found:
        shared = values.anchor.value or sum(values is other for _, other in found) > 1
        if owner == node and not shared:
            chosen = values if chosen is None or name in values else chosen
        elif owner in (node, EVERY_NODE) and name in values:
            chosen = None
    if chosen is None:
        key = node
        while key in contents:  # ROS reads each of these as the same node
            key = f"/{EVERY_NODE}/{key.lstrip('/')}"
        chosen = CommentedMap()
        contents[key] = CommentedMap({PARAMETERS: chosen})
    return chosen

"""ROS parameter files: find each node's settings in one."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from beampilot_core.errors import InputError, nearest, unknown
from beampilot_core.files import read_yaml, user_path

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

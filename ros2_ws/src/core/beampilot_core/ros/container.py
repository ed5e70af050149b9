"""Several daemons in one process. Each is still a node, with its own name and parameters.

    ros2 run beampilot_core container \\
        beampilot_planning.planner:Planner --ros-args -r __ns:=/a -p profile:=cautious -- \\
        beampilot_planning.planner:Planner --ros-args -r __ns:=/b --

ROS arguments that follow a daemon are for its node, up to `--`. Any others are for every node.
"""

import pkgutil
import sys
from collections.abc import Iterable
from itertools import takewhile

from beampilot_core.daemon import Daemon
from beampilot_core.errors import InputError
from beampilot_core.ros.host import Guest, leave, run_together


def main() -> None:
    try:
        guests, shared = _parse(sys.argv[1:])
    except InputError as error:
        print(f"container: {error}", file=sys.stderr)
        leave(2)
    leave(run_together(guests, [sys.argv[0], *shared]))


def _parse(arguments: Iterable[str]) -> tuple[list[Guest], list[str]]:
    guests: list[Guest] = []
    shared: list[str] = []
    owner, words = shared, iter(arguments)
    for word in words:
        if word == "--ros-args":
            owner += [word, *takewhile(lambda each: each != "--", words), "--"]
            owner = shared
        else:
            owner = []
            guests.append(Guest(_daemon(word), owner))
    if not guests:
        raise InputError("name at least one daemon, as MODULE:CLASS")
    return guests, shared


def _daemon(name: str) -> type[Daemon]:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load {name}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Daemon)):
        raise InputError(f"{name} is not a daemon; name one as MODULE:CLASS")
    return found

"""The `beampilot` command."""

import argparse
import importlib
import importlib.metadata
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from beampilot_core.errors import InputError, unknown

# Each is a module in `commands` with `add_arguments` and `run`. Only the one in use is imported.
COMMANDS = {
    "drive": "drive a scenario in the built-in simulator",
    "evaluate": "drive many scenarios over several seeds, in parallel",
    "search": "hunt for scenarios that the stack fails",
    "replay": "run a bag through the stack again, or the driving model on a video or a picture",
    "report": "write a bag's drive as one HTML page",
    "model": "fetch comma's driving model, describe a model, or check one",
    "beamng": "drive in BeamNG.drive, without ROS",
    "mod": "install or uninstall the BeamNG.drive mod",
    "doctor": "find out why the game does not drive",
    "fleet": "drive six taxis through one town",
}
BAD_INPUT, INTERRUPTED = 2, 130


class Parser(argparse.ArgumentParser):
    """Raises its errors, and suggests the nearest option or choice."""

    def parse_known_args(self, *arguments: Any, **keywords: Any) -> Any:
        options, left_over = super().parse_known_args(*arguments, **keywords)
        if word := next((word for word in left_over if word.startswith("--")), None):
            known = re.findall(r"--([\w-]+)", self.format_usage())
            raise unknown("option", word[2:].partition("=")[0], known, prefix="--")
        return options, left_over

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            kind = f"{action.option_strings[0]} value" if action.option_strings else "command"
            raise unknown(kind, value, map(str, action.choices))

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 done, 1 an expectation failed, 2 bad input."""
    # The matrices are tiny, and idle BLAS threads would spin on the cores that the model needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(name)s: %(message)s")
    arguments = sys.argv[1:] if arguments is None else arguments
    # So that files are closed, as on Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _dispatch(arguments)
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename or 'error'}: {error.strerror or error}"
    except ModuleNotFoundError as error:
        cause = f"the module {error.name!r} is missing: install beampilot with [all]"
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)
    print("beampilot:", *cause.splitlines(), file=sys.stderr)  # a name may hold a line break
    return BAD_INPUT


def _dispatch(arguments: Sequence[str]) -> int:
    name = arguments[0] if arguments else "--help"
    parser = Parser(prog="beampilot", description="A camera-based driving stack.")
    parser.add_argument(
        "--version", action="version", version=importlib.metadata.version("beampilot")
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for each, purpose in COMMANDS.items():
        command = commands.add_parser(
            each, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        if each == name:
            module = importlib.import_module(f"beampilot.commands.{name}")
            module.add_arguments(command)
    options = parser.parse_args(arguments or [name])
    return int(module.run(options))

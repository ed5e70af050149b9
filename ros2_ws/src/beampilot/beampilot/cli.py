"""The `beampilot` command."""

import argparse
import importlib
import importlib.metadata
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from beampilot_core.errors import InputError, unknown

# Each is a module in `commands` with `add_arguments` and `run`. Only the one in use is imported.
COMMANDS = {
    "drive": "drive a scenario in the built-in simulator",
    "evaluate": "drive many scenarios over several seeds, in parallel",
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
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 done, 1 an expectation failed, 2 bad input."""
    # The matrices are tiny, and idle BLAS threads would spin on the cores that the model needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(name)s: %(message)s")
    arguments = sys.argv[1:] if arguments is None else arguments
    previous = signal.signal(
        signal.SIGTERM, signal.default_int_handler
    )  # close files, as Ctrl-C does
    try:
        return _dispatch(arguments)
    except InputError as error:
        print(f"beampilot: {error}", file=sys.stderr)
    except OSError as error:
        print(f"beampilot: {error.filename or 'error'}: {error.strerror or error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(
            f"beampilot: the module {error.name!r} is missing: install beampilot with [all]",
            file=sys.stderr,
        )
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)
    return BAD_INPUT


def _dispatch(arguments: Sequence[str]) -> int:
    name = arguments[0] if arguments else "--help"
    if name not in COMMANDS and not name.startswith("-"):
        raise unknown("command", name, COMMANDS)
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

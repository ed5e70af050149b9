"""Find MetaDrive's Python, and call an object of `guest` in a process of it."""

import multiprocessing
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from beampilot_core.errors import InputError

VARIABLE, ENVIRONMENT = "BEAMPILOT_METADRIVE_PYTHON", ".venv-metadrive"
HERE = Path(__file__).absolute().parent
REMEDY = f"run `make metadrive`, or set {VARIABLE} to a Python that has MetaDrive"
PATIENCE = 300.0  # s for one answer; the first loads the models, perhaps on a busy computer


def find_python() -> str:
    if named := os.environ.get(VARIABLE):
        if not (found := shutil.which(named)):
            raise InputError(f"{VARIABLE} names {named}, which is no program: {REMEDY}")
        return str(Path(found).absolute())  # to follow a link would leave its environment
    for folder in HERE.parents:
        if (folder / ENVIRONMENT / "installed").exists():
            return str(folder / ENVIRONMENT / "bin" / "python")
    raise InputError(f"MetaDrive is not set up: {REMEDY}")


class Guest:
    """The process ends when its pipe closes, so it cannot outlive us however we end."""

    def __init__(self, module: str, name: str, *arguments: object) -> None:
        """Make `guest.module.name(*arguments)` there."""
        self._python = find_python()
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                # Our PYTHONPATH holds libraries that were built for another Python.
                [self._python, "-E", "-s", "-m", "guest", str(theirs.fileno())],
                cwd=HERE,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for us, to end the drive in good order
            )
        self._ask((module, name, arguments), f"could not start in {self._python}")

    def call(self, method: str, *arguments: object) -> Any:
        return self._ask((method, arguments), "stopped in the middle of the drive")

    def close(self) -> None:
        self._pipe.close()
        self._process.kill()  # it has nothing to save
        self._process.wait()
        self._log.close()

    def _ask(self, request: object, failure: str) -> Any:
        try:
            self._pipe.send(request)
            if self._pipe.poll(PATIENCE):
                return self._pipe.recv()
            cause = f"no answer in {PATIENCE:g} s"
        except (EOFError, OSError):
            cause = self._last_words()
        self.close()
        raise InputError(f"MetaDrive {failure} ({cause}): {REMEDY}. It draws with Mesa's EGL")

    def _last_words(self) -> str:
        if (status := self._process.wait()) < 0:
            return f"ended by signal {-status}"
        self._log.seek(0)
        return self._log.read().strip().rpartition("\n")[2] or f"exit status {status}"

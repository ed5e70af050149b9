"""What one `beampilot` command costs, run as a process of its own."""

import os
import subprocess
import sys
from typing import NamedTuple

# A child's peak memory starts at its parent's size, so a small launcher stands between.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=sys.stderr).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss * 1.024e-3)
"""


class Cost(NamedTuple):
    cpu: float  # s, with its threads and children
    memory: float  # MB resident at the peak, in its largest process

    def __str__(self) -> str:
        return f"{self.cpu:.1f} s, {self.memory:.0f} MB"


def cost(*arguments: object, status: int = 0) -> Cost:
    """Run the command, which must end with `status`."""
    command = [sys.executable, "-m", "beampilot", *map(str, arguments)]
    no_display = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command],
        env=no_display,
        capture_output=True,
        text=True,
        check=True,
    )
    ended, cpu, memory = map(float, done.stdout.split())
    if ended != status or "Traceback" in done.stderr:
        raise SystemExit(f"{' '.join(command[2:])} ended with {ended:.0f}:\n{done.stderr}")
    return Cost(cpu, memory)

"""Set the process up so that a thread which asks to wake in 10 ms does, and gets to run."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# s for which a thread may keep the GIL from another. A tick gives the GIL up at every socket call
# and many NumPy calls, and with Python's 5 ms would wait that long each time to get it back.
SWITCH_INTERVAL = 0.0002
MAX_RUN = 0.08  # s, which is less than any input takes to go stale
# If this is set, the urgent nodes share one core, where each wakes the next with warm caches.
ONE_CORE_VARIABLE = "BEAMPILOT_ONE_CORE"


@contextmanager
def punctual() -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL)
        # A full collection would walk everything imported so far, with every thread held up.
        gc.freeze()
        undo.callback(gc.unfreeze)
        if sys.platform == "win32":
            # Waits are otherwise rounded up to 15.6 ms.
            ctypes.windll.winmm.timeBeginPeriod(1)
            undo.callback(ctypes.windll.winmm.timeEndPeriod, 1)
            # Windows 11 ignores that, and slows the process, while a game hides our window.
            this_process, power_throttling, speed_and_timers = ctypes.c_void_p(-1), 4, 0x1 | 0x4
            never = (ctypes.c_ulong * 3)(1, speed_and_timers, 0)  # version, mask, state
            ctypes.windll.kernel32.SetProcessInformation(
                this_process, power_throttling, never, ctypes.sizeof(never)
            )
        yield


def run_first() -> None:
    """Give every thread real-time priority, DDS's too, where the user is allowed it.

    A process that then runs for `MAX_RUN` without a rest loses it, or it would starve its equals.
    """
    if sys.platform == "linux":
        import resource  # which Windows lacks

        cores = os.sched_getaffinity(0)
        signal.signal(signal.SIGXCPU, lambda *_: _schedule(os.SCHED_OTHER, 0, cores))
        with suppress(PermissionError, ValueError):
            most = resource.getrlimit(resource.RLIMIT_RTTIME)[1]
            resource.setrlimit(resource.RLIMIT_RTTIME, (round(MAX_RUN * 1e6), most))
            _schedule(os.SCHED_FIFO, 1, {max(cores)} if os.getenv(ONE_CORE_VARIABLE) else cores)


def _schedule(policy: int, priority: int, cores: set[int]) -> None:
    for thread in Path("/proc/self/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setscheduler(int(thread.name), policy, os.sched_param(priority))
            os.sched_setaffinity(int(thread.name), cores)

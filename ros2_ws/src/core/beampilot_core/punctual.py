"""Set the process up so that a thread which asks to wake in 10 ms does, and gets to run."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# s for which a thread may keep the GIL from another. A tick gives the GIL up at every socket call
# and many NumPy calls, and with Python's 5 ms would wait that long each time to get it back.
SWITCH_INTERVAL = 0.0002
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
    """Give every thread real-time priority, DDS's too, where the user is allowed it."""
    if sys.platform == "linux":
        with suppress(PermissionError, ProcessLookupError):
            for thread in Path("/proc/self/task").iterdir():
                os.sched_setscheduler(int(thread.name), os.SCHED_FIFO, os.sched_param(1))
                if os.environ.get(ONE_CORE_VARIABLE):  # only now can nothing crowd it out there
                    os.sched_setaffinity(int(thread.name), {max(os.sched_getaffinity(0))})

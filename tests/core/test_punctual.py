import json
import os
import subprocess
import sys

import pytest

SPINNER = """
import json, os, time
from beampilot_core.punctual import run_first
run_first()
states = [(os.sched_getscheduler(0), len(os.sched_getaffinity(0)))]
while os.sched_getscheduler(0) == os.SCHED_FIFO and time.process_time() < 2:
    pass
print(json.dumps([*states, (os.sched_getscheduler(0), len(os.sched_getaffinity(0)))]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="real-time priority is Linux's")
def test_a_node_that_spins_loses_its_priority_and_leaves_the_shared_core():
    environment = os.environ | {"BEAMPILOT_ONE_CORE": "1"}
    before, after = json.loads(
        subprocess.check_output([sys.executable, "-c", SPINNER], env=environment)
    )
    if before[0] != os.SCHED_FIFO:
        pytest.skip("this user may not take real-time priority")
    assert before == [os.SCHED_FIFO, 1]
    assert after == [os.SCHED_OTHER, len(os.sched_getaffinity(0))]

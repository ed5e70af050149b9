"""A drive from a scenario that a benchmark holds as a dictionary."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

from beampilot.drive import Drive
from beampilot.graph import sim_graph


def drive_of(scenario: Mapping[str, object], via: str = "") -> Drive:
    """Return it before it has run. Its nodes have read the file by then."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "drive.yaml")).write_text(json.dumps(scenario), encoding="utf-8")
        return Drive(sim_graph(str(path), via=via))

"""Where a run leaves its files."""

import time
from pathlib import Path

from beampilot_core.files import user_path


def out_folder(chosen: Path | None, source: str) -> Path:
    """Return the chosen folder, or else a name under `out` made of `source` and the time."""
    if chosen:
        return user_path(chosen)
    return Path("out", f"{Path(source).stem}-{time.strftime('%Y%m%d-%H%M%S')}")

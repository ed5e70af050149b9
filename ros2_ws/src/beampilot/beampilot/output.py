"""Where a run leaves its files, and how it shows its progress."""

import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from beampilot_core.files import user_path


def out_folder(chosen: Path | None, source: str) -> Path:
    """Return the chosen folder, or else a name under `out` made of `source` and the time."""
    if chosen:
        return user_path(chosen)
    # Two runs may start in one second, and neither makes its folder until its input is checked.
    moment = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    return Path("out", f"{Path(source).stem}-{moment}")


def bag_name(path: Path) -> str:
    """Return what to call a bag: the name of its drive's folder, if its own says nothing."""
    names = (each.stem for each in (path.resolve(), *path.resolve().parents))
    return next((name for name in names if not re.fullmatch(r"bag(_\d+)?", name)), "") or "bag"


@contextmanager
def seconds_bar(duration: float) -> Iterator[Callable[[float], object]]:
    """Yield a function to call with the seconds of the drive that are done."""
    layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} s [{elapsed}<{remaining}]"
    # It waits a moment, for what the nodes print as they start.
    with tqdm(
        total=duration or 1, bar_format=layout, leave=False, mininterval=0.5, delay=0.5
    ) as bar:
        yield lambda done: bar.update(min(done, duration) - bar.n)

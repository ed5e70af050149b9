"""The game's "Other protocols" option, without which it loads no telemetry module of ours.

Only that key's own bytes are edited, so that undoing the edit gives the player's file back.
"""

import re
import shutil
from pathlib import Path
from typing import Literal

from beampilot_core.errors import InputError

SETTINGS = Path("settings/settings.json")
REMEDY = 'Switch on Options > Other > Protocols > "Other protocols" in the game.'
State = Literal["on", "off", "unset", "no file"]
_KEY = rb'"protocols_others_enabled"\s*:\s*'
_OPENING = rb"\A(\xef\xbb\xbf)?\s*\{(?!\0)"
_ENTRY = b'"protocols_others_enabled":true'


def state(folder: Path) -> State:
    if not (path := folder / SETTINGS).exists():
        return "no file"
    if not re.match(_OPENING, text := path.read_bytes()):
        raise InputError(f"{path} is damaged: start the game and quit it, which writes it anew")
    if found := re.search(_KEY + rb"(true)?", text):
        return "on" if found[1] else "off"
    return "unset"


def switch_on(folder: Path) -> None:
    before, path = state(folder), folder / SETTINGS
    if before == "no file":
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"{%s}" % _ENTRY)
    elif before == "unset":
        comma = b"," if b'"' in path.read_bytes() else b""
        _edit(path, _OPENING, rb"\g<0>" + _ENTRY + comma)
    elif before == "off":
        _edit(path, rb"(%s)\w+" % _KEY, rb"\1true")


def restore(folder: Path, before: State) -> None:
    """Undo `switch_on`, keeping whatever else has changed since."""
    path, entry = folder / SETTINGS, _KEY + b"true"
    if before == "on" or not path.exists():
        return
    if before == "off":
        _edit(path, rb"(%s)true" % _KEY, rb"\1false")
    else:  # with its comma, which is in front if the game has moved it to the end
        _edit(path, rb"%s\s*,|,\s*%s(?=\s*\})|%s" % (entry, entry, entry), b"")
    if before == "no file" and path.read_bytes() == b"{}":
        path.unlink()


def _edit(path: Path, pattern: bytes, replacement: bytes) -> None:
    path = path.resolve()
    draft = path.with_name(f".{path.name}.beampilot")
    draft.write_bytes(re.sub(pattern, replacement, path.read_bytes(), count=1))
    shutil.copymode(path, draft)
    draft.replace(path)

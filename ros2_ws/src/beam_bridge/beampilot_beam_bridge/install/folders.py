"""Find the game's user folders, where mods and settings go."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from beampilot_core.errors import InputError
from beampilot_core.files import user_path

FLATPAK = ".var/app/com.valvesoftware.Steam"
# Where else Steam may be, below the home folder.
STEAM_FOLDERS = (".steam/steam", ".steam/root", "snap/steam/common/.local/share/Steam")
PROTON_APP_DATA = "steamapps/compatdata/284160/pfx/drive_c/users/steamuser/AppData/Local"


def user_folders(chosen: Path | None = None) -> list[Path]:
    """Return the chosen folder, or else that of every copy of the game that has been run."""
    if chosen:
        return [_checked(user_path(chosen))]
    found = (next(_user_folder_in(data), None) for data in _data_folders())
    if folders := list(dict.fromkeys(folder.resolve() for folder in found if folder)):
        return folders
    raise InputError(
        "found no user folder of BeamNG.drive: start the game once, or give --folder"
        " (its launcher shows the folder under Manage User Folder)"
    )


def _checked(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if (folder / "lua").is_dir() and (folder / "content").is_dir():
        raise InputError(f"{folder} holds the game itself; give its user folder instead")
    if (folder := folder.absolute()).name == "mods":
        return folder.parent
    if folder.match("mods/unpacked"):
        return folder.parents[1]
    return folder if (folder / "mods").is_dir() else next(_versions(folder), folder)


def _data_folders() -> Iterator[Path]:
    """Yield the places for programs' data: the system's, Flatpak's, and Proton's."""
    if local := os.environ.get("LOCALAPPDATA"):
        yield Path(local)
    home = Path.home()
    native = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    own = (native, home / FLATPAK / "data", home / FLATPAK / ".local/share")
    yield from own
    for steam in (*(data / "Steam" for data in own), *(home / name for name in STEAM_FOLDERS)):
        libraries = re.findall(r'"path"\s+"(.+)"', _text(steam / "steamapps/libraryfolders.vdf"))
        for library in (steam, *libraries):
            yield Path(library, PROTON_APP_DATA)


def _user_folder_in(data: Path) -> Iterator[Path]:
    """Yield the candidates, with the one that the game uses first."""
    launcher = _text(data / "BeamNG/BeamNG.drive.ini")
    if moved := re.search(r"^userFolder[ \t]*=[ \t]*(\S.*?)\s*$", launcher, re.MULTILINE):
        yield from _versions(data / "BeamNG" / moved[1])
    yield from _versions(data / "BeamNG/BeamNG.drive")  # since 0.37
    yield from _versions(data / "BeamNG.drive")


def _versions(parent: Path) -> Iterator[Path]:
    """Yield `current`, and then the folders of older versions, such as 0.36, newest first."""
    numbered = [path for path in parent.glob("*.*") if re.fullmatch(r"\d+\.\d+", path.name)]
    numbered.sort(key=lambda path: [*map(int, path.name.split("."))], reverse=True)
    return (path for path in (parent / "current", *numbered) if path.is_dir())


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""

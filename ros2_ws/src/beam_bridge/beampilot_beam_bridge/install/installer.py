"""Install and uninstall the mod in one user folder. Each step yields a line for the player.

The game loads every folder in `mods/unpacked`, so nothing old may stay there. What we did not put
there ourselves, byte for byte, is moved out of `mods` rather than deleted.
"""

import dataclasses
import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from beampilot_beam_bridge.install import protocols
from beampilot_beam_bridge.mod_files import mod_source
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside

MOD = Path("mods/unpacked/beampilot")
ASIDE = "beampilot-set-aside"
DISPLACED = Path(ASIDE, "before-install")
RECEIPT = "beampilot-install.json"
MARK = "lua/vehicle/extensions/auto/beampilotHooks.lua"  # which no other mod has
PARENTS = ("mods/unpacked", "mods", "settings")  # which we may have to make, the deepest first


@dataclass(frozen=True)
class Receipt:
    """What the user folder was like before the first install, and what the last one wrote."""

    protocols: protocols.State
    missing: list[str]  # of `PARENTS`
    displaced: bool  # something else had the mod's name
    files: dict[str, str]  # to their digests


def install(folder: Path) -> Iterator[str]:
    source, target = mod_source(), folder / MOD
    if not (files := _digests(source)):
        raise InputError(f"this copy of beampilot lacks the mod, which should be in {source}")
    option, earlier = protocols.state(folder), _receipt(target)
    missing = [name for name in PARENTS if not (folder / name).exists()]
    # Even a receipt that cannot be read shows that it is ours, and must not be put back.
    taken = (target.exists() or target.is_symlink()) and not (target / RECEIPT).exists()
    receipt = dataclasses.replace(earlier or Receipt(option, missing, taken, {}), files=files)

    # Written in full first, so that a full disk leaves the installed mod as it was.
    with _draft(folder) as draft:
        for name in files:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, draft / name)
        (draft / RECEIPT).write_text(json.dumps(dataclasses.asdict(receipt), indent=2), "utf-8")
        if taken:
            yield _move_out(target, folder / DISPLACED)
        yield from _remove_ours(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, target)
    yield f"installed {target}"
    if option != "on":
        protocols.switch_on(folder)
        yield f'switched on "Other protocols" in {folder / protocols.SETTINGS}'


def uninstall(folder: Path) -> Iterator[str]:
    target = folder / MOD
    receipt = _receipt(target)
    if receipt is None and target.exists():
        yield _move_out(target, folder / ASIDE / MOD.name)
    elif receipt is None and not copies(folder):
        yield f"the mod is not in {folder}"
    yield from _remove_ours(folder)
    if receipt is None:
        return
    protocols.restore(folder, receipt.protocols)
    yield f"removed {target}"
    if receipt.displaced and ((old := folder / DISPLACED).exists() or old.is_symlink()):
        shutil.move(old, target)
        yield f"put back what was at {target} before"
    for name in (ASIDE, *(name for name in PARENTS if name in receipt.missing)):
        with suppress(OSError):  # it stays if anything has been put in it
            (folder / name).rmdir()


def copies(folder: Path) -> list[Path]:
    """Return every copy that the game loads: a backup too, or one that it has packed."""
    unpacked = (folder / MOD).parent.glob("*")
    ours = [path for path in unpacked if (path / RECEIPT).exists() or (path / MARK).exists()]
    return sorted([*ours, *filter(_is_packed_copy, folder.glob("mods/*.zip"))])


def is_current(folder: Path) -> bool:
    return _digests(folder / MOD) == _digests(mod_source())


def _is_packed_copy(path: Path) -> bool:
    with suppress(OSError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return MARK in archive.namelist()
    return False


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """Not one of tempfile's: on Windows, what an administrator puts there the game cannot read."""
    draft = folder / f".beampilot-{os.getpid()}"
    draft.mkdir()
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove_ours(folder: Path) -> Iterator[str]:
    for copy in copies(folder):
        receipt = _receipt(copy)
        untouched = receipt and receipt.files == _digests(copy) and not copy.is_symlink()
        if untouched and copy == folder / MOD:
            shutil.rmtree(copy)
        else:
            yield _move_out(copy, folder / ASIDE / copy.name)


def _move_out(path: Path, place: Path) -> str:
    place.parent.mkdir(exist_ok=True)
    set_aside(place)
    shutil.move(path, place)
    return f"moved {path} to {place}, where the game does not load it"


def _receipt(mod: Path) -> Receipt | None:
    try:
        return Receipt(**json.loads((mod / RECEIPT).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return None


def _digests(mod: Path) -> dict[str, str]:
    return {
        path.relative_to(mod).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(mod.rglob("*"))
        if path.is_file() and path.name != RECEIPT
    }

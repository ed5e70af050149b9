"""Find a driving model's files: beampilot's own, comma's pinned release, or the user's."""

import os
from pathlib import Path
from typing import NamedTuple

from beampilot_core.errors import InputError
from beampilot_core.files import user_path

SHIPPED_MODEL = Path(__file__).parent / "models" / "beampilot.onnx"
OWN_NAME, FETCHED_NAME = "own", "comma"
HALVES = ("driving_vision", "driving_policy")  # of a model that comes as two files
MAX_BYTES = 2**31  # no ONNX file can be larger
NPU_LIBRARY = Path("/usr/local/lib/libax_engine.so")
_POINTER = b"version https://git-lfs"


def data_folder() -> Path:
    return user_path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "beampilot"


class Release(NamedTuple):
    size: int  # bytes
    sha256: str
    sources: tuple[str, ...]  # the file's own addresses, and Git LFS batch endpoints

    @property
    def path(self) -> Path:
        return data_folder() / "models" / f"comma-{self.sha256[:8]}.onnx"

    def is_intact(self) -> bool:
        import hashlib  # its OpenSSL takes memory that the board needs

        return (
            self.path.is_file()
            and self.path.stat().st_size == self.size
            and hashlib.sha256(self.path.read_bytes()).hexdigest() == self.sha256
        )


# The size and the hash are those of the file's Git LFS pointer in this commit of openpilot.
_COMMIT = "48288f3dd5b6265833455171e6559b0f0974b178"
_SHA256 = "659727c4d4839adc4992a254409a54259a8756a743f2d567bf5fdc6579f8009b"
_FILE = "openpilot/selfdrive/modeld/models/driving_supercombo.onnx"
RELEASE = Release(
    60_881_999,
    _SHA256,
    (
        "https://gitlab.com/commaai/openpilot-lfs.git/info/lfs/objects/batch",
        f"https://huggingface.co/buckets/commaai/openpilot-lfs/resolve/sha256/{_SHA256}",
        "https://huggingface.co/commaai/openpilot-lfs.git/info/lfs/objects/batch",
        f"https://media.githubusercontent.com/media/commaai/openpilot/{_COMMIT}/{_FILE}",
    ),
)


def on_the_board() -> bool:
    """Return whether this is the MaixCAM2's image, into which its installer copies the library."""
    return NPU_LIBRARY.exists()


def default_model() -> str:
    """Return comma's model once it is fetched. A real car also wants it checked."""
    return FETCHED_NAME if RELEASE.path.exists() and not on_the_board() else OWN_NAME


def find_model(name_or_path: str | Path) -> Path:
    if str(name_or_path) in ("", OWN_NAME):
        return SHIPPED_MODEL
    if str(name_or_path) != FETCHED_NAME:
        return user_path(name_or_path)
    if not RELEASE.is_intact():
        fault = "is damaged" if RELEASE.path.exists() else "is not there"
        raise InputError(f"comma's model {RELEASE.path} {fault}: run `beampilot model fetch`")
    return RELEASE.path


def parts_of(path: Path) -> list[Path]:
    """Return a model's files in the order that they run. A pair goes by either, or its folder."""
    parts = [path]
    if path.is_dir():
        parts = [path / f"{half}.onnx" for half in HALVES]
    elif given := next((half for half in HALVES if half in path.name), None):
        parts = [path.with_name(path.name.replace(given, half)) for half in HALVES]
    for part in parts:
        _check(part)
    return parts


def _check(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file() or not size:
        raise ValueError(f"{path.name} is {'empty' if path.is_file() else 'not a plain file'}")
    if size > MAX_BYTES:
        raise ValueError(f"{path.name} is larger than the limit of {MAX_BYTES:,} bytes")
    with path.open("rb") as file:
        if file.read(len(_POINTER)) == _POINTER:
            raise ValueError(
                f"{path.name} is only a Git LFS pointer; `git lfs pull` gets the model"
            )

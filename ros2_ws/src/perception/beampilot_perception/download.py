"""Download a release. Its file appears whole and checked, or not at all."""

import hashlib
import http.client
import json
import os
import urllib.request
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from beampilot_core.errors import InputError
from beampilot_perception.model_files import Release

TIMEOUT = 30.0  # s of silence
CHUNK = 1 << 16  # bytes, which is also ample for a batch endpoint's answer
_LFS_JSON = "application/vnd.git-lfs+json"


class _SourceError(Exception):
    """One source has failed, and the next may not."""


def download(release: Release) -> None:
    """Try each source in turn, and raise an `InputError` with every reason if none serves."""
    release.path.parent.mkdir(parents=True, exist_ok=True)
    draft, failures = release.path.with_name(f".{release.path.name}.{os.getpid()}"), []
    try:
        for source in release.sources:
            try:
                _save(release, source, draft)
            except _SourceError as error:
                failures.append(f"{source}: {error}")
            else:
                draft.replace(release.path)
                return
    finally:
        draft.unlink(missing_ok=True)
    raise InputError(f"cannot fetch the model. {'; '.join(failures)}")


def _save(release: Release, source: str, draft: Path) -> None:
    digest = hashlib.sha256()
    with (
        draft.open("wb") as file,
        closing(_chunks(release, source)) as chunks,
        tqdm(total=release.size, unit="B", unit_scale=True, leave=False) as progress,
    ):
        for chunk in chunks:
            if file.tell() + len(chunk) > release.size:
                raise _SourceError(f"it sent more than {release.size:,} bytes")
            digest.update(chunk)
            progress.update(file.write(chunk))
        if file.tell() != release.size:
            raise _SourceError(f"it sent {file.tell():,} bytes instead of {release.size:,}")
        if digest.hexdigest() != release.sha256:
            raise _SourceError(f"the SHA-256 is {digest.hexdigest()} instead of {release.sha256}")
        file.flush()
        os.fsync(file.fileno())


def _chunks(release: Release, source: str) -> Generator[bytes, None, None]:
    try:
        request = _ask_lfs(release, source) if source.endswith("/objects/batch") else source
        with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
            while chunk := response.read(CHUNK):
                yield chunk
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _SourceError(" ".join(str(error).split())) from error


def _ask_lfs(release: Release, endpoint: str) -> urllib.request.Request:
    """Return the request with which a Git LFS server says that the file can be had."""
    wanted = [{"oid": release.sha256, "size": release.size}]
    body = json.dumps({"operation": "download", "transfers": ["basic"], "objects": wanted})
    headers = {"Accept": _LFS_JSON, "Content-Type": _LFS_JSON}
    question = urllib.request.Request(endpoint, body.encode(), headers)
    with urllib.request.urlopen(question, timeout=TIMEOUT) as response:
        answer = response.read(CHUNK)
    try:
        (found,) = json.loads(answer)["objects"]
        if "error" in found:
            raise _SourceError(f"it answers {found['error']['message']!r}")
        action = found["actions"]["download"]
        return urllib.request.Request(action["href"], headers=action.get("header") or {})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _SourceError("its answer is not that of a Git LFS server") from error

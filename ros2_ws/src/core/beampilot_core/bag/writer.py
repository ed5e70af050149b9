"""Write a bag so that a killed process, or a full disk, leaves one that ROS can play."""

import contextlib
import json
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcap.writer import Writer

from beampilot_core import cdr
from beampilot_core.bag.layout import FORMAT, OWNER
from beampilot_core.files import set_aside, write_atomically
from beampilot_core.topics import M, Qos, Topic

# mcap keeps an index of every flush in memory until its file ends, so a long drive takes several.
FLUSHES_PER_FILE = 600  # five minutes
_METADATA_VERSION = 8  # the newest that keeps QoS as text, which Humble reads too


def _file_name(number: int) -> str:
    return f"bag_{number}.mcap"


@dataclass
class _Extent:
    first: int = 0  # ns
    last: int = 0
    count: int = 0

    def add(self, time: int) -> None:
        self.first, self.last, self.count = self.first if self.count else time, time, self.count + 1

    def described(self) -> dict[str, object]:
        return {
            "starting_time": {"nanoseconds_since_epoch": self.first},
            "duration": {"nanoseconds": self.last - self.first},
            "message_count": self.count,
        }


class BagWriter:
    """Writes a new bag folder. Everything up to the last `flush` survives SIGKILL."""

    def __init__(self, folder: Path) -> None:
        if any(folder.glob("*.mcap")) or (folder / "metadata.yaml").exists():
            set_aside(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._descriptions: dict[Topic[Any], dict[str, str]] = {}
        self._counts: Counter[Topic[Any]] = Counter()
        self._whole = _Extent()
        self._files: list[_Extent] = []
        self._syncer = ThreadPoolExecutor(1)
        self._syncing: Future[None] | None = None
        self._maker = ThreadPoolExecutor(1)
        self._making: tuple[float, Topic[Any], Future[Any]] | None = None
        self._queued: list[tuple[int, Topic[Any], bytes]] = []  # behind the one being made
        self._open_file()
        self.flush()

    def write(self, time: float, topic: Topic[M], message: M) -> None:
        self.write_bytes(round(time * 1e9), topic, cdr.encode(message))

    def write_made(self, time: float, topic: Topic[M], make: Callable[[], M | None]) -> None:
        """Add what `make` returns, if anything. It runs on another core, and keeps its place."""
        self._catch_up()
        self._making = time, topic, self._maker.submit(make)

    def write_bytes(self, stamp: int, topic: Topic[Any], data: bytes) -> None:
        """Add a message that is CDR already, at `stamp` nanoseconds."""
        if self._making:
            self._queued.append((stamp, topic, data))
            return
        if self._flushes >= FLUSHES_PER_FILE:
            self._close_file()
            self._open_file()
        if topic not in self._channels:
            self._add_channel(topic)
        self._writer.add_message(self._channels[topic], stamp, data, stamp)
        self._counts[topic] += 1
        self._whole.add(stamp)
        self._files[-1].add(stamp)

    def flush(self) -> None:
        self._catch_up()
        self._flushes += 1
        self._writer.flush()  # type: ignore[no-untyped-call]
        self._flushed = self._file.tell()
        self._write_metadata()
        # Against a power cut. A memory card can block for seconds, in which messages would be lost.
        if self._syncing is None or self._syncing.done():
            if self._syncing:
                self._syncing.result()  # writes go to a cache, so a failing disk shows here first
            self._syncing = self._syncer.submit(_sync, os.dup(self._file.fileno()))

    def close(self) -> None:
        self._catch_up()
        self._maker.shutdown()
        self._syncer.shutdown()
        self._close_file()
        self._write_metadata()

    def abandon(self) -> None:
        """After a write has failed, cut off the torn chunk, at which `ros2 bag play` would fail."""
        self._maker.shutdown(wait=False)
        self._syncer.shutdown(wait=False)
        with contextlib.suppress(OSError):
            self._file.close()
        with contextlib.suppress(OSError):
            os.truncate(self._file.name, self._flushed)

    def _catch_up(self) -> None:
        if self._making:
            (time, topic, made), queued = self._making, self._queued
            self._making, self._queued = None, []
            if (message := made.result()) is not None:
                self.write(time, topic, message)
            for record in queued:
                self.write_bytes(*record)

    def _open_file(self) -> None:
        self._file = (self._folder / _file_name(len(self._files))).open("xb")
        self._files.append(_Extent())
        self._flushed = 0  # bytes
        self._writer: Writer = Writer(self._file)
        self._writer.start(profile="ros2")
        self._writer.add_metadata(OWNER, {"format": str(FORMAT)})
        self._channels: dict[Topic[Any], int] = {}
        self._flushes: int = 0

    def _close_file(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]
            self._file.flush()
            self._flushed = self._file.tell()

    def _add_channel(self, topic: Topic[Any]) -> None:
        name, type_name = f"/{topic.name}", topic.type.__msgtype__
        qos, type_hash = _qos_text(topic.qos), cdr.type_hash(topic.type)
        schema = self._writer.register_schema(
            type_name, "ros2msg", cdr.definition(topic.type).encode()
        )
        self._channels[topic] = self._writer.register_channel(
            name, "cdr", schema, {"offered_qos_profiles": qos, "topic_type_hash": type_hash}
        )
        self._descriptions[topic] = {
            "name": name,
            "type": type_name,
            "serialization_format": "cdr",
            "offered_qos_profiles": qos,
            "type_description_hash": type_hash,
        }

    def _write_metadata(self) -> None:
        files = {_file_name(number): extent for number, extent in enumerate(self._files)}
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **self._whole.described(),
            "topics_with_message_count": [
                {"topic_metadata": self._descriptions[topic], "message_count": count}
                for topic, count in self._counts.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": list(files),
            "files": [{"path": name, **extent.described()} for name, extent in files.items()],
            "custom_data": {f"{OWNER}_format": str(FORMAT)},
            "ros_distro": "jazzy",
        }
        # JSON is YAML, and is written a hundred times faster.
        text = json.dumps({"rosbag2_bagfile_information": information})
        write_atomically(self._folder / "metadata.yaml", text, durable=False)


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _qos_text(qos: Qos) -> str:
    """Return a profile as rosbag2 stores it; the numbers are rmw's enumerations."""
    unset = {"sec": 0, "nsec": 0}
    profile = {
        "history": 1,
        "depth": qos.depth,
        "reliability": 1 if qos.reliable else 2,
        "durability": 1 if qos.latched else 2,
        "deadline": unset,
        "lifespan": unset,
        "liveliness": 1,
        "liveliness_lease_duration": unset,
        "avoid_ros_namespace_conventions": False,
    }
    return json.dumps([profile])

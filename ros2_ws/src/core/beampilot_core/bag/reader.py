"""Read a bag: ours, whole or cut short, or one that `ros2 bag record` made."""

import itertools
import re
import struct
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcap.records import Channel, Metadata, Schema

from beampilot_core import msgs
from beampilot_core.bag.layout import FORMAT, OWNER, VIDEO
from beampilot_core.bag.mcap_file import read_mcap
from beampilot_core.bag.schemas import decoder
from beampilot_core.errors import InputError
from beampilot_core.topics import TOPICS, Topic

_STAMP = struct.Struct("<4xiI")  # how a message with a header begins
_BESIDE = (".db3", ".mcap.zstd", ".db3.zstd", "metadata.yaml")  # these stand for their folder
_KNOWN = (*TOPICS, VIDEO)
# Stamped by the stack as they are made, and many times a second.
_CLOCKS = {"control/command", "vehicle/state", "motion", "status", "perception/model"}


class Record(NamedTuple):
    """A message that is still CDR, since decoding is most of the cost of reading."""

    nanoseconds: int  # when it was recorded, on the graph's clock
    topic: Topic[Any]
    data: bytes
    decode: Callable[[bytes], Any]

    @property
    def time(self) -> float:
        return self.nanoseconds * 1e-9

    @property
    def stamp(self) -> int:
        """In ns, of a message that begins with a header."""
        seconds, nanoseconds = _STAMP.unpack_from(self.data.ljust(_STAMP.size, b"\0"))
        return int(seconds * 10**9 + nanoseconds)

    def message(self) -> Any:
        try:
            return self.decode(self.data)
        except Exception as error:  # rosbags raises whatever its generated code runs into
            raise InputError(
                f"a message on {self.topic.name} at {self.time:.2f} s does not fit its definition"
            ) from error


class Bag:
    """A bag's folder, one of its files, or a drive's folder that holds `bag`. It is only read."""

    def __init__(self, path: Path) -> None:
        self.path = path / "bag" if (path / "bag").is_dir() else path
        self.files = _files(self.path)
        self.flaws: list[str] = []  # found so far, each once
        self.format: int | None = None  # stays so if another program recorded it
        self._names: dict[Topic[Any], str] = {}
        for file in self.files:  # a format is refused before anything has been made of the bag
            next(self._read(file, None), None)

    def records(self, topics: Collection[Topic[Any]] | None = None) -> Iterator[Record]:
        """Yield the messages of `topics`, or of all that we know, in the order of recording."""
        return self._all(topics) if self.format is not None else self.restamped(topics)

    def _all(self, topics: Collection[Topic[Any]] | None) -> Iterator[Record]:
        return itertools.chain.from_iterable(self._read(file, topics) for file in self.files)

    def restamped(self, topics: Collection[Topic[Any]] | None = None) -> Iterator[Record]:
        """As `records`, but each is timed by the newest stamp so far, and not by the recorder.

        A recorder can lag. And `ros2 bag record` notes the wall's time, even in the simulator.
        """
        clocks = {topic for topic in _KNOWN if topic.name in _CLOCKS}
        if (first := next(self._all(clocks), None)) is None:
            yield from self._all(topics)
            return
        now = first.stamp
        for record in self._all(None if topics is None else {*topics, *clocks}):
            if record.topic in clocks:
                # Sensors lag a little. A stamp that is far behind is a clock that was set back.
                stamp = record.stamp
                now = now if 0 < now - stamp < 10**9 else stamp
            if topics is None or record.topic in topics:
                yield Record(now, *record[1:])

    def _read(self, file: Path, topics: Collection[Topic[Any]] | None) -> Iterator[Record]:
        def note(flaw: str) -> None:
            if (text := f"{file} {flaw}") not in self.flaws:
                self.flaws.append(text)

        schemas: dict[int, Schema] = {}
        channels: dict[int, tuple[Topic[Any], Callable[[bytes], Any]]] = {}
        for item in read_mcap(file, note):
            if isinstance(item, tuple):
                if wanted := channels.get(item[0]):
                    yield Record(item[1], wanted[0], item[2], wanted[1])
            elif isinstance(item, Schema):
                schemas[item.id] = item
            elif isinstance(item, Metadata):
                self._check_format(file, item)
            elif schema := schemas.get(item.schema_id):
                topic = self._topic(item, schema)
                if topic and (topics is None or topic in topics):
                    channels[item.id] = topic, _decoder(topic, schema)

    def _check_format(self, file: Path, metadata: Metadata) -> None:
        if metadata.name != OWNER:
            return
        version = metadata.metadata.get("format", "")
        if version not in map(str, range(1, FORMAT + 1)):
            raise InputError(
                f"{file} is in bag format {version!r:.20}, and this beampilot reads up to"
                f" {FORMAT}: upgrade it"
            )
        self.format = int(version)

    def _topic(self, channel: Channel, schema: Schema) -> Topic[Any] | None:
        """Return the topic that a channel carries, under whatever namespace."""
        name = "/" + channel.topic.lstrip("/")
        for topic in _KNOWN:
            if name.endswith(f"/{topic.name}") and schema.name == topic.type.__msgtype__:
                if (first := self._names.setdefault(topic, name)) == name:
                    return topic
                if schema.name.startswith("beampilot_msgs/"):
                    raise InputError(
                        f"{self.path} holds more than one car ({first} and {name}):"
                        " keep one with `ros2 bag convert`"
                    )
        return None


def is_bag(path: Path) -> bool:
    """Return whether `path` is meant as a bag. `Bag` says what is wrong if it is none."""
    return path.is_dir() or path.name.endswith((".mcap", *_BESIDE))


def read_bag(path: Path) -> Iterator[tuple[float, Topic[Any], msgs.Message]]:
    """Yield the time, topic and message of each record, up to the last whole chunk."""
    return ((record.time, record.topic, record.message()) for record in Bag(path).records())


def _files(path: Path) -> list[Path]:
    if path.is_file() and not path.name.endswith(_BESIDE):
        return [path]
    if not path.exists():
        raise InputError(f"{path} does not exist")
    folder = path if path.is_dir() else path.parent
    if files := [file for file in folder.glob("*.mcap") if not file.name.startswith(".")]:
        return sorted(files, key=lambda file: [*map(int, re.findall(r"\d+", file.stem))])
    if any(folder.glob("*.db3*")) or any(folder.glob("*.mcap.zstd")):
        raise InputError(f"{path} is not plain MCAP: convert it with `ros2 bag convert`")
    raise InputError(f"{path} is not a bag: it holds no .mcap file")


def _decoder(topic: Topic[Any], schema: Schema) -> Callable[[bytes], Any]:
    try:
        return decoder(topic.type, schema.data.decode() if schema.encoding == "ros2msg" else "")
    except Exception as error:  # as in `Record.message`
        raise InputError(f"the bag's definition of {schema.name} cannot be read") from error

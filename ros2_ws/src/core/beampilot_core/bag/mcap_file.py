"""Walk one MCAP file from its start, with no need of its index or its footer.

The `mcap` library reads everything but the messages, for each of which it would build an object:
an hour's three million would take it half a minute.
"""

import io
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Metadata, Schema
from mcap.stream_reader import get_chunk_data_stream
from mcap.writer import MCAP0_MAGIC

from beampilot_core.errors import InputError

MAX_RECORD = 256_000_000  # bytes; a longer one is taken for damage
_FRAME = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<H4xQ8x")  # channel, log time
_DESCRIPTIONS = {Opcode.SCHEMA: Schema, Opcode.CHANNEL: Channel, Opcode.METADATA: Metadata}

Description = Schema | Channel | Metadata
RawMessage = tuple[int, int, bytes]  # channel, ns, CDR


def read_mcap(path: Path, note: Callable[[str], None]) -> Iterator[Description | RawMessage]:
    """Yield the file's records in order. What is damaged is skipped, and told to `note`."""
    with path.open("rb") as file:
        if not MCAP0_MAGIC.startswith(file.read(len(MCAP0_MAGIC))):
            raise InputError(f"{path} is not an MCAP file")
        for opcode, record in _outer_records(file, note):
            try:
                records = list(_unpack(_inflate(record) if opcode == Opcode.CHUNK else record))
            except Exception:  # each decompressor has errors of its own
                note("has a damaged part, which was skipped")
            else:
                yield from records


def _outer_records(file: BinaryIO, note: Callable[[str], None]) -> Iterator[tuple[int, bytes]]:
    while len(frame := file.read(_FRAME.size)) == _FRAME.size:
        opcode, length = _FRAME.unpack(frame)
        if opcode == Opcode.DATA_END:
            return
        # A power cut can leave zeros where the last chunks should be.
        if not opcode or length > MAX_RECORD or len(body := file.read(length)) < length:
            break
        yield opcode, frame + body
    note("was not closed, and is read up to its last whole chunk")


def _inflate(record: bytes) -> bytes:
    chunk = Chunk.read(ReadDataStream(io.BytesIO(record[_FRAME.size :])))
    if chunk.uncompressed_size > MAX_RECORD:
        raise ValueError("too large")
    stream, length = get_chunk_data_stream(chunk, validate_crc=True)
    return stream.read(length)


def _unpack(data: bytes) -> Iterator[Description | RawMessage]:
    end, size = 0, len(data)
    frame, message, message_code = _FRAME.unpack_from, _MESSAGE.unpack_from, int(Opcode.MESSAGE)
    while end < size:
        opcode, length = frame(data, end)
        start = end + _FRAME.size
        end = start + length
        if opcode == message_code:
            channel, time = message(data, start)
            yield channel, time, data[start + _MESSAGE.size : end]
        elif kind := _DESCRIPTIONS.get(opcode):
            yield kind.read(ReadDataStream(io.BytesIO(data[start:end])))  # type: ignore[attr-defined]

"""Measure a bag's size, and what a long one costs to report on and to replay.

    python benchmarks/recordings.py BAG [--minutes 60] [--replay MINUTES]...

A long bag is made by repeating BAG with its times and stamps shifted, in a temporary folder.
Each command then runs as a process of its own, for its CPU time and its peak memory.
"""

import argparse
import math
import struct
import tempfile
import time
from collections import Counter
from pathlib import Path

from cost import cost
from mcap.reader import make_reader
from rosbags.rosbag2 import Reader

from beampilot_core import topics
from beampilot_core.bag import Bag, BagWriter, Record
from beampilot_core.bag.layout import VIDEO

STAMP = struct.Struct("<iI")
TICK, FLUSH = 10**7, 5 * 10**8  # ns


def shifted(record: Record, shift: int) -> bytes:
    """Return the message with the stamps that readers go by moved on."""
    fields = [line for line in record.topic.type.__msgdef__ if "=" not in line]
    if fields[0] != "std_msgs/Header header":
        return record.data
    data, places = bytearray(record.data), [4]
    if record.topic in (topics.CONTROL, topics.PLAN):  # frame_stamp, after the frame's name
        after_header = 16 + -(-struct.unpack_from("<I", data, 12)[0] // 4) * 4
        places.append(after_header + 4 * (record.topic is topics.CONTROL))
    for place in places:
        seconds, nanoseconds = STAMP.unpack_from(data, place)
        STAMP.pack_into(data, place, *divmod(seconds * 10**9 + nanoseconds + shift, 10**9))
    return bytes(data)


def repeat(records: list[Record], minutes: float, folder: Path) -> Path:
    length = records[-1].nanoseconds - records[0].nanoseconds + TICK
    again = [record for record in records if not record.topic.qos.latched]
    bag, flushed = BagWriter(folder), 0
    for lap in range(math.ceil(minutes * 60e9 / length)):
        for record in again if lap else records:
            if (now := record.nanoseconds + lap * length) >= flushed + FLUSH:
                bag.flush()
                flushed = now
            bag.write_bytes(now, record.topic, shifted(record, lap * length))
    bag.close()
    return folder


def read_with_peers(bag: Bag) -> None:
    """Print how fast each reader hands over the messages, still as CDR."""

    def with_rosbags() -> int:
        with Reader(bag.path) as reader:
            return sum(1 for _ in reader.messages())

    def with_mcap() -> int:
        with bag.files[0].open("rb") as file:
            return sum(1 for _ in make_reader(file).iter_messages(log_time_order=False))

    readers = {"ours": lambda: sum(1 for _ in bag.records())}
    for name, read in (readers | {"rosbags": with_rosbags, "mcap": with_mcap}).items():
        started = time.process_time()
        count = read()
        print(f"read by {name}: {(time.process_time() - started) / count * 1e6:.1f} us a message")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path)
    parser.add_argument("--minutes", type=float, default=60.0, help="for the report; 0 skips it")
    parser.add_argument("--replay", type=float, action="append", default=[], metavar="MINUTES")
    options = parser.parse_args()

    bag = Bag(options.bag)
    records = list(bag.records())
    minutes = (records[-1].time - records[0].time) / 60
    sizes: Counter[object] = Counter()
    for record in records:
        sizes[record.topic] += len(record.data)
    whole = sum(file.stat().st_size for file in bag.files)
    rates = [size / minutes / 1e6 for size in (whole, sizes[VIDEO], sizes[topics.PREVIEW])]
    print("{:.1f} MB a minute, of which {:.1f} video and {:.1f} stills".format(*rates))
    read_with_peers(bag)
    with tempfile.TemporaryDirectory() as scratch:
        runs = [("report", options.minutes)] * bool(options.minutes)
        for command, length in (*runs, *(("replay", each) for each in options.replay)):
            long = repeat(records, length, Path(scratch, f"{command}{length:g}"))
            print(f"{command} of {length:g} minutes: {cost(command, long, '--out', scratch)}")


if __name__ == "__main__":
    main()

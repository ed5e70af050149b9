"""Drives on disk, as rosbag2 bags in MCAP."""

from beampilot_core.bag.reader import Bag, Record, is_bag, read_bag
from beampilot_core.bag.writer import BagWriter

__all__ = ["Bag", "BagWriter", "Record", "is_bag", "read_bag"]

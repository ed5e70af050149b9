"""Read XML files that anyone may have written, keeping line numbers for error messages."""

import functools
import gzip
import json
import math
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from beampilot_core.errors import MAX_SHOWN, InputError

MAX_DEPTH = 64
BYTES_PER_TAG = 32  # sets the limit on tags, whose number decides how long parsing takes
LARGEST = 1e12  # keeps products of a file's numbers finite


@dataclass(slots=True, eq=False)
class Node:
    """An element, without its namespace. Trees are cached and shared, so never change one."""

    tag: str
    attributes: dict[str, str]
    path: Path
    line: int
    children: list["Node"] = field(default_factory=list)

    def all(self, *tags: str) -> list["Node"]:
        """Return the descendants that are reached through these tags, one for each level."""
        found = [self]
        for tag in tags:
            found = [child for node in found for child in node.children if child.tag == tag]
        return found

    def first(self, *tags: str) -> "Node | None":
        return next(iter(self.all(*tags)), None)

    def text(self, name: str, default: str | None = None) -> str:
        value = self.attributes.get(name, default)
        if value is None:
            raise self.error(f"needs the attribute {name}")
        return value.strip()

    def number(self, name: str, default: float | None = None) -> float:
        if default is not None and not self.attributes.get(name):
            return default
        number = as_number(self.text(name))
        if number is None:
            raise self.error(f"{name}={shown(self.text(name))} is not a number within {LARGEST:g}")
        return number

    def error(self, problem: object) -> InputError:
        text = f"{self.path}, line {self.line}: <{self.tag[:MAX_SHOWN]}> {problem}"
        return InputError(" ".join(text.splitlines()))


def as_number(value: str | float) -> float | None:
    """Return the value as a number of workable size, if it is one."""
    try:
        number = float(value)
    except ValueError:
        return None
    return number if math.fabs(number) <= LARGEST else None


def shown(value: object) -> str:
    """Quote what a file says, short and on one line."""
    return repr(str(value)[:MAX_SHOWN])


def read_bytes(path: Path, limit: int) -> bytes:
    """Return a file's content, unpacked if its name ends in .gz."""
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise InputError(f"cannot read {path}: it is not a regular file")
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from error
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    if data.count(b"<") > limit // BYTES_PER_TAG:
        raise InputError(f"{path} has more than the limit of {limit // BYTES_PER_TAG:,} tags")
    return data


def parse_xml(data: bytes, path: Path, root: str) -> Node:
    """Return the top element, which has to be called `root`."""
    parser = expat.ParserCreate()
    open_nodes = [Node("", {}, path, 0)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        node = Node(tag.rpartition(":")[2], attributes, path, parser.CurrentLineNumber)
        if len(open_nodes) > MAX_DEPTH:
            raise node.error(f"is nested deeper than the limit of {MAX_DEPTH} levels")
        if len(open_nodes) == 1 and node.tag != root:
            raise node.error(f"is the top element, where <{root}> was expected")
        open_nodes[-1].children.append(node)
        open_nodes.append(node)

    def doctype(name: str, system: str | None, public: str | None, declares: int) -> None:
        if declares or system:  # entities can expand without bound, or name other files
            node = Node("!DOCTYPE", {}, path, parser.CurrentLineNumber)
            raise node.error("with declarations or entities is not allowed")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_nodes.pop()
    parser.StartDoctypeDeclHandler = doctype
    try:
        # An editor that saves as UTF-16 leaves the declared encoding as it was.
        parser.Parse(data.decode(json.detect_encoding(data), "replace"), True)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        raise InputError(f"{path}, line {error.lineno}: not valid XML: {problem}") from error
    return open_nodes[0].children[0]


parse_cached = functools.lru_cache(maxsize=64)(parse_xml)

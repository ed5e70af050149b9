"""A scenario's elements, with parameters filled in and catalog references followed.

Each element notes what has been read of it. Whatever is left unread at the end is refused by name,
so that nothing in a file can be skipped by oversight.
"""

import itertools
import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

from beampilot_core.errors import InputError, unknown
from beampilot_simulator.openscenario.expressions import Value, Values, resolve
from beampilot_simulator.openscenario.parameters import Declarations, converted
from beampilot_simulator.xml_files import Node, parse_cached, read_bytes, shown

Choice = TypeVar("Choice")

MAX_BYTES = 8_000_000  # of a file, and of all the catalogs together
MAX_CATALOG_FILES = 500
MAX_CATALOG_DEPTH = 8
MAX_SIZE = 200_000  # elements that catalog references bring in, and pieces of trajectory
TEXT_PER_ELEMENT = 40  # characters of attributes that take as long to evaluate
LATEST_MINOR = 3
# These cannot affect motion or sensing. Declarations are read as their owner is opened.
COSMETIC_TAGS = {"Properties", "SceneGraphFile", "License", "ParameterDeclarations"}
COSMETIC_ATTRIBUTES = {"name", "model", "model3d", "mass", "role"}


class Document:
    """An OpenSCENARIO file, and the catalogs that it names."""

    def __init__(self, path: Path) -> None:
        self.path, self.files = path, [path]
        self.top = parse_cached(read_bytes(path, MAX_BYTES), path, "OpenSCENARIO")
        if (header := self.top.first("FileHeader")) is None:
            raise self.top.error("has no <FileHeader>")
        major, self.minor = header.number("revMajor"), header.number("revMinor")
        if major != 1 or not 0 <= self.minor <= LATEST_MINOR:
            supported = f"1.0 to 1.{LATEST_MINOR}"
            raise header.error(f"is of version {major:g}.{self.minor:g}; {supported} are supported")
        self.description = " ".join(header.text("description", "").split())
        self.catalog_folders: list[Path] = []
        self._catalogs: dict[str, dict[str, Node]] | None = None
        self._elements: list[Element] = []
        self._size = 0

    def root(self, parameters: Mapping[str, Value]) -> "Element":
        root = Element(self.top, self, {}, parameters)
        root.accept("FileHeader")
        return root

    def beside(self, name: str) -> Path:
        """Return the path that the file means by a name, which may be written as on Windows."""
        return self.path.parent / name.replace("\\", "/")

    def add(self, element: "Element") -> None:
        self._elements.append(element)

    def grow(self, element: "Element", size: int) -> None:
        self._size += size
        if self._size > MAX_SIZE:
            raise element.error(f"takes the scenario past the limit of {MAX_SIZE:,} parts")

    def entry(self, catalog: str, name: str) -> Node:
        if self._catalogs is None:
            self._catalogs = self._read_catalogs()
        if catalog not in self._catalogs:
            missing = [str(folder) for folder in self.catalog_folders if not folder.is_dir()]
            reason = f" (there is no folder {missing[0]})" if missing else ""
            raise InputError(f"{unknown('catalog', catalog, self._catalogs)}{reason}")
        if name not in self._catalogs[catalog]:
            raise unknown("catalog entry", name, self._catalogs[catalog])
        return self._catalogs[catalog][name]

    def refuse_unread(self) -> None:
        for element in self._elements:
            element.refuse_unread()

    def _read_catalogs(self) -> dict[str, dict[str, Node]]:
        catalogs: dict[str, dict[str, Node]] = {}
        found = (p for folder in dict.fromkeys(self.catalog_folders) for p in folder.glob("*.xosc"))
        paths, size = sorted(itertools.islice(found, MAX_CATALOG_FILES + 1)), 0
        # An archive made on a Mac puts a binary "._" file beside each real one.
        for path in (path for path in paths if not path.name.startswith(".")):
            size += len(data := read_bytes(path, MAX_BYTES))
            if size > MAX_BYTES or len(paths) > MAX_CATALOG_FILES:
                limit = f"{MAX_CATALOG_FILES} files or {MAX_BYTES:,} bytes"
                raise InputError(f"the catalog folders hold more than the limit of {limit}")
            for catalog in parse_cached(data, path, "OpenSCENARIO").all("Catalog"):
                self.files.append(path)
                entries = {entry.text("name", ""): entry for entry in catalog.children}
                catalogs.setdefault(catalog.text("name", path.stem), {}).update(entries)
                catalogs.setdefault(path.stem, entries)  # esmini knows a catalog by its file
        return catalogs


class Element:
    """A node, and the parameters that are in scope there."""

    def __init__(
        self,
        node: Node,
        document: Document,
        outer: Values,
        given: Mapping[str, Value],
        depth: int = 0,
    ) -> None:
        self.node, self.tag, self.document, self.values = node, node.tag, document, outer
        self._depth = depth  # of catalog references
        self._read: set[str] = set()  # attributes and tags
        document.add(self)
        if given or node.first("ParameterDeclarations"):
            declarations = Declarations(node)
            self.values = declarations.values(outer, given)
            if breach := declarations.breach(self.values):
                raise breach

    def error(self, problem: object) -> InputError:
        return self.node.error(problem)

    def accept(self, *names: str) -> None:
        """Knowingly pass over these attributes and children."""
        self._read.update(names)

    def has(self, name: str) -> bool:
        return name in self.node.attributes

    def children(self, *tags: str) -> list["Element"]:
        self._read.update(tags)
        nodes = (node for node in self.node.children if node.tag in tags)
        return [Element(node, self.document, self.values, {}, self._depth) for node in nodes]

    def optional(self, *tags: str) -> "Element | None":
        found = self.children(*tags)
        if len(found) > 1:
            raise found[1].error(f"is one too many in <{self.tag}>")
        return found[0] if found else None

    def child(self, *tags: str) -> "Element":
        """Return the one child that has any of these tags."""
        if found := self.optional(*tags):
            return found
        for node in self.node.children:
            if node.tag not in self._read | COSMETIC_TAGS and len(self.node.children) == 1:
                raise node.error(f"is not supported in <{self.tag}>")
        raise self.error("needs " + " or ".join(f"<{tag}>" for tag in tags))

    def inline_or_catalog(self, *tags: str) -> "Element":
        return self.child(*tags, "CatalogReference").followed(*tags)

    def followed(self, *tags: str) -> "Element":
        """Return the catalog entry that this refers to, or itself if it is no reference."""
        if self.tag != "CatalogReference":
            return self
        if self._depth >= MAX_CATALOG_DEPTH:
            raise self.error(f"is nested deeper than the limit of {MAX_CATALOG_DEPTH} references")
        given: dict[str, Value] = {}
        for assignments in self.children("ParameterAssignments"):
            for each in assignments.children("ParameterAssignment"):
                given[each.name_of("parameterRef")] = each.value("value")
        node = self.entry(*tags)
        self.document.grow(self, _size(node))
        for name in given.keys() - (declared := Declarations(node).by_name).keys():
            raise self.error(unknown("parameter", name, declared))
        return Element(node, self.document, self.values, given, self._depth + 1)

    def entry(self, *tags: str) -> Node:
        """Return what a <CatalogReference> names, without opening it."""
        names = self.text("catalogName"), self.text("entryName")
        try:
            node = self.document.entry(*names)
        except InputError as error:
            raise self.error(error) from None
        except OSError as error:
            raise self.error(f"cannot list the catalog folders: {error.strerror}") from error
        if node.tag not in tags:
            raise self.error(f"names a <{node.tag}>, where a <{tags[0]}> is needed")
        return node

    def name_of(self, attribute: str) -> str:
        """Return an attribute that names a parameter, rather than uses one."""
        self._read.add(attribute)
        return self.node.text(attribute).removeprefix("$")

    def value(self, name: str, kind: str | None = None, default: Value | None = None) -> Value:
        self._read.add(name)
        if default is not None and not self.node.attributes.get(name):
            return default
        text = self.node.text(name)
        try:
            value = resolve(text, self.values)
            return converted(value, kind) if kind else value
        except InputError as error:
            raise self.error(f"{name}: {error}") from None

    def text(self, name: str, default: str | None = None) -> str:
        return str(self.value(name, "string", default))

    def flag(self, name: str, default: bool | None = None) -> bool:
        return bool(self.value(name, "boolean", default))

    def whole(self, name: str, default: int | None = None) -> int:
        return int(self.value(name, "int", default))

    def number(
        self,
        name: str,
        default: float | None = None,
        low: float = -math.inf,
        high: float = math.inf,
    ) -> float:
        number = float(self.value(name, "double", default))
        if not low <= number <= high and number != default:
            raise self.error(f"{name}={number:g} is outside {low:g} to {high:g}")
        return number

    def choice(self, name: str, valid: Collection[str], default: str | None = None) -> str:
        if (text := self.text(name, default)) not in valid:
            raise self.error(f"{name}={shown(text)} is not supported; use {', '.join(valid)}")
        return text

    def lookup(self, name: str, table: Mapping[str, Choice], default: str | None = None) -> Choice:
        return table[self.choice(name, table, default)]

    def refuse_unread(self) -> None:
        for node in self.node.children:
            if node.tag not in self._read and node.tag not in COSMETIC_TAGS:
                raise node.error(f"is not supported in <{self.tag}>")
        for name in self.node.attributes.keys() - self._read - COSMETIC_ATTRIBUTES:
            if ":" not in name and name != "xmlns":
                raise self.error(f"has the attribute {shown(name)}, which is not supported")


def _size(node: Node) -> int:
    text = sum(map(len, node.attributes.values()))
    return 1 + text // TEXT_PER_ELEMENT + sum(map(_size, node.children))

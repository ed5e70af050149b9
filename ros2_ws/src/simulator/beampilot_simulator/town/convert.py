"""Turn a map file into a SUMO network in the file's own coordinates."""

import gzip
import io
import os
import re
import subprocess
import zlib
from pathlib import Path
from xml.etree import ElementTree

import sumo

from beampilot_core.errors import InputError
from beampilot_simulator.xml_files import MAX_DEPTH

MAX_BYTES, MAX_SECONDS = 200_000_000, 300
_COMMON = ("--junctions.internal-link-detail", "9")
_UNSHIFTED = ("--offset.disable-normalization",)
# As SUMO's manual advises for OpenStreetMap. Bridges get their height from their layer.
_OSM = (
    *("--geometry.remove", "--junctions.join", "--keep-edges.by-vclass", "passenger"),
    *("--tls.guess-signals", "--tls.discard-simple", "--tls.join", "--osm.layer-elevation", "5"),
)
_NOT_DRIVEN = ("stop", "parking")  # OpenDRIVE's lanes that netconvert would open to traffic
# What changes sign when an OpenDRIVE map is mirrored in its x axis.
_MIRRORED = {
    "offset": ("y", "hdg"),
    "geometry": ("y", "hdg"),
    "arc": ("curvature",),
    "spiral": ("curvStart", "curvEnd"),
    "poly3": ("a", "b", "c", "d"),
    "paramPoly3": ("aV", "bV", "cV", "dV"),
    "laneOffset": ("a", "b", "c", "d"),
    "lane": ("id",),
    "predecessor": ("id",),
    "successor": ("id",),
    "laneLink": ("from", "to"),
    "signal": ("t",),
    "signalReference": ("t",),
    "validity": ("fromLane", "toLane"),
}


def read_map(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data: bytes = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
    return data


def convert(data: bytes, keep: str | None, net: Path) -> tuple[bool, str]:
    """Write the network. Return whether it keeps left, and the tag of the file's root."""
    root = _parse(data)
    source = net.with_name("source.xml")
    source.write_bytes(data)
    options: tuple[str, ...]
    if root.tag == "net":
        keep_left = root.get("lefthand") in ("true", "1")
        options = ("--sumo-net-file", source.name, "--no-internal-links", "false", *_UNSHIFTED)
    elif root.tag == "OpenDRIVE":
        keep_left = any(road.get("rule") == "LHT" for road in root.iter("road"))
        options = ("--opendrive-files", source.name, *_UNSHIFTED)
        for lane in root.iter("lane"):
            if lane.get("type") in _NOT_DRIVEN:
                lane.set("type", "restricted")
        if keep_left:  # netconvert ignores the rule, and its --lefthand misplaces the lanes
            _mirror(root)
            options += ("--flip-y-axis",)
        source.write_bytes(ElementTree.tostring(root))
    elif root.tag == "osm":
        keep_left = keep == "left"
        options = ("--osm-files", source.name, *_OSM, "--lefthand", str(keep_left).lower())
    else:
        raise InputError(f"it is not SUMO, OpenDRIVE or OpenStreetMap: it begins <{root.tag[:40]}>")
    if keep is not None and keep_left != (keep == "left"):
        raise InputError(f"keep is {keep}, but the file says that traffic keeps to the other side")
    if root.find("edge[@function='internal']") is None:
        _run("netconvert", net.parent, *options, *_COMMON, "--output-file", net.name)
        source.unlink()
    else:
        source.rename(net)
    # In a process of its own, where a network that crashes SUMO does no harm.
    _run("sumo", net.parent, "--net-file", net.name, "--end", "0")
    return keep_left, root.tag


def _parse(data: bytes) -> ElementTree.Element:
    try:
        root = ElementTree.parse(io.BytesIO(data)).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"it is not well-formed XML: {error}") from error
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise InputError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # newer OpenDRIVE files have a namespace
    return root


def _mirror(root: ElementTree.Element) -> None:
    """Turn a left-hand OpenDRIVE map into the right-hand map that is its mirror image."""
    for element in root.iter():
        values = element.attrib
        for name in values.keys() & _MIRRORED.get(element.tag, ()):
            number = values[name].strip().lstrip("+")
            values[name] = number[1:] if number.startswith("-") else f"-{number}"
        if element.tag == "validity" and {"fromLane", "toLane"} <= values.keys():
            values["fromLane"], values["toLane"] = values["toLane"], values["fromLane"]
        elif element.tag == "road":
            values.pop("rule", None)
        elif element.tag in ("left", "right"):
            element.tag = "left" if element.tag == "right" else "right"
            element[:] = element[::-1]  # lanes are listed from left to right


def _run(program: str, folder: Path, *options: str) -> None:
    try:
        done = subprocess.run(
            [Path(sumo.SUMO_HOME, "bin", program), "--xml-validation", "never", *options],
            cwd=folder,
            env={**os.environ, "SUMO_HOME": sumo.SUMO_HOME},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=MAX_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as late:
        raise InputError(f"{program} has not finished with it in {MAX_SECONDS} s") from late
    if done.returncode:
        error = re.search(r"Error: (.*)", done.stderr)
        reason = error[1][:200] if error else f"it ended with status {done.returncode}"
        raise InputError(f"{program} rejects it: {reason}")

"""Load a map, and keep what is derived from it in the user's cache."""

import contextlib
import functools
import hashlib
import os
import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sumo

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_simulator.opendrive import read_opendrive
from beampilot_simulator.scenario import BERLIN
from beampilot_simulator.town.convert import convert, read_map
from beampilot_simulator.town.landscape import Landscape, lay_out
from beampilot_simulator.town.network import Network, read_network
from beampilot_simulator.town.road_graph import Graph, build_graph
from beampilot_simulator.trip import Place

BERLIN_FILE = Path(sumo.SUMO_HOME, "tools/game/DRT/osm.net.xml")
_NET, _DERIVED = "net.xml", "derived.pickle"


@dataclass
class TownMap:
    net_file: Path
    in_degrees: bool  # the file's own coordinates are longitude and latitude
    network: Network
    graph: Graph
    landscape: Landscape
    own_lanes: bool  # the file is OpenDRIVE, and is drawn from that rather than from SUMO's lanes

    def in_map_frame(self, place: Place) -> Place:
        """Return a place, given in the file's own coordinates, in metres."""
        if not self.in_degrees:
            return place
        import pyproj  # slow to load, and only this kind of map needs it

        if abs(place[0]) > 180 or abs(place[1]) > 90:
            raise InputError(f"{list(place)} must be [longitude, latitude] on this map")
        x, y = pyproj.Proj(self.network.projection)(place[0], place[1])
        return x + self.network.shift[0], y + self.network.shift[1], *place[2:]


def load_map(name: str, keep: str | None = None) -> TownMap:
    """Return `berlin`, or the map in a file."""
    try:
        data = read_map(BERLIN_FILE if name == BERLIN else Path(name))
        key = hashlib.sha256(data + f"{keep} {_recipe()}".encode()).hexdigest()[:24]
        cache = user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "beampilot/maps"
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            if (cache / key / _NET).exists():
                return _read(cache / key)
        _derive(Path(name), data, keep, cache / key)
        return _read(cache / key)
    except InputError as error:
        raise InputError(f"map {name}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot cache maps in {error.filename}: {error.strerror}") from error


@functools.cache
def _recipe() -> str:
    """Return what else the derived files depend on, so that an upgrade finds none that is stale."""
    package = Path(__file__).parents[1]
    shared = (package / name for name in ("body.py", "road_graph.py", "solids.py"))
    files = [*sorted(package.glob("town/*.py")), *sorted(package.glob("opendrive/*.py")), *shared]
    code = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return f"{code} {msgs.RoadGraph.__msgdef__} {sumo.__version__} {np.__version__}"


def _derive(path: Path, data: bytes, keep: str | None, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
        net, derived = Path(draft, _NET), Path(draft, _DERIVED)
        keep_left, kind = convert(data, keep, net)
        try:
            network = read_network(net, keep_left)
        except (KeyError, IndexError, ValueError) as error:
            raise InputError(f"its network is incomplete: {error!r}") from error
        built_up = _built_up(path) if kind == "OpenDRIVE" else None
        landscape = lay_out(network, built_up)
        parts = kind == "osm", network, build_graph(network), landscape, built_up is not None
        derived.write_bytes(pickle.dumps(parts))
        # Other drives may be doing the same, so each file arrives whole.
        folder.mkdir(exist_ok=True)
        for file in (net, derived):
            file.replace(folder / file.name)


def _built_up(path: Path) -> Floats | None:
    """Return points (n, 2) along an OpenDRIVE file's town roads; None if only SUMO can read it."""
    try:
        roads = [road for road in read_opendrive(path).roads.values() if road.built_up]
    except InputError:
        return None
    lines = (road.curve.along(np.arange(0.0, road.length, 5.0))[:2] for road in roads)
    return np.hstack([np.empty((2, 0)), *lines]).T


@functools.lru_cache(maxsize=4)
def _read(folder: Path) -> TownMap:
    return TownMap(folder / _NET, *pickle.loads((folder / _DERIVED).read_bytes()))

"""One of the game's Lua VMs, and what it can ask of the world outside."""

import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lupa.luajit21 import LuaRuntime

from beampilot_beam_bridge.mod_files import mod_source
from beampilot_benches.beamng.network import BYTES, Network, Udp

STAND_IN = Path(__file__).parent / "lua"


@dataclass
class Computer:
    """What all the VMs share, and what outlives a reload."""

    network: Network
    files: dict[str, str] = field(default_factory=dict)  # the game's user folder
    settings: dict[str, object] = field(default_factory=lambda: {"protocols_others_enabled": True})


class Vm:
    """The stand-in's Lua knows this as `host`."""

    def __init__(self, computer: Computer) -> None:
        self._computer = computer
        self.sockets: list[Udp] = []
        self.lua = LuaRuntime(encoding=BYTES, unpack_returned_tuples=True, register_eval=False)
        self.common = self.part("common", self)

    def part(self, name: str, *arguments: object) -> Any:
        """Run one file of the stand-in."""
        source = (STAND_IN / f"{name}.lua").read_bytes()
        return self.lua.execute(source, *arguments, name=f"@stand-in/{name}.lua")

    def table(self, value: object) -> Any:
        return self.lua.table_from(value, recursive=True)

    def run(self, source: str) -> Any:
        """Run Lua as the game's console would."""
        return self.common.run(source)

    @property
    def ports(self) -> list[int]:
        """The ports of the sockets that are open."""
        return [udp.socket.getsockname()[1] for udp in self.sockets if udp.is_open]

    def close(self) -> None:
        for udp in self.sockets:
            udp.close()

    # For the stand-in's Lua.

    def udp(self) -> Udp:
        self.sockets = [
            *(udp for udp in self.sockets if udp.is_open),
            Udp(self._computer.network),
        ]
        return self.sockets[-1]

    def source(self, path: str) -> str | None:
        file = mod_source() / path
        return file.read_text(BYTES) if file.is_file() else None

    def decode(self, text: str | None) -> Any:
        assert text is None or "\\u" not in text.replace("\\\\", ""), "the game knows no \\u"
        try:
            value = json.loads(text or "", parse_int=float)
        except (ValueError, RecursionError):
            return None
        return self.table(value) if isinstance(value, dict | list) else value

    def read(self, path: str) -> str | None:
        return self._computer.files.get(path)

    def write(self, path: str, text: str) -> bool:
        self._computer.files[path] = text
        return True

    def log(self, text: str) -> None:
        logging.getLogger("mod").warning(text)

    def setting(self, key: str) -> object:
        return self._computer.settings[key]

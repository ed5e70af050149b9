"""Where the Lua mod's own files are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def mod_source() -> Path:
    """Return the mod's root folder, which holds `lua/`.

    A build copies it into this package. A checkout has it at its top, with no symlink to it,
    because git on Windows checks those out as text files.
    """
    built = _PACKAGE / "lua_mod"
    return built if built.is_dir() else _PACKAGE.parents[3] / "lua_mod"

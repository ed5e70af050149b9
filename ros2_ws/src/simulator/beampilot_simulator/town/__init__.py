"""Scenarios on a `map`: a SUMO network, with SUMO's own traffic and lights.

Nothing else imports this package until a scenario names a map, since it needs the `towns` extra.
"""

import importlib.util

from beampilot_core.errors import InputError

_EXTRA = "libsumo", "pyproj", "shapely", "sumo", "sumolib"
if not all(map(importlib.util.find_spec, _EXTRA)):
    raise InputError("a map needs SUMO: install beampilot's towns extra")

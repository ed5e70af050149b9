"""Scenarios on a `map`: a SUMO network, with SUMO's own traffic and lights.

Nothing else imports this package until a scenario names a map, since it needs the `towns` extra.
"""

import importlib.util

from beampilot_core.errors import InputError

if not all(map(importlib.util.find_spec, ("libsumo", "pyproj", "shapely", "sumo", "sumolib"))):
    raise InputError("a map needs SUMO: install beampilot's towns extra")

"""From pixels and boxes to lanes and leads: the driving model, radar, blind spots, lead fusion."""

import os

# onnxruntime would otherwise report its use to its makers. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

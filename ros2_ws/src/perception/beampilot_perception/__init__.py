"""From pixels and boxes to lanes and objects: the driving model, the radars and the tracker."""

import os

# onnxruntime would otherwise report its use to its makers. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

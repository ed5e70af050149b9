"""The built-in simulator: road, vehicles, sensors, camera, scenarios and scoring."""

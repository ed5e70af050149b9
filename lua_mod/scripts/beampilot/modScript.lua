-- Run when the game mounts the mod. "manual" loads the extension, and keeps it across levels.
setExtensionUnloadMode("beampilot_main", "manual")

std = "luajit"
max_line_length = 100

-- Each of the game's two kinds of VM has globals of its own. The mod sets none.
read_globals = {
  "clamp", "jsonDecode", "jsonEncode", "log", "readFile", "settings", "socket", "vec3",
  os = {fields = {"clockhp"}},
}
files["lua_mod/lua/vehicle"].read_globals = {
  "FILTER_AI", "FILTER_DIRECT", "FILTER_KBD", "FILTER_PAD",
  "beamstate", "controller", "electrics", "energyStorage", "input", "obj", "playerInfo",
  "powertrain", "v", "wheels",
}
files["lua_mod/lua/ge"].read_globals = {
  "ColorF", "activeVehiclesIterator", "be", "career_career", "castRayStatic", "core_camera",
  "core_groundMarkers", "core_trafficSignals", "debugDrawer", "freeroam_facilities",
  "freeroam_gasStations", "getCurrentLevelIdentifier", "getPlayerVehicle", "jsonWriteFile", "map",
  "quatFromDir", "simTimeAuthority", "ui_message", "ui_visibility",
}
files["lua_mod/scripts"].read_globals = {"setExtensionUnloadMode"}

-- The stand-in for the game is what defines those globals, and keeps its own state on `_G`.
files["ros2_ws/src/benches"] = {
  globals = {"os.clockhp"},
  read_globals = {"ColorF", "quatFromDir"},
  self = false,
}

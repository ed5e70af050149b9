-- The player's corrections to the driving camera's place, kept for each model of vehicle.
local checks = require("beampilot/checks")
local saved = require("beampilot/saved")

local M = {}

local FILE = "/settings/beampilot/trims.json"
-- m, or degrees. Pitch looks down and yaw looks left.
local RANGES = {forward = {-15, 2}, height = {-0.9, 3}, pitch = {-20, 20}, yaw = {-20, 20}}

local all -- read once, because the camera asks on each frame

local function warn(text)
  log("E", "beampilot", FILE .. ": " .. text)
end

-- Reads the file, and says in the game's log what of it has no effect.
local function readAll()
  local models = saved.read(FILE)
  if not models then warn("it is not JSON") end
  for model, trim in pairs(models or {}) do
    for name, value in pairs(type(trim) == "table" and trim or {}) do
      local range = RANGES[name]
      if not range then
        warn(("%s of %s is not forward, height, pitch or yaw"):format(name, model))
      elseif not checks.number(unpack(range))(value) then
        warn(("%s of %s must be a number from %g to %g"):format(name, model, unpack(range)))
      end
    end
  end
  return models or {}
end

-- Returns every trim of `model`. One that is missing or out of range is zero.
function M.of(model)
  all = all or readAll()
  local found, trim = all[model], {}
  for name, range in pairs(RANGES) do
    local value = type(found) == "table" and found[name]
    trim[name] = checks.number(unpack(range))(value) and value or 0
  end
  return trim
end

-- Changes one trim, or with no `name` clears them all. Returns what to tell the player.
function M.change(model, name, change)
  local latest = saved.read(FILE) -- the player may have edited it since
  if not latest then return "beampilot: " .. FILE .. " is not JSON, so mend it or delete it" end
  all = latest
  local trim = name and M.of(model) or {}
  if name then
    if not (RANGES[name] and checks.number(-40, 40)(change)) then
      return "beampilot: a trim is forward, height, pitch or yaw, with a number"
    end
    trim[name] = clamp(trim[name] + change, unpack(RANGES[name]))
  end
  all[model] = trim
  if not jsonWriteFile(FILE, all, true) then return "beampilot: cannot save " .. FILE end
  trim = M.of(model)
  return string.format(
    "beampilot camera: forward %+.2f m, height %+.2f m, pitch %+.1f, yaw %+.1f degrees",
    trim.forward, trim.height, trim.pitch, trim.yaw
  )
end

return M

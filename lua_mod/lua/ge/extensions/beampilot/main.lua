-- The mod's half in the game engine's VM. It outlives vehicles and levels, and owns the fixed port.
local boxes = require("beampilot/boxes")
local camera = require("beampilot/camera")
local checks = require("beampilot/checks")
local drawing = require("beampilot/drawing")
local every = require("beampilot/every")
local gps = require("beampilot/gps")
local keys = require("beampilot/keys")
local link = require("beampilot/link")
local roads = require("beampilot/roads")
local signals = require("beampilot/signals")
local stations = require("beampilot/stations")
local trims = require("beampilot/trims")

local M = {}

local BRIDGE_MEMORY, TELEMETRY_MEMORY = 1.0, 2.5 -- s
local MESSAGE_TIME = 5 -- s
local MAX_CHUNKS = 4 -- of the map, in answer to one request

local open -- the link, once the port is ours
local boot = math.floor(os.clockhp() * 1000) % 2 ^ 32 -- tells this VM from the one before a reload
local sequence, heardAt, telemetryAt = 0, -math.huge, -math.huge
local lens, shown, reported = "none", "", ""
local due = {open = every(1.0), world = every(0.05), signals = every(0.1), slow = every(1.0)}

local function say(text)
  -- The interface reads markup and templates in messages.
  ui_message(text:gsub("[<>&{}%[%]]", " "), MESSAGE_TIME, "beampilot")
end

local function hasBridge()
  return os.clockhp() - heardAt < BRIDGE_MEMORY
end

local function protocolsOn()
  return settings.getValue("protocols_others_enabled") == true
end

local function castRays(request)
  local rays, distances = request.rays, {}
  for i = 1, #rays, 7 do
    local origin = vec3(rays[i], rays[i + 1], rays[i + 2])
    local direction = vec3(rays[i + 3], rays[i + 4], rays[i + 5])
    link.append(distances, castRayStatic(origin, direction, rays[i + 6]))
  end
  open:send("hits", {id = request.id, part = request.part, distances = distances})
end

local handlers = {
  wish = {
    fields = {lens = checks.oneOf("none", "narrow", "wide"), text = checks.text},
    run = function(wish)
      heardAt, lens = os.clockhp(), wish.lens
      if wish.text ~= shown and wish.text ~= "" then say(wish.text) end
      shown = wish.text
    end,
  },
  roads = {
    fields = {chunks = checks.rows(1)},
    run = function(request)
      for i = 1, math.min(#request.chunks, MAX_CHUNKS) do
        local chunk = roads.chunk(request.chunks[i])
        if chunk then open:send("roads", chunk) end
      end
    end,
  },
  rays = {fields = {id = checks.whole, part = checks.whole, rays = checks.rows(7)}, run = castRays},
  draw = {fields = drawing.FIELDS, run = drawing.keep},
}

-- Any version's `ask` is answered, so that the asker can name a mismatch.
local function greet(data, port)
  if not data:find('"type":"ask"', 1, true) then return false end
  local vehicle = getPlayerVehicle(0)
  open:send("hello", {
    version = link.VERSION, protocols = protocolsOn(), paused = simTimeAuthority.getPause(),
    vehicle = vehicle and vehicle:getJBeamFilename() or "", bridge = hasBridge(),
    sending = os.clockhp() - telemetryAt < TELEMETRY_MEMORY,
  }, port)
  return true
end

local function report(now, vehicle, paused)
  local view, pressed = camera.report(vehicle), keys.recent()
  -- These cannot wait for their turn.
  local news = string.format("%s %s %d", paused, view.active, keys.count())
  if not due.world(now) and news == reported then return end
  reported, sequence = news, (sequence + 1) % 2 ^ 32
  local listened = hasBridge() -- with nobody listening, the game is spared the work
  local slow = listened and due.slow(now)
  local world = {
    boot = boot, sequence = sequence, paused = paused, protocols = protocolsOn(),
    seated = vehicle ~= nil, keys = pressed, camera = view, map = roads.id(),
    dropped = open.dropped,
  }
  -- The GPS target goes with the key that asks to drive there, so that it cannot come second.
  if slow or keys.isRecent("trip") then world.destination = gps.report() end
  if slow then world.stations = stations.report() end
  if listened and vehicle and not paused then
    world.origin, world.boxes = boxes.around(vehicle)
  end
  open:send("world", world)
end

local function connect()
  local _, port = link.ports()
  local reason
  open, reason = link.open(port)
  if not open then log("W", "beampilot", ("cannot open port %d: %s"):format(port, reason)) end
end

function M.onUpdate()
  local now = os.clockhp()
  if not open and due.open(now) then connect() end
  if not open then return end
  open:receive(handlers, greet)
  local vehicle, paused = getPlayerVehicle(0), simTimeAuthority.getPause()
  camera.update(hasBridge() and lens or "none", vehicle, paused)
  gps.hide(camera.isWanted())
  if not camera.isWanted() then drawing.draw() end
  report(now, vehicle, paused)
  if vehicle and hasBridge() and due.signals(now) then
    local nearby = signals.around(vehicle:getPosition())
    if nearby then open:send("signals", nearby) end
  end
end

-- For key bindings and the console: engage, cancel, toggle, faster, slower, trip, camera, or
-- speed with a value in m/s.
function M.press(key, value)
  keys.press(key, value)
  if not hasBridge() then say("beampilot is not running") end
end

-- For key bindings and the console: moves this vehicle's camera, or with no `name` puts it back.
function M.trim(name, change)
  local vehicle = getPlayerVehicle(0)
  if vehicle then say(trims.change(vehicle:getJBeamFilename(), name, change)) end
end

function M.noteTelemetry()
  telemetryAt = os.clockhp()
end

local function letGo()
  camera.update("none", getPlayerVehicle(0), false)
  gps.hide(false)
  if open then open:close() end
  open = nil
end

M.onExtensionUnloaded = letGo
M.onNavgraphReloaded = roads.forget

function M.onClientEndMission()
  roads.forget()
  gps.forget()
end

-- Before Lua is reloaded. The game would carry a hidden interface over into the new VM.
function M.onSerialize()
  letGo()
  return {}
end

return M

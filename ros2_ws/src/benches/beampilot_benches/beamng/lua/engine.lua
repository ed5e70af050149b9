-- The game engine's VM: vehicles as objects, cameras, the interface, the map and the GPS.
local common, host = ...

local strict = common.strict

local M = {shown = "", drawn = 0, interface = true, camera = "orbit", refusals = 0, fov = 45}

local paused, player, view = false, nil, nil
local extension, cameras
local graph, rules, signals, stations = {nodes = {}}, {}, {}, {}

local function object(model, id, x, y, z, roll, pitch, yaw, length, width, height, speed)
  local placed = common.place(x, y, z, roll, pitch, yaw, height)
  local box = strict("OOBB", {
    getCenter = function() return vec3(placed.centre) end,
    getHalfExtents = function() return vec3(width / 2, length / 2, height / 2) end,
  })
  return strict("vehicle", {
    getID = function() return id end,
    getJBeamFilename = function() return model end,
    getPosition = function() return vec3(placed.position) end,
    getVelocity = function() return placed.forward * speed end,
    getDirectionVector = function() return vec3(placed.forward) end,
    getDirectionVectorUp = function() return vec3(placed.up) end,
    getSpawnWorldOOBB = function() return box end,
  }), placed.base.z
end

local ground = 0

local function activeVehiclesIterator()
  local rows, i = host.others(), -1
  return function()
    i = i + 1
    local vehicle = i == 0 and player or rows[i] and object("traffic", unpack(rows[i]))
    if vehicle then return vehicle:getID(), vehicle end
  end
end

local markers = strict("core_groundMarkers", {routePlanner = {path = {}}}, {endWP = true})

function markers.currentlyHasTarget()
  return markers.endWP ~= nil
end

function markers.setPath(targets)
  markers.endWP, markers.routePlanner.path = targets, {}
  for i, target in ipairs(targets or {}) do markers.routePlanner.path[i] = {pos = vec3(target)} end
end

local function draw(_, ...)
  for _, argument in ipairs({...}) do assert(argument) end
  M.drawn = M.drawn + 1
end

common.define({
  getPlayerVehicle = function() return player end,
  activeVehiclesIterator = activeVehiclesIterator,
  be = strict("be", {getSurfaceHeightBelow = function() return ground end}),
  simTimeAuthority = strict("simTimeAuthority", {getPause = function() return paused end}),
  castRayStatic = function(from, along, range)
    return host.ray(from.x, from.y, from.z, along.x, along.y, along.z, range)
  end,
  quatFromDir = function(forward, up) return {forward = forward, up = up} end,
  core_camera = strict("core_camera", {
    getActiveCamName = function() return M.camera end,
    getFovDeg = function() return M.fov end,
    setByName = function(_, name) -- which returns nothing, whether it works or not
      M.refusals = M.refusals - 1
      if M.refusals < 0 then M.camera = name end
    end,
  }),
  ui_visibility = strict("ui_visibility", {
    get = function() return M.interface end,
    set = function(visible) M.interface = visible end,
  }),
  ui_message = function(text) M.shown = text end,
  ColorF = function(...) return {...} end,
  debugDrawer = strict("debugDrawer", {drawSphere = draw, drawCylinder = draw}),
  map = strict("map", {
    getMap = function() return graph end,
    getRoadRules = function() return rules end,
  }),
  core_groundMarkers = markers,
  core_trafficSignals = strict("core_trafficSignals", {
    getMapNodeSignals = function() return signals end,
  }),
  getCurrentLevelIdentifier = function() return "stand_in" end,
  freeroam_facilities = strict("freeroam_facilities", {
    getFacilitiesByType = function(kind) return kind == "gasStation" and stations or nil end,
  }),
  freeroam_gasStations = strict("freeroam_gasStations", {
    gasStationCenterRadius = function(station) return vec3(station.pumps), 5 end,
  }),
  setExtensionUnloadMode = function(name, mode)
    assert(mode == "manual")
    extension = common.file(("lua/ge/extensions/%s.lua"):format((name:gsub("_", "/"))))
    rawset(_G, name, extension)
  end,
})
common.requireFrom("lua/ge")
common.seal({career_career = true})

function M.load(now)
  common.now = now
  common.file("scripts/beampilot/modScript.lua")
  cameras = {beampilot = common.file("lua/ge/extensions/core/cameraModes/beampilot.lua")()}
end

function M.hook(name)
  common.hook(extension, name)
end

-- `...` is the player's vehicle, if there is one.
function M.frame(now, isPaused, ...)
  common.now, paused, player, M.drawn = now, isPaused, nil, 0
  if ... then player, ground = object(...) end
  M.hook("onUpdate")
  view, M.fov = nil, 45
  if player and cameras[M.camera] then
    view = {}
    cameras[M.camera]:update(strict("data", {veh = player, res = view}))
    M.fov = view.fov
  end
end

-- Returns the lens's place, its forward and its up, if the mod's camera is in use.
function M.view()
  if not view then return nil end
  local at, forward, up = view.pos, view.rot.forward, view.rot.up
  return at.x, at.y, at.z, forward.x, forward.y, forward.z, up.x, up.y, up.z
end

local function nodeName(number)
  return ("DR%d_%d"):format(number % 7, number)
end

local function node(number, at, radius)
  local name = nodeName(number)
  graph.nodes[name] = graph.nodes[name] or {pos = at, radius = radius, links = {}}
  return name
end

function M.setRoads(keepLeft, edges, lanes)
  graph, rules = {nodes = {}}, {rightHandDrive = keepLeft}
  for i, edge in ipairs(edges) do
    local inPos, outPos = vec3(unpack(edge, 3, 5)), vec3(unpack(edge, 6, 8))
    local inNode, outNode = node(edge[1], inPos, edge[9]), node(edge[2], outPos, edge[10])
    local links = graph.nodes[outNode].links
    assert(not links[inNode], "the game cannot hold two edges between the same nodes")
    links[inNode] = { -- with no `outNode`, like the game's edge that closes a looped road
      inNode = inNode, inPos = inPos, outPos = outPos, inRadius = edge[9],
      outRadius = edge[10], speedLimit = edge[11], drivability = edge[12], lanes = lanes[i],
      oneWay = not lanes[i]:find("-", 1, true),
    }
  end
  M.hook("onNavgraphReloaded")
end

function M.setSignals(rows)
  signals = {}
  for _, row in ipairs(rows) do
    local from, to = nodeName(row[1]), nodeName(row[2])
    signals[from] = signals[from] or {}
    signals[from][to] = signals[from][to] or {}
    table.insert(signals[from][to], {pos = vec3(unpack(row, 3, 5)), action = row[6]})
  end
end

function M.setStations(list)
  stations = list
end

function M.setTarget(stops)
  markers.setPath(stops[1] and stops or nil)
end

return M

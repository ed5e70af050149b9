-- The driving camera: where it sits, selecting it, and confirming that the game shows it.
local trims = require("beampilot/trims")

local M = {}

local NAME = "beampilot" -- of the file in core/cameraModes
-- Vertical degrees. Narrow just holds the model's road view, and wide its wide view too.
local FIELDS = {narrow = 26, wide = 40}
local HEIGHT, CLEARANCE = 1.22, 0.15 -- m above the road; m ahead of the box, clear of the body
local RETRY, MAX_AGE = 0.25, 0.25 -- s

local lens, wanted = "wide", false
local playerCamera = "orbit"
local hiding = false -- whether it is we who have hidden the interface
local triedAt, placedAt = -math.huge, -math.huge

local function mount(vehicle)
  local trim = trims.of(vehicle:getJBeamFilename())
  local half = vehicle:getSpawnWorldOOBB():getHalfExtents()
  return {
    forward = math.floor((half.y + CLEARANCE + trim.forward) * 1000 + 0.5) / 1000,
    height = HEIGHT + trim.height, pitch = math.rad(trim.pitch), yaw = math.rad(trim.yaw),
  }
end

-- Sets the game's camera `result` for this frame. It is rigid with the body.
function M.place(vehicle, result)
  local box, at = vehicle:getSpawnWorldOOBB(), mount(vehicle)
  local forward, up = vehicle:getDirectionVector(), vehicle:getDirectionVectorUp()
  local level = forward * math.cos(at.yaw) + up:cross(forward) * math.sin(at.yaw)
  local cos, sin = math.cos(at.pitch), math.sin(at.pitch)
  result.pos = box:getCenter() + forward * at.forward + up * (at.height - box:getHalfExtents().z)
  result.rot = quatFromDir(level * cos - up * sin, up * cos + level * sin)
  result.fov = FIELDS[lens]
  placedAt = os.clockhp()
end

-- Selecting a camera returns nothing, and can fail while a vehicle loads.
local function select(name)
  if os.clockhp() - triedAt < RETRY then return end
  triedAt = os.clockhp()
  core_camera.setByName(0, name, false)
end

local function hideInterface(hide, paused)
  if hide and ui_visibility.get() then
    ui_visibility.set(false)
    hiding = true
  elseif hiding and not hide then
    if not ui_visibility.get() then ui_visibility.set(true) end
    hiding = paused -- the game's map hides it again, as it found it, on opening and on closing
  end
end

-- Each frame. A paused game is the player's, with its menus and its map.
function M.update(asked, vehicle, paused)
  local wants = asked ~= "none" and vehicle ~= nil
  if wants ~= wanted then triedAt = -math.huge end
  wanted, lens = wants, FIELDS[asked] and asked or lens
  local active = vehicle and core_camera.getActiveCamName(0)
  if wanted and not paused and active ~= NAME then
    playerCamera = active or playerCamera
    select(NAME)
  elseif not wanted and active == NAME then
    select(playerCamera)
    playerCamera = "orbit" -- which every vehicle has, should this one lack the player's
  end
  hideInterface(wanted and not paused and core_camera.getActiveCamName(0) == NAME, paused)
end

function M.isWanted()
  return wanted
end

function M.report(vehicle)
  local active = wanted and core_camera.getActiveCamName(0) == NAME and not ui_visibility.get()
    and os.clockhp() - placedAt < MAX_AGE and math.abs(core_camera.getFovDeg() - FIELDS[lens]) < 0.1
  local view = vehicle and mount(vehicle) or {forward = 0, height = HEIGHT, pitch = 0, yaw = 0}
  view.active, view.wide, view.fov = active, lens == "wide", math.rad(FIELDS[lens])
  return view
end

return M

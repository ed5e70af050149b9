-- The player's GPS target, and keeping its arrows off the road while the driving camera looks.
local link = require("beampilot/link")

local M = {}

local MAX_STOPS, MAX_POINTS = 32, 1200 -- which fit a packet

local hidden -- the target, while the game has been made to forget it

local function place(target)
  if type(target) ~= "string" then return vec3(target) end
  local node = map.getMap().nodes[target]
  return node and node.pos
end

local function hasTarget()
  return core_groundMarkers and core_groundMarkers.currentlyHasTarget()
end

local function read()
  local found = {stops = {}, path = {}}
  if not hasTarget() then return found end
  local targets = core_groundMarkers.endWP
  for i = math.max(#targets - MAX_STOPS, 0) + 1, #targets do
    local at = place(targets[i])
    if at then link.append(found.stops, at.x, at.y, at.z) end
  end
  local path = core_groundMarkers.routePlanner.path
  -- A longer one is thinned, and keeps its end.
  local stride = math.ceil(#path / MAX_POINTS)
  for i = 1, #path do
    local at = path[i].pos
    if (#path - i) % stride == 0 then link.append(found.path, at.x, at.y, at.z) end
  end
  return found
end

function M.report()
  return hidden and hidden.report or read()
end

-- The game's own switches for the arrows are saved settings, which a crash would leave off.
function M.hide(hide)
  if hide and hasTarget() then
    hidden = {report = read(), targets = core_groundMarkers.endWP}
    core_groundMarkers.setPath(nil)
  elseif hidden and not hide then
    if not hasTarget() then core_groundMarkers.setPath(hidden.targets) end
    hidden = nil
  end
end

function M.forget()
  hidden = nil
end

return M

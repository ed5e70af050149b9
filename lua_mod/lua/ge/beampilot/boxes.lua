-- The vehicles around the player's, as oriented boxes. A vehicle's own VM would miss parked ones.
local link = require("beampilot/link")

local M = {}

local RANGE, MAX_BOXES = 300, 64 -- m; the nearest are kept
local MAX_SAG = 0.5 -- m between the box's underside and the road

local function append(rows, vehicle, isOurs)
  local box = vehicle:getSpawnWorldOOBB()
  local half, velocity = box:getHalfExtents(), vehicle:getVelocity()
  local forward, up = vehicle:getDirectionVector(), vehicle:getDirectionVectorUp()
  local under = box:getCenter() - up * half.z
  if isOurs then -- the box is of the body as built, before it settles on its springs
    local road = be:getSurfaceHeightBelow(box:getCenter())
    if math.abs(road - under.z) < MAX_SAG then under.z = road end
  end
  link.append(
    rows, vehicle:getID(), under.x, under.y, under.z, forward.x, forward.y, forward.z,
    up.x, up.y, up.z, 2 * half.y, 2 * half.x, 2 * half.z, velocity:dot(forward)
  )
end

-- Returns the position that telemetry gives for `ours`, and rows of boxes with ours first.
function M.around(ours)
  local origin, others = ours:getPosition(), {}
  for id, vehicle in activeVehiclesIterator() do
    local distance = vehicle:getPosition():distance(origin)
    if id ~= ours:getID() and distance < RANGE then
      others[#others + 1] = {vehicle = vehicle, distance = distance}
    end
  end
  table.sort(others, function(a, b) return a.distance < b.distance end)
  local rows = {}
  append(rows, ours, true)
  for i = 1, math.min(#others, MAX_BOXES) do append(rows, others[i].vehicle) end
  return link.append({}, origin.x, origin.y, origin.z), rows
end

return M

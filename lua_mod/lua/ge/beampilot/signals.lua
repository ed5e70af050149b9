-- The traffic lights and signs near the player.
local link = require("beampilot/link")
local roads = require("beampilot/roads")

local M = {}

local RANGE, MAX_SIGNALS = 200, 600 -- m; as many as fit a packet

-- Returns nil until the bridge has asked for the map, whose node numbers these refer to.
function M.around(position)
  if not roads.isSent() then return nil end
  local near = {}
  local all = core_trafficSignals and core_trafficSignals.getMapNodeSignals() or {}
  for from, onward in pairs(all) do
    for to, signals in pairs(onward) do
      for _, signal in ipairs(signals) do
        local distance = signal.pos:distance(position)
        if distance < RANGE and roads.number(from) and roads.number(to) then
          near[#near + 1] = {from = from, to = to, signal = signal, distance = distance}
        end
      end
    end
  end
  table.sort(near, function(a, b) return a.distance < b.distance end)
  local rows = {}
  for i = 1, math.min(#near, MAX_SIGNALS) do
    local each, at = near[i], near[i].signal.pos
    link.append(
      rows, roads.number(each.from), roads.number(each.to), at.x, at.y, at.z, each.signal.action
    )
  end
  return {map = roads.id(), signals = rows}
end

return M

-- The level's filling and charging stations.
local link = require("beampilot/link")

local M = {}

function M.report()
  local found = {}
  -- In a career fuel costs money, and filling the tank from outside would be cheating.
  if career_career and career_career.isActive() then return found end
  local level = getCurrentLevelIdentifier() or ""
  if level == "" or not (freeroam_facilities and freeroam_gasStations) then return found end
  for _, station in ipairs(freeroam_facilities.getFacilitiesByType("gasStation") or {}) do
    local at = freeroam_gasStations.gasStationCenterRadius(station)
    if at.x == at.x then -- NaN for a station whose pumps are missing
      found[#found + 1] = {
        at = link.append({}, at.x, at.y, at.z), fuels = station.energyTypes or {"any"},
      }
    end
  end
  return found
end

return M

-- The fuel tanks and batteries. The dashboard's gauge reads zero with the ignition off.
local M = {}

local FUELS = {gasoline = true, diesel = true, kerosine = true, electricEnergy = true}

-- Returns the level from 0 to 1, and the kinds of fuel.
function M.read()
  local stored, capacity, kinds = 0, 0, {}
  for _, tank in pairs(energyStorage.getStorages()) do
    if FUELS[tank.energyType] then
      stored, capacity = stored + tank.storedEnergy, capacity + tank.energyCapacity
      kinds[#kinds + 1] = tank.energyType
    end
  end
  return capacity > 0 and clamp(stored / capacity, 0, 1) or 1, kinds
end

function M.fill()
  for _, tank in pairs(energyStorage.getStorages()) do
    if FUELS[tank.energyType] then tank:setRemainingRatio(1) end
  end
end

return M

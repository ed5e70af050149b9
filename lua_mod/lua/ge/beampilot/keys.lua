-- The player's key presses. Each is numbered and reported for a while, so that none is lost.
local M = {}

local MEMORY = 0.5 -- s

local presses, count = {}, 0

function M.press(key, value)
  count = count + 1
  presses[#presses + 1] = {
    number = count, key = tostring(key), value = tonumber(value) or 0, at = os.clockhp(),
  }
end

function M.recent()
  while presses[1] and os.clockhp() - presses[1].at > MEMORY do table.remove(presses, 1) end
  return presses
end

function M.isRecent(key)
  for _, press in ipairs(presses) do
    if press.key == key then return true end
  end
  return false
end

function M.count()
  return count
end

return M

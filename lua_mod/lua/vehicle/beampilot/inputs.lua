-- Takes the game's inputs for ourselves, and gives them back. An input holds until overwritten.
local player = require("beampilot/player")

local M = {SOURCE = "beampilot"}

local held = {} -- for each input that we write: "shared" or "alone"

-- Each of the game's filters goes on from where it last was, which may be full lock an hour ago.
local function handOver(name, filter)
  local state, now = input.state[name], electrics.values[name .. "_input"] or 0
  state.smootherKBD:set(filter == FILTER_KBD and now or 0)
  state.smootherPAD:set(filter == FILTER_KBD and 0 or now) -- which FILTER_AI shares
end

-- A shared input still follows the player's devices, of which the virtual wheel is one.
function M.write(name, value, shared)
  local hold = shared and "shared" or "alone"
  if held[name] ~= hold then
    handOver(name, FILTER_AI)
    -- Otherwise each tremor of the player's wheel would overwrite ours for a frame.
    input.setAllowedInputSource(name, not shared and M.SOURCE or nil, true)
    held[name] = hold
  end
  -- The one filter that the player's steering assists never touch.
  input.event(name, value, FILTER_AI, nil, nil, nil, M.SOURCE)
end

-- Puts back what the player is pressing now, which the game has been ignoring.
function M.free(name)
  if not held[name] then return end
  held[name] = nil
  input.setAllowedInputSource(name, nil)
  -- A key means full lock, which must come on gradually. A wheel's next event is direct again.
  local value = player.inputs[name]
  local filter = math.abs(value) == 1 and FILTER_KBD or FILTER_PAD
  handOver(name, filter)
  input.event(name, value, filter, nil, nil, nil, M.SOURCE)
end

return M

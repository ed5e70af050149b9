-- The indicator switch: 1 left, -1 right, 0 off. The lamps flash, so they are never read.
local M = {}

local asked

function M.side()
  local values = electrics.values -- the hazard lights set both, which cancel
  return (values.signal_left_input == 1 and 1 or 0) - (values.signal_right_input == 1 and 1 or 0)
end

function M.ask(side)
  asked = side
end

-- The game has only toggles, and shows their effect a frame later. So there is one a frame.
function M.frame()
  local side = asked
  asked = nil
  if side == nil or side == M.side() then return end
  if side == 1 then
    electrics.toggle_left_signal()
  elseif side == -1 then
    electrics.toggle_right_signal()
  else
    electrics.stop_turn_signal()
  end
end

return M

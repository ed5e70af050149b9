-- The player's own wheel and pedals. The game keeps each source's last value, even a blocked one.
local M = {inputs = {steering = 0, throttle = 0, brake = 0}}

local PEDAL_PLAY, WHEEL_PLAY = 0.05, 0.03 -- of full travel
local MEMORY = 0.3 -- s for which a touch is reported, so that no lost packet hides it
local ECHO_MARGIN, ECHO_FADE = 0.1, 0.5 -- of full travel, and that each second
local FULL = 0.99 -- a key gives this or nothing

local clock, rested = 0, 0
local touched = {}
local echoes -- for each input, the range that the bridge's virtual wheel may be sending

local function own(name)
  local value = (input.lastInputs["local"] or {})[name] or 0
  local echo = echoes and echoes[name]
  if not echo then return value end
  -- A virtual wheel that dies leaves its last value behind, however the commands go on.
  local isEcho = value == echo.last or value >= echo.low and value <= echo.high
  echo.last = isEcho and value or nil
  return isEcho and 0 or value
end

local function touching(name)
  return clock - (touched[name] or -math.huge) < MEMORY
end

function M.reset()
  touched, echoes = {}, nil
  rested = own("steering")
end

-- The virtual wheel reaches the game as the player's. What matches recent commands is not theirs.
function M.expect(sent)
  if not sent then
    echoes = nil
    return
  end
  echoes = echoes or {}
  for name in pairs(M.inputs) do
    local echo = echoes[name] or {low = math.huge, high = -math.huge}
    echo.low = math.min(echo.low + ECHO_FADE / 100, sent[name] - ECHO_MARGIN)
    echo.high = math.max(echo.high - ECHO_FADE / 100, sent[name] + ECHO_MARGIN)
    echoes[name] = echo
  end
end

-- With no commands to go by, the virtual wheel could be sending anything short of a key press.
function M.expectAnything()
  for _, echo in pairs(echoes or {}) do
    echo.low, echo.high = math.min(echo.low, -FULL), math.max(echo.high, FULL)
  end
end

function M.step(dt)
  clock = clock + dt
  local inputs = M.inputs
  for name in pairs(inputs) do inputs[name] = own(name) end
  if inputs.brake > PEDAL_PLAY then touched.brake = clock end
  if inputs.throttle > PEDAL_PLAY then touched.throttle = clock end

  -- A wheel left at an angle is not steering, nor is one on its way back to the centre.
  local steering = inputs.steering
  local outward = math.abs(steering) - (steering * rested > 0 and math.abs(rested) or 0)
  if outward > WHEEL_PLAY or math.abs(steering) >= FULL then
    touched.steering, rested = clock, steering
  elseif outward < 0 or steering * rested <= 0 then
    rested = outward < 0 and steering or 0
  end
end

function M.notePulledParkingBrake()
  touched.brake = clock
end

function M.isBraking() return touching("brake") end
function M.isSteering() return touching("steering") end
function M.isAccelerating() return touching("throttle") end

return M

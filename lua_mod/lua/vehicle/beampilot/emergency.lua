-- Emergency braking that overrides the player's accelerator, until they floor it anew.
-- A key is always at full travel, so one that is already held is no kick-down.
local inputs = require("beampilot/inputs")
local motion = require("beampilot/motion")
local player = require("beampilot/player")

local M = {}

local TIMEOUT = 0.25 -- s of the game's time
local FLOORED = 0.9 -- of the accelerator's travel
local ROLLING = 0.3 -- m/s; in arcade mode the brake would reverse a car that is slower

local asked, age = 0, 0
local braking, wasFloored, overruled = false, false, false

function M.ask(brake)
  asked, age = brake or 0, 0
end

-- `driven` is whether the bridge has the pedals anyway, and has just written them.
function M.step(dt, driven)
  age = age + dt
  local wanted, floored = asked > 0 and age < TIMEOUT, player.inputs.throttle >= FLOORED
  overruled = wanted and (overruled or floored and not wasFloored)
  wasFloored = floored
  local was = braking
  braking = wanted and not overruled
  if braking then
    inputs.write("throttle", 0)
    inputs.write("brake", motion.speed > ROLLING and math.max(asked, player.inputs.brake) or 0)
  elseif was and not driven then
    inputs.free("throttle")
    inputs.free("brake")
  end
end

return M

-- Stops the car on its present arc, when commands have stopped.
local motion = require("beampilot/motion")

local M = {}

local DECEL = 3.5 -- m/s^2
local FIRST_BRAKE, BRAKE_GAIN = 0.3, 0.2 -- of the pedal; that each second, for each m/s^2 short
local BRAKE_LAG = 0.35 -- s before the deceleration says anything about the pedal
local BEND_MEMORY, SMOOTHING = 0.7, 0.05 -- s; it holds the bend, not the last small correction
-- A slowing car turns tighter on a fixed wheel. These correct curvature, heading and offset.
local GAINS = {0.8, 2.5, 1.5}
local MIN_SPEED = 2.0 -- m/s; below it, the yaw rate says nothing of curvature

local bend, curvature, decel, lastSpeed = 0, 0, 0, 0

local function lagged(value, target, dt, time)
  return target + (value - target) * math.exp(-dt / time)
end

function M.reset()
  bend, curvature, decel, lastSpeed = 0, 0, 0, nil
end

function M.watch(dt)
  if dt <= 0 then return end
  local speed = math.abs(motion.speed)
  if speed > MIN_SPEED then
    curvature = lagged(curvature, motion.yawRate / motion.speed, dt, SMOOTHING)
  end
  bend = lagged(bend, curvature, dt, BEND_MEMORY)
  decel = lagged(decel, ((lastSpeed or speed) - speed) / dt, dt, SMOOTHING)
  lastSpeed = speed
end

-- Returns a function of dt that gives the steering and the brake, starting from `command`.
function M.begin(command)
  local wanted, heading, offset, time = bend, 0, 0, 0
  local brake = math.max(FIRST_BRAKE, command.brake)
  return function(dt)
    local lacking = math.abs(motion.speed) > MIN_SPEED and wanted - curvature or 0
    heading = heading + lacking * dt
    offset = offset + heading * dt
    local correction = GAINS[1] * lacking + GAINS[2] * heading + GAINS[3] * offset
    time = time + dt
    if time > BRAKE_LAG then -- harder braking that was under way goes on
      brake = clamp(brake + BRAKE_GAIN * (DECEL - decel) * dt, command.brake, 1)
    end
    return clamp(command.steering + command.gain * correction, -1, 1), brake
  end
end

return M

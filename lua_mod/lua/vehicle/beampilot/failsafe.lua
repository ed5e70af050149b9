-- Stops the car on its present arc, when commands have stopped.
local motion = require("beampilot/motion")

local M = {}

local DECEL = 3.5 -- m/s^2
local FIRST_BRAKE, BRAKE_GAIN = 0.3, 0.2 -- of the pedal; that each second, for each m/s^2 short
local BRAKE_LAG = 0.35 -- s before the deceleration says anything about the pedal
local BEND_MEMORY, SMOOTHING = 0.7, 0.05 -- s; it holds the bend, not the last small correction
-- A typical car's understeer over its wheelbase, in s^2/m^2, and what each m/s^2 of braking takes.
local UNDERSTEER, UNDERSTEER_PER_DECEL, MAX_DECEL = 0.0009, 0.00016, 10
-- These correct curvature, heading and offset. Braking at speed makes the car oversteer, so the
-- second set is added for each unit of understeer that it has taken.
local GAINS, BRAKING_GAINS = {0.8, 2.5, 1.5}, {0.5, 1.0, 0.3}
local MIN_SPEED = 2.0 -- m/s; below it, the yaw rate says nothing of curvature

local bend, curvature, decel, lastSpeed = 0, 0, 0, 0

local function lagged(value, target, dt, time)
  return target + (value - target) * math.exp(-dt / time)
end

-- Returns the steering that understeer adds, over what geometry needs, and what braking took.
local function understeer()
  local lost = UNDERSTEER_PER_DECEL * clamp(decel, 0, MAX_DECEL) * motion.speed ^ 2
  return UNDERSTEER * motion.speed ^ 2 - lost, lost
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
  local firstUndersteer = understeer()
  return function(dt)
    local lacking = math.abs(motion.speed) > MIN_SPEED and wanted - curvature or 0
    heading = heading + lacking * dt
    offset = offset + heading * dt
    local presentUndersteer, lost = understeer()
    -- A slowing car turns tighter on a fixed wheel.
    local correction = wanted * (presentUndersteer - firstUndersteer)
    for index, fault in ipairs({lacking, heading, offset}) do
      correction = correction + (GAINS[index] + BRAKING_GAINS[index] * lost) * fault
    end
    time = time + dt
    if time > BRAKE_LAG then -- harder braking that was under way goes on
      brake = clamp(brake + BRAKE_GAIN * (DECEL - decel) * dt, command.brake, 1)
    end
    return clamp(command.steering + command.gain * correction, -1, 1), brake
  end
end

return M

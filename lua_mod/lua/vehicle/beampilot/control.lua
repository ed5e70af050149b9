-- Decides who has the controls: the player, the bridge, or the failsafe.
-- The bridge numbers its engagements. One that has ended here is never obeyed again.
local emergency = require("beampilot/emergency")
local failsafe = require("beampilot/failsafe")
local gearbox = require("beampilot/gearbox")
local inputs = require("beampilot/inputs")
local motion = require("beampilot/motion")
local player = require("beampilot/player")

local M = {}

local TIMEOUT = 0.25 -- s of the game's time, so that a pause does not count
local REST_SPEED, MAX_SWEEP_SPEED = 0.1, 0.5 -- m/s
local PARKING_TIME = 0.5 -- s at rest, before the failsafe lets go
local NOTHING = {steering = 0, throttle = 0, brake = 0}

local command -- the one in force; nil while the player drives
local ended, age, rested = 0, 0, 0
local stopping -- the failsafe's steering and brake, while it has the car
local wanted = NOTHING

function M.isObeying() return command ~= nil and not stopping end
function M.isFailsafe() return stopping ~= nil end

function M.reset()
  ended = 0
  player.reset()
  failsafe.reset()
end

function M.release()
  if not command then return end
  ended, command, stopping = command.engagement, nil, nil
  for name in pairs(NOTHING) do inputs.free(name) end
  gearbox.giveBack()
end

function M.close()
  M.release()
  emergency.ask(0)
  emergency.step(0, false)
end

local function asInputs(steering, throttle, brake)
  return {steering = -steering, throttle = throttle, brake = brake} -- the game's right is positive
end

function M.take(next)
  emergency.ask(next.emergency)
  local sent = next.mode == "off" and NOTHING or asInputs(next.steering, next.throttle, next.brake)
  player.expect(next.wheel and (next.mode == "sweep" and NOTHING or sent))
  local current = command and command.engagement or 0
  -- A bridge that has just started has engagement 0, so it cannot let go of a car in failsafe.
  if next.engagement < current or next.engagement <= ended then return end
  if next.mode == "off" then return M.release() end
  -- Commands that merely resume do not undo the failsafe. The stack may take the stop over.
  if stopping and next.engagement == current and next.mode == "drive" then return end
  command, wanted, age, stopping = next, sent, 0, nil
end

local function write()
  if command.mode == "sweep" then return inputs.write("steering", wanted.steering) end
  local throttle, brake = wanted.throttle, wanted.brake
  if player.inputs.throttle > 0 and player.isAccelerating() then
    throttle, brake = math.max(throttle, player.inputs.throttle), 0
  end
  local geared = {steering = wanted.steering}
  geared.throttle, geared.brake = gearbox.pedals(throttle, brake)
  -- The virtual wheel knows nothing of the gearbox, so we take over wherever that matters.
  local byWheel = command.wheel and not stopping and gearbox.passesPedals()
  -- The stack may be stopping because the wheel has died, so a stop goes both ways.
  local wheelAlone = byWheel and command.mode == "drive"
  for name, value in pairs(geared) do
    if wheelAlone then inputs.free(name) else inputs.write(name, value, byWheel) end
  end
end

local function mustLetGo()
  if player.isBraking() or player.isSteering() then return true end
  if command.mode == "sweep" then
    return player.isAccelerating() or math.abs(motion.speed) > MAX_SWEEP_SPEED or age > TIMEOUT
  end
  return stopping and (player.isAccelerating() or rested > PARKING_TIME)
end

local function follow(dt)
  if mustLetGo() then return M.release() end
  if age > TIMEOUT - 1e-6 and not stopping and command.mode ~= "sweep" then
    stopping, rested = failsafe.begin(command), 0
    player.expectAnything()
  end
  age = age + dt
  if stopping then
    local steering, brake = stopping(dt)
    wanted = asInputs(steering, 0, brake)
    rested = math.abs(motion.speed) < REST_SPEED and rested + dt or 0
  end
  write()
end

local function hasPedals() return command ~= nil and command.mode ~= "sweep" end

function M.step(dt)
  player.step(dt)
  failsafe.watch(dt)
  if command then follow(dt) end
  emergency.step(dt, hasPedals())
end

function M.frame(dt)
  if not hasPedals() then return gearbox.idle() end
  if stopping and rested > 0 then
    gearbox.work(dt, "park", true, false) -- a car let go in Drive would creep away
  else
    local pulling = wanted.brake == 0 and wanted.throttle > 0 or player.isAccelerating()
    gearbox.work(dt, command.gear, command.parkingBrake, pulling)
  end
  write()
  emergency.step(0, true)
end

return M

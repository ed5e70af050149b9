-- Fills the packet that protocols/beampilotTelemetry.lua declares.
local control = require("beampilot/control")
local gearbox = require("beampilot/gearbox")
local geometry = require("beampilot/geometry")
local indicators = require("beampilot/indicators")
local link = require("beampilot/link")
local motion = require("beampilot/motion")
local player = require("beampilot/player")

local M = {}

local MAGIC = 0x544c5042 -- "BPLT"
local GEARS = {drive = 0, reverse = 1, park = 2, neutral = 3}

local function bits(...)
  local sum = 0
  for i = 1, select("#", ...) do
    if select(i, ...) then sum = sum + 2 ^ (i - 1) end
  end
  return sum
end

-- Controllers set these to true, and the game turns some of them into numbers.
local function isOn(value)
  return value == true or type(value) == "number" and value > 0
end

function M.fill(packet, session)
  local values, side = electrics.values, indicators.side()
  packet.magic, packet.protocol = MAGIC, link.PROTOCOL
  packet.vehicle, packet.session, packet.sequence = obj:getId(), session.id, session.sequence
  packet.flags = bits(
    control.isObeying(), control.isFailsafe(), player.isBraking(), player.isSteering(),
    player.isAccelerating(), side == 1, side == -1, gearbox.isParkingBrakeOn(),
    isOn(values.absActive) or isOn(values.tcsActive) or isOn(values.escActive)
  )
  packet.time = session.time
  local at, velocity, forward, up = obj:getPosition(), motion.velocity, motion.forward, motion.up
  packet.x, packet.y, packet.z = at.x, at.y, at.z
  packet.velocityX, packet.velocityY, packet.velocityZ = velocity.x, velocity.y, velocity.z
  packet.forwardX, packet.forwardY, packet.forwardZ = forward.x, forward.y, forward.z
  packet.upX, packet.upY, packet.upZ = up.x, up.y, up.z
  -- The game counts the steering wheel positive to the left, and the input positive to the right.
  packet.steering = (values.steering or 0) / session.geometry.lock
  packet.steeringInput = -(values.steering_input or 0)
  packet.wheelAngle = geometry.wheelAngle(forward, motion.left)
  packet.playerSteering = -player.inputs.steering
  packet.playerThrottle, packet.playerBrake = player.inputs.throttle, player.inputs.brake
  packet.damage = beamstate.damage or 0
  packet.gear, packet.dropped = GEARS[gearbox.selected()], session.link.dropped
end

return M

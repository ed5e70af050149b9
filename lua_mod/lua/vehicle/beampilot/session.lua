-- One stay of the player in this vehicle, from being seated until leaving or a reset.
-- Its socket has no fixed port, so an abandoned vehicle has nothing to hold on to.
local checks = require("beampilot/checks")
local control = require("beampilot/control")
local every = require("beampilot/every")
local gearbox = require("beampilot/gearbox")
local geometry = require("beampilot/geometry")
local indicators = require("beampilot/indicators")
local link = require("beampilot/link")
local motion = require("beampilot/motion")
local tanks = require("beampilot/tanks")
local telemetry = require("beampilot/telemetry")

local M = {}

local MAX_AGE = 0.25 -- s of the game's time, of the telemetry that a command answers
local MAX_SILENCE = 0.25 -- s without the game asking for telemetry: protocols were switched off
local BRIDGE_MEMORY = 1.0 -- s

local session
local lastId = 0
local silence = math.huge

local function isNext(command)
  local last = session.command
  return command.session == session.id
    and math.abs(session.time - command.time) <= MAX_AGE
    and (not last or command.time > last.time
      or command.time == last.time and command.sequence > last.sequence)
end

-- The bridge repeats a press, in case a packet is lost, and numbers it so that it counts once.
local function once(action)
  local done
  return function(message)
    if message.session ~= session.id or message.number == done then return end
    done = message.number
    action(message)
  end
end

local handlers = {
  command = {
    fields = {
      session = checks.whole, time = checks.number(0, 1e9), sequence = checks.whole,
      engagement = checks.whole, mode = checks.oneOf("off", "drive", "stop", "sweep"),
      steering = checks.number(-1, 1), throttle = checks.number(0, 1), brake = checks.number(0, 1),
      gear = checks.oneOf("drive", "reverse", "park", "neutral"), parkingBrake = checks.flag,
      gain = checks.number(0, 1000), wheel = checks.flag,
      emergency = checks.optional(checks.number(0, 1)),
    },
    run = function(command)
      if isNext(command) then
        session.command = command
        control.take(command)
      else
        session.link.dropped = session.link.dropped + 1
      end
    end,
  },
  blinker = {
    fields = {session = checks.whole, number = checks.whole, side = checks.oneOf(-1, 0, 1)},
    run = once(function(message) indicators.ask(message.side) end),
  },
  refuel = {fields = {session = checks.whole, number = checks.whole}, run = once(tanks.fill)},
}

local function begin()
  local opened = link.open(0)
  if not opened then return end
  -- From the wall clock, so that a reloaded VM does not repeat the number of the one before it.
  lastId = math.max(lastId + 1, math.floor(os.clockhp() * 1000)) % 2 ^ 32
  session = {
    id = lastId, link = opened, time = 0, sequence = 0, geometry = geometry.measure(),
    slowly = every(1.0), quickly = every(0.05),
  }
  motion.reset()
  control.reset()
end

function M.finish(wasReset)
  if not session then return end
  control.close()
  gearbox.giveBack(wasReset)
  session.link:close()
  session = nil
end

local function describe()
  local heard = session.command and session.time - session.command.time < BRIDGE_MEMORY
  local slowly, quickly = session.slowly(session.time), session.quickly(session.time)
  if slowly or quickly and not heard then
    local level, fuels = tanks.read()
    session.link:send("vehicle", {
      vehicle = obj:getId(), session = session.id, geometry = session.geometry,
      fuel = level, fuels = fuels,
    })
  end
  if slowly then
    obj:queueGameEngineLua("if beampilot_main then beampilot_main.noteTelemetry() end")
  end
end

-- Each graphics frame, in every vehicle.
function M.frame(dt)
  silence = silence + dt
  if not playerInfo.firstPlayerSeated or silence > MAX_SILENCE then return M.finish() end
  if not session then begin() end
  if not session then return end
  control.frame(dt)
  indicators.frame()
  describe()
end

-- Each telemetry packet. Commands are read here, so that they are in place for the next frame.
function M.step(packet, dt)
  silence = 0
  if not session then return end -- the game then sends zeros
  session.time, session.sequence = session.time + dt, (session.sequence + 1) % 2 ^ 32
  motion.step(dt)
  session.link:receive(handlers)
  control.step(dt)
  telemetry.fill(packet, session)
end

return M

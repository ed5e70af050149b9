-- Works the gear selector, the parking brake and the starter.
--
-- In arcade mode the brake selects reverse at rest, where the pedals swap. So an automatic is
-- driven in realistic mode. A manual needs arcade mode to change its gears and work its clutch,
-- so it has that mode while it rolls or pulls, and comes to rest in realistic neutral.
local inputs = require("beampilot/inputs")
local motion = require("beampilot/motion")
local player = require("beampilot/player")

local M = {}

local SHIFT_SPEED = 0.3 -- m/s
local COAST_SPEED = 2.5 -- m/s; arcade mode selects reverse below 2
local HOLDING_BRAKE = 0.3 -- of the pedal, while the gear is wrong
local SHIFT_TIME, STARTER_TIME = 1.0, 3.0 -- s; asking again any sooner would start them afresh
local SELECTOR = {reverse = -1, neutral = 0, park = 1, drive = 2}
local LETTERS = {R = "reverse", N = "neutral", P = "park"}
local SHIFTS_ITSELF = {D = true, S = true}

local playerMode -- the gearbox mode to give back
local lever -- a manual's gear as we keep it, even while it waits in neutral
local askedMode, askedPark, askedParkingBrake
local leftParkingBrake = false -- whether we last put it on
local sinceShift, sinceStarter = math.huge, math.huge
local selected, inGear = "neutral", true

-- Returns an automatic's letter, or nil. Props have a controller without a gearbox.
local function letter()
  local main = controller.mainController
  local state = main and main.getState and main.getState()
  return state and state.grb_mde
end

local function read()
  local shown, index = letter(), electrics.values.gearIndex or 0
  if shown then return LETTERS[shown] or "drive" end
  return lever or index < 0 and "reverse" or index > 0 and "drive" or "neutral"
end

-- The game shows a new mode only on the next frame, but uses it for the pedals written in this one.
local function setMode(mode)
  if electrics.values.gearboxMode ~= mode then
    controller.mainController.setGearboxMode(mode)
    sinceShift = math.huge
  end
  askedMode = mode
end

local function shift(gear)
  if sinceShift < SHIFT_TIME then return end
  sinceShift, askedPark = 0, gear == "park"
  controller.mainController.shiftToGearIndex(SELECTOR[gear])
end

local function isParked(gear)
  return gear == "park" or gear == "neutral"
end

local function shiftAutomatic(gear, mayShift)
  setMode("realistic")
  -- Without a P, the game answers with N, and asking again changes nothing.
  local there = gear == "drive" and SHIFTS_ITSELF[letter()]
    or gear ~= "drive" and (read() == gear or gear == "park" and askedPark and isParked(read()))
  if there then
    sinceShift = math.huge
  elseif mayShift then
    shift(gear)
  end
end

local function findNeutral(index)
  if math.abs(index) > 1 and powertrain.getDevicesByType("sequentialGearbox")[1] then
    -- It takes neutral only from first, and goes there a gear at a time.
    controller.mainController.shiftToGearIndex(index > 0 and 1 or -1)
  elseif index ~= 0 then
    shift("neutral")
  end
end

local function shiftManual(gear, mayShift, pulling)
  lever = mayShift and (isParked(gear) and "neutral" or gear) or read()
  local moving = pulling and lever == gear or math.abs(motion.speed) > COAST_SPEED
  local index = electrics.values.gearIndex or 0
  -- With the wrong gear still in, the pedals would be swapped the wrong way.
  if moving and not isParked(lever) and index * SELECTOR[lever] >= 0 then
    return setMode("arcade")
  end
  setMode("realistic")
  findNeutral(index)
end

local function writeParkingBrake(on)
  leftParkingBrake = on
  input.event("parkingbrake", on and 1 or 0, FILTER_DIRECT, nil, nil, nil, inputs.SOURCE)
end

local function setParkingBrake(on)
  if on ~= askedParkingBrake then
    askedParkingBrake = on
    writeParkingBrake(on)
  elseif not on and M.isParkingBrakeOn() then
    player.notePulledParkingBrake()
  end
end

local function startEngine()
  if electrics.values.engineRunning == 0 and sinceStarter > STARTER_TIME then
    sinceStarter = 0
    electrics.setIgnitionLevel(3) -- the game goes back to 2 once it runs
  end
end

-- Each frame while we drive. `pulling` is whether the throttle is wanted.
function M.work(dt, gear, parkingBrake, pulling)
  playerMode = playerMode or electrics.values.gearboxMode
  sinceShift, sinceStarter = sinceShift + dt, sinceStarter + dt
  local resting = math.abs(motion.speed) < SHIFT_SPEED
  local mayShift = resting or not isParked(gear) and motion.speed * SELECTOR[gear] > 0
  if letter() then shiftAutomatic(gear, mayShift) else shiftManual(gear, mayShift, pulling) end
  setParkingBrake(parkingBrake and (resting or askedParkingBrake == true))
  if not isParked(gear) then startEngine() end
  selected = read()
  inGear = selected == gear or isParked(selected) and isParked(gear)
end

-- Each frame while we do not.
function M.idle()
  selected = read()
  -- In arcade mode either pedal drives off, and the game frees only a parking brake that it set.
  if playerMode and (player.isAccelerating() or player.isBraking()) then
    if leftParkingBrake and playerMode == "arcade" then writeParkingBrake(false) end
    M.giveBack(true)
  end
end

-- Arcade mode would take a parked car out of P, so it comes back when the player drives off.
function M.giveBack(evenIfParked)
  local parked = isParked(selected) and askedParkingBrake ~= false
  lever, askedMode, askedPark, askedParkingBrake, inGear = nil, nil, nil, nil, true
  if playerMode and (evenIfParked or not parked) then
    controller.mainController.setGearboxMode(playerMode)
    playerMode = nil
  end
end

-- Returns the throttle and brake inputs that have the effect of `throttle` and `brake`.
function M.pedals(throttle, brake)
  if not inGear then throttle, brake = 0, math.max(brake, HOLDING_BRAKE) end
  if lever == "reverse" and askedMode == "arcade" then return brake, throttle end
  return throttle, brake
end

function M.passesPedals() return inGear and lever ~= "reverse" end
function M.selected() return selected end
function M.isParkingBrakeOn() return input.state.parkingbrake.val > 0.5 end

return M

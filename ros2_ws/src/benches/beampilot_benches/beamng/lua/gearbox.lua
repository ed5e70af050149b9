-- An automatic, a manual or a sequential gearbox, with the game's arcade mode and its trap.
local common, kind, speed = ...

local M = {isSequential = kind == "sequential"}

local LETTERS = {[-1] = "R", [0] = "N", "P", "D"}
local INDICES = {R = -1, N = 0, P = 0, D = 1}
local ROLLING, AUTO_BRAKE = 0.3, 0.3 -- m/s; of the pedal
local SHIFT_FRAMES = 6 -- for a manual, which starts again if it is asked again
local NEUTRAL_FRAMES = 38 -- a sequential waits 0.75 s before it takes neutral

local isManual = kind ~= "automatic"
local mode, letter = "arcade", speed > ROLLING and "D" or "N"
local shifting, framesLeft = nil, 0
local above = M.isSequential and letter == "D" and 2 or 0 -- gears above first, after hard braking

local function gearIndex()
  return INDICES[letter] + above
end

local function shiftToGearIndex(index)
  mode = "realistic"
  if above > 0 then -- one gear at a time, and neutral only from first
    if index ~= 0 and index < gearIndex() then above = above - 1 end
  elseif isManual then
    shifting, framesLeft = index > 0 and "D" or LETTERS[index], SHIFT_FRAMES
    if M.isSequential and index == 0 then framesLeft = NEUTRAL_FRAMES end
  else
    letter = LETTERS[index] or "N"
  end
end

M.controller = common.strict("mainController", {
  shiftToGearIndex = shiftToGearIndex,
  setGearboxMode = function(wanted)
    assert(wanted == "arcade" or wanted == "realistic")
    mode, shifting = wanted, nil
    if mode == "arcade" and letter == "P" then letter = "N" end
  end,
  getState = function()
    return isManual and {grb_bhv = mode, grb_idx = gearIndex()}
      or {grb_bhv = mode, grb_mde = letter}
  end,
})

-- Returns the throttle and brake that the car gets, and the gear's letter.
function M.frame(values, forwardSpeed)
  local throttle, brake = values.throttle_input, values.brake_input
  framesLeft = framesLeft - 1
  if shifting and framesLeft == 0 then letter, shifting = shifting, nil end
  if mode == "arcade" then
    local resting = math.abs(forwardSpeed) < ROLLING
    if resting and brake > 0.1 and throttle == 0 then letter, above = "R", 0 end
    if forwardSpeed > -ROLLING and throttle > 0 and brake == 0 then letter = "D" end
    if letter == "R" and forwardSpeed < ROLLING then throttle, brake = brake, throttle end
    if resting and throttle == 0 then brake = math.max(brake, AUTO_BRAKE) end
  elseif isManual and not shifting and letter ~= "N" and math.abs(forwardSpeed) < ROLLING then
    values.engineRunning = 0 -- nobody works the clutch
  end
  values.gearIndex, values.gearboxMode = gearIndex(), mode
  return throttle, brake, letter
end

return M

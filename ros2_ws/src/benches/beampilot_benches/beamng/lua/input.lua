-- The game's inputs: values that latch, a record of each source, whitelists and filters.
local common, lock = ...

local KBD, PAD, DIRECT, AI = 0, 1, 2, "FILTER_AI"
common.define({FILTER_KBD = KBD, FILTER_PAD = PAD, FILTER_DIRECT = DIRECT, FILTER_AI = AI})
-- Of full lock each second. The pedals' filters are too quick to matter here.
local RATES = {[KBD] = 1.6, [PAD] = 3.0, [DIRECT] = math.huge, [AI] = 4 * 450 / lock}

local M = {allowed = {}}

local function smoother()
  return common.strict("smoother", {state = 0, set = function(self, value) self.state = value end})
end

local state = {}
for _, name in ipairs({"steering", "throttle", "brake", "parkingbrake"}) do
  state[name] = {val = 0, filter = KBD, smootherKBD = smoother(), smootherPAD = smoother()}
end

M.api = common.strict("input", {state = common.strict("input.state", state), lastInputs = {}})

function M.api.event(name, value, filter, _, _, _, source)
  assert(RATES[filter] and value * 0 == 0, "a bad filter or value")
  source = source or "local"
  local last = M.api.lastInputs
  last[source] = last[source] or {}
  last[source][name] = value
  if not M.allowed[name] or M.allowed[name][source] then
    state[name].val, state[name].filter = value, filter
  end
end

function M.api.setAllowedInputSource(name, source, allowed)
  M.allowed[name] = source and (M.allowed[name] or {})
  if source then M.allowed[name][source] = allowed end
end

-- The values stay as they are.
function M.reset()
  M.api.lastInputs = {}
  state.steering.smootherKBD:set(0)
  state.steering.smootherPAD:set(0)
end

function M.frame(values, dt)
  local steering = state.steering
  values.steering_input = clamp(steering.val, -1, 1)
  if steering.filter ~= DIRECT then
    -- Each goes on from where it last was, whatever another filter has done since.
    local used = steering.filter == KBD and steering.smootherKBD or steering.smootherPAD
    local step = RATES[steering.filter] * dt
    used:set(clamp(values.steering_input, used.state - step, used.state + step))
    values.steering_input = used.state
  end
  for _, name in ipairs({"throttle", "brake", "parkingbrake"}) do
    values[name .. "_input"] = clamp(state[name].val, 0, 1)
  end
end

return M

-- Measures the vehicle from its nodes. Lengths run forward and left of the middle of its box.
local M = {}

local DEFAULT_LOCK = 450 -- degrees each way, as the game assumes
local AXLE_DEPTH = 0.5 -- m; wheels this close to the foremost one share its axle

local frontWheels = {}

local function hub(wheel)
  return (obj:getNodePosition(wheel.node1) + obj:getNodePosition(wheel.node2)) * 0.5
end

-- Returns where the front axle is, and the middle of the wheels in the rear half.
local function axles(ahead)
  local first, last = -math.huge, math.huge
  for _, wheel in pairs(wheels.wheels) do
    first, last = math.max(first, ahead(hub(wheel))), math.min(last, ahead(hub(wheel)))
  end
  local rear, count = 0, 0
  frontWheels = {}
  for _, wheel in pairs(wheels.wheels) do
    local place = ahead(hub(wheel))
    if place > first - AXLE_DEPTH then
      frontWheels[#frontWheels + 1] = wheel
    elseif place < (first + last) / 2 then
      rear, count = rear + place, count + 1
    end
  end
  if count == 0 then return 0, 0 end -- a trailer, a prop, or the player on foot
  return first, rear / count
end

-- Returns the mass, how far ahead its centre is, and the inertia in yaw about that centre.
local function weigh(ahead, aside)
  local mass, x, y, squares = 0, 0, 0, 0
  for _, node in pairs(v.data.nodes) do
    local weight, at = obj:getNodeMass(node.cid), obj:getNodePosition(node.cid)
    mass, x, y = mass + weight, x + weight * ahead(at), y + weight * aside(at)
    squares = squares + weight * (ahead(at) ^ 2 + aside(at) ^ 2)
  end
  if mass <= 0 then return 0, 0, 0 end
  return mass, x / mass, squares - (x * x + y * y) / mass
end

function M.measure()
  local forward = obj:getDirectionVector()
  local left = obj:getDirectionVectorUp():cross(forward)
  local centre = obj:getCenterPosition() - obj:getPosition() -- nodes are placed from the latter
  local function ahead(at) return (at - centre):dot(forward) end
  local function aside(at) return (at - centre):dot(left) end
  local front, rear = axles(ahead)
  local mass, massAhead, inertia = weigh(ahead, aside)
  local lock = v.data.input and v.data.input.steeringWheelLock
  return {
    model = tostring(v.data.model), lock = lock and lock ~= 0 and math.abs(lock) or DEFAULT_LOCK,
    length = obj:getInitialLength(), width = obj:getInitialWidth(), height = obj:getInitialHeight(),
    wheelbase = front - rear, rearAxle = -rear, mass = mass, massAhead = massAhead,
    inertia = inertia, centreAhead = centre:dot(forward), centreLeft = centre:dot(left),
  }
end

-- Returns the front wheels' mean angle in radians, left positive. The mean cancels their toe.
function M.wheelAngle(forward, left)
  local sum = 0
  for _, wheel in ipairs(frontWheels) do
    local axle = obj:getNodePosition(wheel.node1) - obj:getNodePosition(wheel.node2)
    local across = axle:dot(left)
    -- A ratio, so that it does not matter which end of the axle comes first.
    if across ~= 0 then sum = sum + math.atan(-axle:dot(forward) / across) end
  end
  return sum / math.max(#frontWheels, 1)
end

return M

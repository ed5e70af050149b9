-- How the vehicle moves, from its axes and velocity alone. The signs of the game's own turn rates
-- and accelerations are not documented, so the mod never reads them.
local M = {}

-- Unstable physics give NaN, which would stay in the failsafe's filters and steer to full lock.
local function finite(value, otherwise)
  return math.abs(value) < math.huge and value or otherwise
end

function M.reset()
  M.forward, M.speed, M.yawRate = nil, 0, 0
end

function M.step(dt)
  local forward, up = obj:getDirectionVector(), obj:getDirectionVectorUp()
  if M.forward and dt > 0 then
    M.yawRate = finite(M.forward:cross(forward):dot(up) / dt, M.yawRate)
  end
  M.forward, M.up, M.left, M.velocity = forward, up, up:cross(forward), obj:getVelocity()
  M.speed = finite(M.velocity:dot(forward), M.speed)
end

return M

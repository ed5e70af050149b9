-- The telemetry packet. The game sends it, if the player has switched other protocols on.
-- Mods share one tree, and beampilot-drive's has a protocols/beampilot.lua.
local link = require("beampilot/link")
local session = require("beampilot/session")

local M = {}

function M.getAddress() return link.HOST end
function M.getPort() return (link.ports()) end
function M.getMaxUpdateRate() return 100 end
function M.isPhysicsStepUsed() return true end

function M.getStructDefinition()
  return [[
    uint32_t magic, protocol, vehicle, session, sequence, flags;
    double time, x, y, z;
    float velocityX, velocityY, velocityZ, forwardX, forwardY, forwardZ, upX, upY, upZ;
    float steering, steeringInput, wheelAngle;
    float playerSteering, playerThrottle, playerBrake, damage;
    uint32_t gear, dropped;
  ]]
end

M.fillStruct = session.step

return M

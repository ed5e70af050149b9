-- What a protocol module never hears of: frames, resets, and the player leaving.
local session = require("beampilot/session")

local M = {}

M.updateGFX = session.frame
M.onExtensionUnloaded = session.finish

function M.onReset()
  session.finish(true)
end

function M.onPlayersChanged()
  if not playerInfo.firstPlayerSeated then session.finish() end
end

return M

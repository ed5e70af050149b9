-- The driving camera, as a mode that the game makes for each vehicle. A global one would revert.
local camera = require("beampilot/camera")

local C = {}
C.__index = C

function C.update(_, data)
  camera.place(data.veh, data.res)
  return true
end

return function(config)
  local mode = setmetatable(config or {}, C)
  mode.hidden, mode.disabledByDefault = true, true -- the camera key passes it by
  return mode
end

-- Draws the navigator's decisions in the world. The game forgets a drawing after one frame.
local checks = require("beampilot/checks")

local M = {}

local LIFE = 1.2 -- s; the bridge sends each shape twice a second

local unit = checks.number(0, 1)
M.FIELDS = {
  name = checks.text, shape = checks.oneOf("line", "sphere"), radius = checks.number(0, 100),
  red = unit, green = unit, blue = unit, alpha = unit, points = checks.rows(3),
}

local shapes = {}

function M.keep(shape)
  local points, flat = {}, shape.points
  for i = 1, #flat, 3 do points[#points + 1] = vec3(flat[i], flat[i + 1], flat[i + 2]) end
  shapes[shape.name] = {
    isLine = shape.shape == "line", radius = shape.radius, points = points, at = os.clockhp(),
    colour = ColorF(shape.red, shape.green, shape.blue, shape.alpha),
  }
end

function M.draw()
  for name, shape in pairs(shapes) do
    if os.clockhp() - shape.at > LIFE then shapes[name] = nil end
    for i, point in ipairs(shape.points) do
      if not shape.isLine then
        debugDrawer:drawSphere(point, shape.radius, shape.colour)
      elseif i > 1 then
        debugDrawer:drawCylinder(shape.points[i - 1], point, shape.radius, shape.colour)
      end
    end
  end
end

return M

-- Makers of predicates, which together say what a message from the bridge must look like.
local M = {}

-- NaN fails both comparisons.
function M.number(low, high)
  return function(value)
    return type(value) == "number" and value >= low and value <= high
  end
end

function M.whole(value)
  return type(value) == "number" and value >= 0 and value < 2 ^ 32 and value % 1 == 0
end

function M.flag(value)
  return type(value) == "boolean"
end

function M.text(value)
  return type(value) == "string"
end

function M.optional(check)
  return function(value)
    return value == nil or check(value)
  end
end

function M.oneOf(...)
  local allowed = {}
  for _, name in ipairs({...}) do allowed[name] = true end
  return function(value)
    return allowed[value] == true
  end
end

local coordinate = M.number(-1e7, 1e7)

-- A flat list of numbers, `width` to a row.
function M.rows(width)
  return function(value)
    if type(value) ~= "table" or #value % width ~= 0 then return false end
    for i = 1, #value do
      if not coordinate(value[i]) then return false end
    end
    return true
  end
end

function M.matches(message, fields)
  for name, check in pairs(fields) do
    if not check(message[name]) then return false end
  end
  return true
end

return M

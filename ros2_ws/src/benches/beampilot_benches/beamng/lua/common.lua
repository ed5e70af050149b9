-- What both kinds of VM have. Whatever the stand-in does not know is an error, and never nil.
local host = ...

local M = {now = 0}

-- `optional` names what the game may really lack.
function M.strict(name, members, optional)
  return setmetatable(members, {
    __index = function(_, key)
      if optional and optional[key] then return nil end
      error(("the stand-in does not know %s.%s"):format(name, tostring(key)), 2)
    end,
  })
end

function M.define(globals)
  for name, value in pairs(globals) do rawset(_G, name, value) end
end

function M.seal(optional)
  getmetatable(M.strict("_G", _G, optional)).__newindex = function(_, name)
    error("a stray global: " .. name, 2)
  end
end

local Vec3 = {}
Vec3.__index = M.strict("vec3", Vec3)

local function vec3(x, y, z)
  if type(x) == "table" then x, y, z = unpack(getmetatable(x) and {x.x, x.y, x.z} or x) end
  return setmetatable({x = x + 0, y = y + 0, z = z + 0}, Vec3)
end

function Vec3.__add(a, b) return vec3(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vec3.__sub(a, b) return vec3(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vec3.__mul(a, k) return vec3(a.x * k, a.y * k, a.z * k) end
function Vec3.dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end
function Vec3.distance(a, b) return math.sqrt((a - b):dot(a - b)) end

function Vec3.cross(a, b)
  return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
end

-- As the game writes it: an empty table is an object, and what is not finite is -9e999.
local function encode(value)
  if type(value) == "number" then return value * 0 == 0 and tostring(value) or "-9e999" end
  if type(value) == "string" then return '"' .. value:gsub('[\\"]', "\\%0") .. '"' end
  if type(value) ~= "table" then return type(value) == "boolean" and tostring(value) or "null" end
  local parts = {}
  if rawget(value, 1) ~= nil then
    for i, item in ipairs(value) do parts[i] = encode(item) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(value) do parts[#parts + 1] = ('"%s":%s'):format(key, encode(item)) end
  return "{" .. table.concat(parts, ",") .. "}"
end

local function udp()
  local real, blocking = host.udp(), true
  return M.strict("udp", {
    settimeout = function(_, seconds) blocking = seconds ~= 0 end,
    setsockname = function(_, address, port) return real.bind(address, port) end,
    sendto = function(_, data, address, port) return real.send(data, address, port) end,
    receivefrom = function()
      assert(not blocking, "a blocking read would freeze the game")
      return real.receive()
    end,
    close = function() real.close() end,
  })
end

local REFERENCE = {-0.4, 0.3, 0.35} -- m forward, left and up; a node, and never the middle

-- Returns a box's axes, its centre and its reference node, from the middle of its underside.
function M.place(x, y, z, roll, pitch, yaw, height)
  local cr, sr, cp, sp = math.cos(roll), math.sin(roll), math.cos(pitch), math.sin(pitch)
  local cy, sy = math.cos(yaw), math.sin(yaw)
  local forward = vec3(cy * cp, sy * cp, -sp)
  local up = vec3(cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr)
  local left, base = up:cross(forward), vec3(x, y, z)
  return {
    forward = forward, left = left, up = up, base = base, centre = base + up * (height / 2),
    position = base + forward * REFERENCE[1] + left * REFERENCE[2] + up * REFERENCE[3],
  }
end

function M.run(source, name)
  return assert(loadstring(source, name and "@" .. name))()
end

-- Runs one of the mod's files.
function M.file(path)
  return M.run(assert(host.source(path), "the mod has no " .. path), path)
end

function M.requireFrom(folder)
  package.loaders[2] = function(name)
    for _, root in ipairs({folder, "lua/common"}) do
      local path = ("%s/%s.lua"):format(root, name)
      if host.source(path) then return function() return M.file(path) end end
    end
  end
end

function M.hook(extension, name, ...)
  if extension and extension[name] then extension[name](...) end
end

M.define({
  vec3 = vec3,
  clamp = function(value, low, high) return math.min(math.max(value, low), high) end,
  log = function(_, _, text) host.log(text) end,
  jsonEncode = encode,
  jsonDecode = function(text) return host.decode(text) end,
  readFile = function(path) return host.read(path) end,
  jsonWriteFile = function(path, value) return host.write(path, encode(value)) end,
  socket = M.strict("socket", {udp = udp}),
  settings = M.strict("settings", {getValue = function(key) return host.setting(key) end}),
  io = M.strict("io", {}),
  os = M.strict("os", {clockhp = function() return M.now end}),
})

return M

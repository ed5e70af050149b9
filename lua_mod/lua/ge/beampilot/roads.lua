-- The road graph, in chunks that the bridge asks for one by one.
local link = require("beampilot/link")

local M = {}

local CHUNK = 200 -- edges
local LANE_WIDTH = 3.61 -- m, by which the game counts lanes where the map gives none
local PRIVATE = 0.1 -- the most drivability that a private road is given

local id = math.floor(os.clockhp() * 1000) % 2 ^ 32
local numbers, edges -- made when first needed

function M.forget()
  id, numbers, edges = (id + 1) % 2 ^ 32, nil, nil
end

function M.id()
  return id
end

local function sortedKeys(items)
  local keys = {}
  for key in pairs(items) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

local function index()
  local nodes = (map.getMap() or {}).nodes or {}
  local names = sortedKeys(nodes)
  numbers, edges = {}, {}
  for number, name in ipairs(names) do numbers[name] = number - 1 end
  for _, name in ipairs(names) do
    local links = nodes[name].links -- each edge is stored once, under its out-node
    for _, other in ipairs(sortedKeys(links)) do
      -- By the keys, because the edge that closes a looped road has no `outNode`.
      edges[#edges + 1] = {inNode = other, outNode = name, data = links[other]}
    end
  end
end

-- Returns the number that the bridge knows a node by, once it has asked for the map.
function M.number(name)
  return numbers and numbers[name]
end

function M.isSent()
  return numbers ~= nil
end

local function lanes(edge, radius, keepLeft)
  if edge.lanes and edge.lanes ~= "" then return edge.lanes end
  local count = math.max(math.floor(2 * radius / LANE_WIDTH + 0.5), 1)
  if edge.oneWay then return ("+"):rep(count) end
  local each = math.max(math.floor(count / 2), 1)
  local ours, theirs = ("+"):rep(each), ("-"):rep(each)
  return keepLeft and ours .. theirs or theirs .. ours
end

-- Returns chunk `number`, counted from 0, or nil if there is no such chunk.
function M.chunk(number)
  if not numbers then index() end
  local total = math.max(math.ceil(#edges / CHUNK), 1)
  if number % 1 ~= 0 or number < 0 or number >= total then return nil end
  local nodes = (map.getMap() or {}).nodes
  local keepLeft = map.getRoadRules().rightHandDrive == true -- which is where the driver sits
  local chunk = {
    map = id, chunk = number, total = total, keepLeft = keepLeft, edges = {}, lanes = {},
  }
  for i = number * CHUNK + 1, math.min((number + 1) * CHUNK, #edges) do
    local edge, inNode, outNode = edges[i].data, edges[i].inNode, edges[i].outNode
    local first, last = nodes[inNode], nodes[outNode]
    local from, to = edge.inPos or first.pos, edge.outPos or last.pos
    local inRadius, outRadius = edge.inRadius or first.radius, edge.outRadius or last.radius
    local drivability = math.min(edge.drivability, edge.type == "private" and PRIVATE or 1)
    link.append(
      chunk.edges, numbers[inNode], numbers[outNode], from.x, from.y, from.z,
      to.x, to.y, to.z, inRadius, outRadius, edge.speedLimit, drivability
    )
    chunk.lanes[#chunk.lanes + 1] = lanes(edge, math.min(inRadius, outRadius), keepLeft)
  end
  return chunk
end

return M

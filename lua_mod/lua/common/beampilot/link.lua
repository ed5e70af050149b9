-- A UDP socket on loopback that carries JSON messages. See docs/beamng-protocol.md.
local checks = require("beampilot/checks")
local saved = require("beampilot/saved")

local M = {PROTOCOL = 1, VERSION = "0.1.0", HOST = "127.0.0.1"}

local PORTS_FILE = "/settings/beampilot/ports.json"
local USUAL_PORTS = {bridge = 28416, mod = 28417}
local MAX_READS = 256 -- a flood must not stall the game

local function faultOf(chosen)
  if not chosen then return "it is not JSON" end
  for name, port in pairs(chosen) do
    if not USUAL_PORTS[name] then return name .. " is neither bridge nor mod" end
    if not (checks.whole(port) and port <= 65535) then
      return name .. " must be a whole number from 0 to 65535"
    end
  end
end

-- Returns the bridge's port and the mod's.
function M.ports()
  local chosen = saved.read(PORTS_FILE)
  local fault = faultOf(chosen)
  if fault then
    log("E", "beampilot", ("using the usual ports, not %s: %s"):format(PORTS_FILE, fault))
    chosen = {}
  end
  return chosen.bridge or USUAL_PORTS.bridge, chosen.mod or USUAL_PORTS.mod
end

-- Appends numbers to a flat list, with no more digits than matter.
function M.append(list, ...)
  for _, value in ipairs({...}) do
    list[#list + 1] = math.floor(value * 1e5 + 0.5) / 1e5
  end
  return list
end

local Link = {}
Link.__index = Link

-- Returns a link on `port`, which is any free one if 0; or nil and the reason.
function M.open(port)
  local udp, reason = socket.udp()
  if not udp then return nil, reason end
  udp:settimeout(0)
  local bound, refusal = udp:setsockname(M.HOST, port)
  if not bound then
    udp:close()
    return nil, refusal
  end
  return setmetatable({udp = udp, bridgePort = (M.ports()), dropped = 0}, Link)
end

function Link:send(kind, message, port)
  message.protocol, message.type = M.PROTOCOL, kind
  self.udp:sendto(jsonEncode(message), M.HOST, port or self.bridgePort)
end

local function dispatch(data, handlers)
  local message = jsonDecode(data, "beampilot")
  local handler = type(message) == "table" and message.protocol == M.PROTOCOL
    and handlers[message.type]
  if not (handler and checks.matches(message, handler.fields)) then return false end
  handler.run(message)
  return true
end

-- Runs `handlers[type].run` for each of the bridge's messages that has that handler's `fields`.
-- Packets from any other port are never parsed. They go to `stranger`, which may claim them.
function Link:receive(handlers, stranger)
  for _ = 1, MAX_READS do
    local data, host, port = self.udp:receivefrom()
    if data then
      local taken
      if port == self.bridgePort then
        taken = dispatch(data, handlers)
      else
        taken = stranger and stranger(data, port)
      end
      if not taken then self.dropped = self.dropped + 1 end
    elseif host == "timeout" then -- other errors only say that an earlier packet found no bridge
      return
    end
  end
end

function Link:close()
  self.udp:close()
end

return M

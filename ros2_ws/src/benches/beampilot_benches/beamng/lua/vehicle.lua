-- One vehicle's VM. `build` describes the vehicle, and the simulator moves it.
local common, host, build, input, gearbox = ...

local ffi = require("ffi")
local strict = common.strict

local M = {level = 1}

local TRACK, TOE, HUB = 0.42, 0.003, 0.3 -- of the width; rad; m above the road
local SHAKE = 0.01 -- m/s, by which the reference node's velocity trembles
local CAPACITY = 1.5e9 -- J
local STARTER_TIME = 0.5 -- s

local placed, velocity, wheelAngle, rack
local side, starting = 0, 0
local values = {
  absActive = 0, tcsActive = false, escActive = false,
  steering_input = 0, throttle_input = 0, brake_input = 0, parkingbrake_input = 0, steering = 0,
  gearIndex = 0, gearboxMode = "arcade", engineRunning = 1, ignitionLevel = 2,
  signal_left_input = 0, signal_right_input = 0,
}

-- Two nodes carry the mass. Each wheel has two more, at the ends of its axle.
local gyration = math.sqrt(build.inertia / build.mass)
local nodes, wheels = {}, {}
local function addNode(node)
  node.cid = #nodes + 1
  nodes[node.cid] = node
  return node.cid
end
for _, sign in ipairs({1, -1}) do
  addNode({ahead = build.massAhead + sign * gyration, left = 0, mass = build.mass / 2})
end
for i = 0, build.wheelbase > 0 and 3 or -1 do
  local front, sign = i < 2, i % 2 == 0 and 1 or -1
  local ends = {}
  for k, along in ipairs({0.1 * sign, -0.1 * sign}) do -- the outer end comes first on both sides
    ends[k] = addNode({
      ahead = (front and build.wheelbase or 0) - build.rearAxle, left = sign * TRACK * build.width,
      mass = 0, along = along, steered = front, toe = -sign * TOE,
    })
  end
  wheels[i] = strict("wheel", {node1 = ends[1], node2 = ends[2]})
end

local function nodePosition(_, cid)
  local node = nodes[cid]
  local ahead, left = node.ahead, node.left
  if node.along then
    local angle = (node.steered and wheelAngle or 0) + node.toe
    ahead, left = ahead - node.along * math.sin(angle), left + node.along * math.cos(angle)
  end
  return placed.base + placed.forward * ahead + placed.left * left + placed.up * HUB
    - placed.position
end

local tank = strict("tank", {
  energyType = "gasoline", energyCapacity = CAPACITY, storedEnergy = CAPACITY,
  setRemainingRatio = function(_, ratio) host.refuel(ratio) end,
})
local air = strict("tank", {energyType = "air", energyCapacity = CAPACITY, storedEnergy = 0})

local playerInfo = strict("playerInfo", {firstPlayerSeated = false})

local function toggle(to)
  return function() side = side ~= to and to or 0 end
end

common.define({
  obj = strict("obj", {
    getId = function() return build.id end,
    getPosition = function() return vec3(placed.position) end,
    getCenterPosition = function() return vec3(placed.centre) end,
    getVelocity = function() return vec3(velocity) end,
    getDirectionVector = function() return vec3(placed.forward) end,
    getDirectionVectorUp = function() return vec3(placed.up) end,
    getInitialLength = function() return build.length end,
    getInitialWidth = function() return build.width end,
    getInitialHeight = function() return build.height end,
    getNodePosition = nodePosition,
    getNodeMass = function(_, cid) return nodes[cid].mass end,
    queueGameEngineLua = function(_, source) host.queue(source) end,
  }),
  v = strict("v", {
    data = strict("v.data", {
      model = build.model, nodes = nodes, input = {steeringWheelLock = build.lock},
    }),
  }),
  wheels = strict("wheels", {wheels = wheels}),
  electrics = strict("electrics", {
    values = strict("electrics.values", values),
    toggle_left_signal = toggle(1),
    toggle_right_signal = toggle(-1),
    stop_turn_signal = function() side = 0 end,
    setIgnitionLevel = function(level) values.ignitionLevel = level end,
  }),
  input = input.api,
  controller = strict("controller", {mainController = gearbox.controller}),
  powertrain = strict("powertrain", {
    getDevicesByType = function(kind)
      return {kind == "sequentialGearbox" and gearbox.isSequential and strict("gearbox", {}) or nil}
    end,
  }),
  beamstate = strict("beamstate", {damage = 0}),
  energyStorage = strict("energyStorage", {
    getStorages = function()
      tank.storedEnergy = M.level * CAPACITY
      return {mainTank = tank, mainAirTank = air}
    end,
  }),
  playerInfo = playerInfo,
})
common.requireFrom("lua/vehicle")
common.seal()

local protocol, packet, udp, port

-- The game's protocol framework, which starts afresh after any change of settings.
function M.settingsChanged()
  if udp then udp:close() end
  protocol, udp = nil, nil
  if not settings.getValue("protocols_others_enabled") then return end
  protocol = require("protocols/beampilotTelemetry")
  assert(protocol.isPhysicsStepUsed() and protocol.getMaxUpdateRate() == 100)
  packet = packet or ffi.new("struct {" .. protocol.getStructDefinition() .. "}")
  udp, port = socket.udp(), protocol.getPort()
end

M.settingsChanged()
local extension = common.file("lua/vehicle/extensions/auto/beampilotHooks.lua")

function M.seat(seated)
  playerInfo.firstPlayerSeated = seated
  common.hook(extension, "onPlayersChanged", seated)
end

function M.reset()
  common.hook(extension, "onReset")
  input.reset()
  placed = nil
end

-- `steering` is where the rack is, from -1 at full right to 1.
function M.physics(now, dt, x, y, z, roll, pitch, yaw, speed, angle, steering, shake, slipping)
  common.now = now
  values.absActive = slipping and 1 or 0
  local last = placed
  placed, wheelAngle, rack = common.place(x, y, z, roll, pitch, yaw, build.height), angle, steering
  velocity = last and (placed.position - last.position) * (1 / dt) or placed.forward * speed
  velocity = velocity + vec3(shake, shake, shake) * SHAKE
  if protocol and playerInfo.firstPlayerSeated then
    ffi.fill(packet, ffi.sizeof(packet))
    protocol.fillStruct(packet, dt)
    udp:sendto(ffi.string(packet, ffi.sizeof(packet)), protocol.getAddress(), port)
  end
end

local function runEngine(dt)
  starting = values.ignitionLevel == 3 and starting + dt or 0
  if starting > STARTER_TIME then values.engineRunning, values.ignitionLevel = 1, 2 end
  if values.ignitionLevel < 2 then values.engineRunning = 0 end
end

-- In the game's order, so an input that an extension writes takes effect a frame later.
function M.frame(dt)
  input.frame(values, dt)
  values.signal_left_input, values.signal_right_input = side == 1 and 1 or 0, side == -1 and 1 or 0
  runEngine(dt)
  local throttle, brake, gear = gearbox.frame(values, velocity:dot(placed.forward))
  common.hook(extension, "updateGFX", dt)
  values.steering = rack * build.lock
  return -values.steering_input, throttle * values.engineRunning, brake, gear,
    values.parkingbrake_input > 0.5, side, input.allowed.brake ~= nil
end

function M.moveIndicator(to)
  side = to
end

function M.held()
  local names = {}
  for name in pairs(input.allowed) do names[#names + 1] = name end
  table.sort(names)
  return table.concat(names, " ")
end

return M

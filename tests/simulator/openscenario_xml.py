"""Small OpenSCENARIO and OpenDRIVE documents, put together from parts."""

LANES = (
    '<lanes><laneSection s="0"><left><lane id="1" type="driving"><width a="4"/></lane></left>'
    '<right><lane id="-1" type="driving"><width a="4"/></lane>'
    '<lane id="-2" type="driving"><width a="4"/></lane></right></laneSection></lanes>'
)


def road(id, x, length, shape="<line/>", links=""):
    plan = f'<planView><geometry s="0" x="{x}" y="0" hdg="0" length="{length}">{shape}</geometry>'
    return f'<road id="{id}" length="{length}"><link>{links}</link>{plan}</planView>{LANES}</road>'


# Road 0 runs east for 1 km, and forks into 1, which is straight, and 2, which turns left.
FORK = '<predecessor elementType="road" elementId="0" contactPoint="end"/>'
ROADS = road(0, 0, 1000) + road(1, 1000, 100, links=FORK)
ROADS += road(2, 1000, 150, '<arc curvature="0.02"/>', FORK)
# Its box is 4 m by 2 m, and reaches from 1 m behind its reference point to 3 m ahead.
CAR = (
    '<Vehicle name="car" vehicleCategory="car"><BoundingBox><Center x="1" y="0" z="1"/>'
    '<Dimensions length="4" width="2" height="1.5"/></BoundingBox>'
    '<Performance maxSpeed="70" maxAcceleration="5" maxDeceleration="10"/>'
    '<Axles><FrontAxle positionX="2.5"/><RearAxle positionX="0"/></Axles></Vehicle>'
)
CONTROLLER = '<ObjectController><Controller name="stack"/></ObjectController>'


def nest(path, inside="", /, **attributes):
    """Wrap text in the tags of a path. The attributes go on the last."""
    *outer, last = path.split("/")
    listed = "".join(f' {name}="{value}"' for name, value in attributes.items())
    text = f"<{last}{listed}>{inside}</{last}>"
    return nest("/".join(outer), text) if outer else text


def private(path, inside="", **attributes):
    return nest(f"PrivateAction/{path}", inside, **attributes)


def in_lane(s, lane=-1, road=0, **more):
    return nest("LanePosition", roadId=road, laneId=lane, s=s, **more)


def teleport(position):
    return private("TeleportAction/Position", position)


def dynamics(tag, shape, dimension, value):
    return nest(tag, dynamicsShape=shape, dynamicsDimension=dimension, value=value)


def speed(target, shape="step", dimension="time", value=0):
    how = dynamics("SpeedActionDynamics", shape, dimension, value)
    goal = nest("SpeedActionTarget/AbsoluteTargetSpeed", value=target)
    return private("LongitudinalAction/SpeedAction", how + goal)


def lane_change(lane, seconds):
    how = dynamics("LaneChangeActionDynamics", "sinusoidal", "time", seconds)
    goal = nest("LaneChangeTarget/AbsoluteTargetLane", value=lane)
    return private("LateralAction/LaneChangeAction", how + goal)


def follow(shape, timing="<None/>"):
    inside = nest("TrajectoryRef/Trajectory/Shape", shape) + nest("TimeReference", timing)
    mode = nest("TrajectoryFollowingMode", followingMode="position")
    return private("RoutingAction/FollowTrajectoryAction", inside + mode)


def trigger(test, tag="StartTrigger", edge="none", delay=0):
    return nest(f"{tag}/ConditionGroup/Condition", test, conditionEdge=edge, delay=delay)


def after(seconds):
    return nest("ByValueCondition/SimulationTimeCondition", value=seconds, rule="greaterOrEqual")


def ego_meets(tag, inside="", **attributes):
    who = nest("TriggeringEntities", '<EntityRef entityRef="Ego"/>', triggeringEntitiesRule="any")
    return nest("ByEntityCondition", who + nest(f"EntityCondition/{tag}", inside, **attributes))


def event(action, start="", name="e", priority="parallel", **more):
    return nest("Event", nest("Action", action) + start, name=name, priority=priority, **more)


EGO = teleport(in_lane(100)) + speed(10)
OTHER = teleport(in_lane(200))


def scenario(events="", stop="", ego=EGO, other=OTHER, actor="Other", **more):
    actors = nest("Actors/EntityRef", entityRef=actor)
    group = nest("Story/Act/ManeuverGroup", actors + nest("Maneuver", events)) if events else ""
    init = nest("Private", ego, entityRef="Ego") + nest("Private", other, entityRef="Other")
    entities = nest("ScenarioObject", more.get("car", CAR), name="Other")
    entities += nest("ScenarioObject", CAR + more.get("controller", ""), name="Ego")
    parts = [
        nest("FileHeader", revMajor=1, revMinor=more.get("minor", 2), description="A test"),
        nest("ParameterDeclarations", more.get("parameters", "")),
        nest("CatalogLocations/VehicleCatalog/Directory", path=".\\catalogs"),
        nest("RoadNetwork", more.get("map", '<LogicFile filepath="map.xodr"/>')),
        nest("Entities", entities),
        nest("Storyboard", nest("Init/Actions", more.get("init", "") + init) + group + stop),
    ]
    return nest("OpenSCENARIO", "\n".join(parts))

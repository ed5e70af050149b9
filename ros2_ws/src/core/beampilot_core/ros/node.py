"""Make a daemon an rclpy node.

Messages cross this edge as CDR bytes. That is quicker than building rosidl's objects, and leaves
one codec for DDS and bags alike.
"""

import functools
import secrets
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message
from rosidl_runtime_py.utilities import get_message, get_service

from beampilot_core import cdr, msgs, topics
from beampilot_core.client import call_record
from beampilot_core.daemon import HEALTH_PERIOD, TICK, Daemon
from beampilot_core.errors import InputError
from beampilot_core.finite import is_finite
from beampilot_core.graph_clock import GraphClock
from beampilot_core.ros import parameters
from beampilot_core.ros.client import RosClient
from beampilot_core.ros.polling import PollingNode, qos_profile
from beampilot_core.ros.time_sync import TimeFollower, tell_time
from beampilot_core.stamps import seconds
from beampilot_core.topics import M, Qos, Service, Topic

# As rclpy reads it, so that any source of simulated time will do.
CLOCK = Topic("/clock", msgs.Clock, Qos("clock", reliable=False, depth=1), "Simulated time.")
TIMER_PHASE = 2  # ticks; on whole periods, every slow timer would compete with the model
HEARTBEAT_PERIOD = 0.15  # s
Timers = list[tuple[float, Callable[[float], None]]]  # each period, and its handler


class DaemonNode(PollingNode):
    """Gives one daemon its parameters, topics, services, timers and diagnostics."""

    def __init__(self, daemon_type: type[Daemon], arguments: Sequence[str] = ()) -> None:
        super().__init__(
            daemon_type.name,
            cli_args=list(arguments),
            automatically_declare_parameters_from_overrides=True,
        )
        interface = daemon_type.interface()
        self.keeps_all = daemon_type.backlog > 1
        self._graph_clock = GraphClock()
        self._follower: TimeFollower | None = None
        simulated = self.get_parameter("use_sim_time").value
        self._simulated_time: float | None = 0.0 if simulated else None
        self._gathered: list[tuple[Topic[Any], Callable[[], Any]]] = []
        self._poll_clock: Callable[[], None] = lambda: None
        self.stalled = self._stopped = False
        self.failure: Exception | None = None
        self.daemon = daemon_type(parameters.declare(self, interface.settings))
        self.daemon.log = self.get_logger()
        self.daemon.client = self._client = RosClient(self, daemon_type.calls)
        self._tell_settings = self.outlet(topics.SETTINGS)
        parameters.follow(self, self._change)
        self.daemon.outlets = {topic: self.outlet(topic) for topic in interface.outputs}
        for topic, handler in interface.inputs.items():
            if topic in daemon_type.gathers:
                self._gathered.append((topic, self.taker(topic, topics.CROWD.depth)))
            elif handler or self.wants_every_message():
                self.listen(topic, functools.partial(self.deliver, topic))
            else:
                self.daemon.polls[topic] = self.poller(topic, functools.partial(self._keep, topic))
        if interface.services:
            self._tell_call = self.outlet(topics.CALLS)
        for service, name in interface.services.items():
            self._serve(service, getattr(self.daemon, name))
        timers = [(period, getattr(self.daemon, n)) for n, period in interface.timers.items()]
        self._steady_timers: list[tuple[float, Callable[[], None]]] = []
        self.add_timers(timers, simulated)
        if simulated:
            self.listen(topics.STALL, self._stall)
        elif daemon_type.tells_time:
            tell_time(self, self._graph_clock)
        else:
            self._follower = TimeFollower(self, self._graph_clock)
        self.daemon.start(self.now())
        self._tell_settings(self.daemon.settings_report())
        beat = msgs.Heartbeat(self.get_name(), secrets.randbits(32), daemon_type.essential)
        self.on_beat: Callable[[], None] = lambda: None  # for the host, even if the daemon stalls
        pulse = functools.partial(self._beat, self.outlet(topics.HEARTBEAT), beat)
        # Made last: this publisher is how the simulator tells that the node is ready.
        self._report = self.outlet(topics.DIAGNOSTICS)
        # On the steady clock, so that a node still reports while simulated time stands still.
        report = functools.partial(self.call, self._report_health)
        self.run_every([*self._steady_timers, (HEARTBEAT_PERIOD, pulse), (HEALTH_PERIOD, report)])

    def now(self) -> float:
        self._poll_clock()
        return self._graph_clock.now() if self._simulated_time is None else self._simulated_time

    def wants_every_message(self) -> bool:
        return type(self.daemon).receive is not Daemon.receive

    def outlet(self, topic: Topic[M]) -> Callable[[M], None]:
        """Return a function that publishes our dataclasses on `topic`."""
        cdr.register(topic.type)
        ros_type = get_message(topic.type.__msgtype__)
        publisher = self.create_publisher(ros_type, topic.name, qos_profile(topic.qos))
        self.daemon.readers[topic] = publisher.get_subscription_count
        return lambda message: publisher.publish(cdr.encode(message))

    def listen(self, topic: Topic[M], handler: Callable[[M], None]) -> None:
        self.subscribe(topic, max(topic.qos.depth, self.daemon.backlog), handler)

    def _keep(self, topic: Topic[M], message: M) -> None:
        self.daemon.receive(self.now(), topic, message, is_finite(message))

    def add_timers(self, timers: Timers, simulated: bool) -> None:
        def set_time(clock: msgs.Clock) -> None:
            before, self._simulated_time = self._simulated_time or 0.0, seconds(clock.clock)
            last, tick = (
                round(time / TICK) - TIMER_PHASE for time in (before, self._simulated_time)
            )
            for period, handler in timers:  # once, however many periods have gone by
                if tick // round(period / TICK) != last // round(period / TICK):
                    self._fire(handler)

        if not simulated:
            self._steady_timers = [(p, functools.partial(self._fire, h)) for p, h in timers]
        elif timers:
            self.subscribe(CLOCK, 1, set_time)
        else:
            self._poll_clock = self.poller(CLOCK, set_time)

    def _fire(self, handler: Callable[[float], None]) -> None:
        for topic, take in self._gathered:
            while message := take():
                self.deliver(topic, message)
        self.call(handler)

    def deliver(self, topic: Topic[M], message: M) -> None:
        self.call(self.daemon.receive, topic, message, is_finite(message))

    def call(self, handler: Callable[..., Any], *arguments: object) -> Any:
        """Call a handler with the time. If it raises, this node falls silent, and others go on."""
        self.calls += not self.failure  # so the lifeline sees a failure as it sees a hang
        if self.stalled:
            return None
        try:
            return handler(self.now(), *arguments)
        except Exception as error:
            self._fail(error)
            self.stop_daemon()
            return None

    def stop_daemon(self) -> None:
        if not self._stopped:
            self.stalled = self._stopped = True
            try:
                self.daemon.stop()
            except Exception as error:
                self._fail(error)

    def destroy_node(self) -> None:
        self._client.close()  # first, because its threads use the node
        super().destroy_node()

    def _fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        is_input = isinstance(error, InputError)
        self.get_logger().error(str(error) if is_input else traceback.format_exc())

    def _serve(self, service: Service[Any, Any], handler: Callable[[float, Any], Any]) -> None:
        def answer(request: object, blank: object) -> object:
            asked = cdr.decode(serialize_message(request), service.request)
            self._tell_call(call_record(service, asked))
            if (response := self.call(handler, asked)) is None:
                return blank
            return deserialize_message(cdr.encode(response), type(blank))

        self.create_service(get_service(service.type_name), service.name, answer)

    def _change(self, values: Mapping[str, object]) -> None:
        self.calls += 1
        self.daemon.change(values)
        self._tell_settings(self.daemon.settings_report())

    def _stall(self, name: msgs.String) -> None:
        self.stalled |= name.data == self.daemon.name

    def _beat(self, publish: Callable[[msgs.Heartbeat], None], beat: msgs.Heartbeat) -> None:
        self.call(self._pulse, publish, beat)
        self.on_beat()

    def _pulse(
        self, now: float, publish: Callable[[msgs.Heartbeat], None], beat: msgs.Heartbeat
    ) -> None:
        publish(beat)
        if self._follower:
            self._follower.ask_if_due()

    def _report_health(self, now: float) -> None:
        self._report(self.daemon.diagnostics(now))

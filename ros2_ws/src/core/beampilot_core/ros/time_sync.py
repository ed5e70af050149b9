"""Keep every node's clock with the supervisor's, on whichever computer it runs."""

from typing import Any

from rclpy.node import Node
from rosidl_runtime_py.utilities import get_service

from beampilot_core import topics
from beampilot_core.graph_clock import GraphClock
from beampilot_core.stamps import seconds, stamp

PERIOD = 2.0  # s, in which two quartz clocks drift 0.2 ms apart


def tell_time(node: Node, clock: GraphClock) -> None:
    def answer(request: object, response: Any) -> object:
        now = stamp(clock.now())
        response.time.sec, response.time.nanosec = now.sec, now.nanosec
        return response

    node.create_service(get_service(topics.TIME.type_name), topics.TIME.name, answer)


class TimeFollower:
    """Asks for the time, and never waits for it."""

    def __init__(self, node: Node, clock: GraphClock) -> None:
        self._clock = clock
        self._client = node.create_client(get_service(topics.TIME.type_name), topics.TIME.name)
        self._question: Any = None
        self._due = 0.0

    def ask_if_due(self) -> None:
        asked = self._clock.steady()
        if asked < self._due or not self._client.service_is_ready():
            return
        if self._question and not self._question.done():
            self._client.remove_pending_request(self._question)

        def hear(question: Any) -> None:
            self._clock.agree(asked, seconds(question.result().time))
            self._due = asked + PERIOD

        self._question = self._client.call_async(self._client.srv_type.Request())
        self._question.add_done_callback(hear)

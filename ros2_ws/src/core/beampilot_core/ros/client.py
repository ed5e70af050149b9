"""A daemon's requests, as calls of ROS services and of other nodes' parameter services."""

import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter as RosParameter
from rclpy.parameter import parameter_value_to_python
from rclpy.serialization import deserialize_message, serialize_message
from rosidl_runtime_py.utilities import get_service

from beampilot_core import cdr
from beampilot_core.client import Client, Parameter, UnansweredError
from beampilot_core.errors import InputError
from beampilot_core.params_file import OWNED_BY_ROS
from beampilot_core.ros import parameters
from beampilot_core.topics import M, R, Service

PATIENCE = 1.0  # s for a server to be found, and again for it to answer
POLL = 0.005  # s; rclpy's own wait for a server sleeps 0.25 s at a time
THREADS = 8  # so that a few silent nodes do not hold up the requests to others


class RosClient(Client):
    """Waits on threads of its own, which start when needed, while the node's executor spins."""

    def __init__(self, node: Node, services: Collection[Service[Any, Any]]) -> None:
        super().__init__(services)
        self._node = node
        self._threads = ThreadPoolExecutor(THREADS, "client")
        self._lock = threading.Lock()
        self._clients = {
            service.name: node.create_client(get_service(service.type_name), service.name)
            for service in services
        }
        for service in services:  # now, because the codecs are not made to be filled by two threads
            cdr.register(service.request)
            cdr.register(service.response)

    def parameters(self, node: str) -> Future[dict[str, Parameter]]:
        def read() -> dict[str, Parameter]:
            listed = self._ask(ListParameters, f"{node}/list_parameters", ListParameters.Request())
            names = [name for name in listed.result.names if name not in OWNED_BY_ROS]
            asked = DescribeParameters.Request(names=names)
            described = self._ask(DescribeParameters, f"{node}/describe_parameters", asked)
            asked = GetParameters.Request(names=names)
            values = self._ask(GetParameters, f"{node}/get_parameters", asked).values
            return {
                each.name: Parameter(parameters.setting_of(each), parameter_value_to_python(value))
                for each, value in zip(described.descriptors, values, strict=True)
            }

        return self._threads.submit(read)

    def set_parameter(self, node: str, name: str, value: object) -> Future[None]:
        def change() -> None:
            asked = SetParameters.Request(
                parameters=[RosParameter(name, value=value).to_parameter_msg()]
            )
            (result,) = self._ask(SetParameters, f"{node}/set_parameters", asked).results
            if not result.successful:
                raise InputError(result.reason)

        return self._threads.submit(change)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _call(self, service: Service[M, R], request: M) -> Future[R]:
        def call() -> R:
            kind = get_service(service.type_name)
            asked = deserialize_message(cdr.encode(request), kind.Request)
            answer = self._ask(kind, service.name, asked)
            return cdr.decode(serialize_message(answer), service.response)

        return self._threads.submit(call)

    def _ask(self, kind: Any, name: str, request: object) -> Any:
        with self._lock:
            if name not in self._clients:
                self._clients[name] = self._node.create_client(kind, name)
        client, deadline = self._clients[name], time.monotonic() + PATIENCE
        while not client.service_is_ready():
            if time.monotonic() > deadline:
                raise UnansweredError(f"no running node serves {name}")
            time.sleep(POLL)
        if (response := client.call(request, timeout_sec=PATIENCE)) is None:
            raise UnansweredError(f"{name} gave no answer in {PATIENCE:g} s")
        return response

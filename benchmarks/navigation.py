"""Time the navigator's step in a busy town, and the router on a graph of 100,000 nodes.

python benchmarks/navigation.py
"""

import os
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_navigation.navigator import Navigator
from beampilot_navigation.routing.router import Router
from beampilot_simulator.vehicles import vehicle_info

SIDE, SPACING = 317, 60.0  # nodes and m


def milliseconds(times: list[float]) -> str:
    p50, p95, worst = np.percentile(times, (50, 95, 100)) * 1e3
    return f"median {p50:.2f} ms, p95 {p95:.2f} ms, worst {worst:.1f} ms, of {len(times)}"


def steps(scenario: str) -> list[float]:
    """Return the processor time of each of the navigator's steps: pose in, guidance out."""
    drive = Drive(sim_graph(scenario))
    (navigator,) = (daemon for daemon in drive.daemons if isinstance(daemon, Navigator))
    receive, guided, times = navigator.receive, [], []
    publish = navigator.outlets[topics.GUIDANCE]
    navigator.outlets[topics.GUIDANCE] = lambda m: (guided.append(m.trip), publish(m))

    def timed(*arguments: object) -> None:
        began = time.thread_time()
        receive(*arguments)
        if any(guided):
            times.append(time.thread_time() - began)
        guided.clear()

    navigator.receive = timed
    drive.run()
    return times


def city(rng: np.random.Generator) -> msgs.RoadGraph:
    """Return a crooked grid, with some streets missing, some one-way and some wide."""
    numbers = np.arange(SIDE**2).reshape(SIDE, SIDE)
    places = np.stack([*np.divmod(numbers.ravel(), SIDE), np.zeros(SIDE**2)], axis=1) * SPACING
    places[:, :2] += rng.uniform(-8.0, 8.0, (SIDE**2, 2))
    pairs = np.hstack(
        [np.stack([grid[:, :-1].ravel(), grid[:, 1:].ravel()]) for grid in (numbers, numbers.T)]
    )
    first, second = pairs[:, rng.random(pairs.shape[1]) > 0.1].astype(np.uint32)
    lanes = rng.choice(["-+", "--++", "+", "-"], len(first), p=(0.7, 0.1, 0.1, 0.1)).tolist()
    radii = np.array([1.75 * len(each) for each in lanes], np.float32)
    ends, ones = (places[first].ravel(), places[second].ravel()), np.ones(len(lanes), np.float32)
    return msgs.RoadGraph(
        msgs.Header(), False, first, second, *ends, radii, radii, lanes, 13.9 * ones, ones
    )


def routes() -> None:
    rng, router, answers = np.random.default_rng(0), Router(), []
    router.outlets = {topics.ROUTE: answers.append}
    router.receive(0.0, topics.VEHICLE_INFO, vehicle_info("sedan"))
    graph, began = city(rng), time.thread_time()
    router.receive(0.0, topics.ROADS, graph)
    print(f"{SIDE**2} nodes, {len(graph.lanes)} edges: read in {time.thread_time() - began:.2f} s")
    starts, ends = graph.in_position.reshape(-1, 3), graph.out_position.reshape(-1, 3)
    middles, times = (starts + ends) / 2, []
    for first, last in rng.integers(len(middles), size=(30, 2)):
        east, north, _ = ends[first] - starts[first]
        start, goal = msgs.Point(*middles[first]), msgs.Point(*middles[last])
        request, began = (
            msgs.RouteRequest(1, start, np.arctan2(north, east), 0.0, goal),
            time.thread_time(),
        )
        router.receive(0.0, topics.ROUTE_REQUEST, request)
        times.append(time.thread_time() - began)
    lengths = [(route.end - route.start) / 1e3 for route in answers if not route.problem]
    print(f"a route and its path: {milliseconds(times)}")
    print(f"{len(lengths)} were found, of {min(lengths):.1f} to {max(lengths):.1f} km")


if __name__ == "__main__":
    routes()
    for name in ("berlin_taxi", "blocked_road", "boxed_in"):
        print(f"{name}: {milliseconds(steps(name))}")

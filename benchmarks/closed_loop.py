"""Check closed-loop replay against real drives: does it rank sets of settings as they do?

    python benchmarks/closed_loop.py SCENARIO [--via k7] [SETTINGS]...

The scenario is recorded once. Each set is then driven in the simulator, and replayed from that bag.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

from beampilot.commands.options import add_via
from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot.overrides import apply_overrides
from beampilot.replay.ranking import BASELINE, FIGURES, candidates, drive_again
from beampilot.replay.recording import Recording

SETS = [
    "planner.profile=cautious",
    "planner.profile=assertive",
    "planner.max_lateral_jerk=0.5",
]
TIE = 0.03  # real drives that differ by less than this share are not ranked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario")
    parser.add_argument("sets", nargs="*", default=SETS, metavar="SETTINGS")
    add_via(parser)
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as out:
        graph = sim_graph(options.scenario, out=Path(out), record=True, via=options.via)
        real = {BASELINE: Drive(graph).run()}
        recording = Recording(Path(out))
        graphs = candidates(recording, None, (), options.sets)
        replayed = {label: drive_again(recording, each) for label, each in graphs.items()}
    for label in options.sets:
        graph = sim_graph(options.scenario, via=options.via)
        apply_overrides(graph, None, label.split(","))
        real[label] = Drive(graph).run()

    for summary in real.values():
        summary["mean_speed"] = summary["distance"] / summary["sim_time"]

    print("real/replayed for:", "; ".join(real))
    for figure in FIGURES:
        values = [(real[label][figure], replayed[label][figure]) for label in real]
        values = [(a, b) for a, b in values if a is not None and b is not None]
        agreed = [
            (a - c) * (b - d) > 0
            for (a, b), (c, d) in itertools.combinations(values, 2)
            if abs(a - c) > TIE * max(a, c)
        ]
        cells = "".join(f"{f'{a:.3g}/{b:.3g}':>20}" for a, b in values)
        print(f"{figure:18}{sum(agreed):3} of {len(agreed):2} pairs in order{cells}")
    for label, figures in replayed.items():
        counts = ("collisions", "lane_departures")
        faults = [f"{name} {real[label][name]}/{figures[name]}" for name in counts]
        print(f"{label}: {', '.join(faults)}, takeovers {figures['takeovers']}")


if __name__ == "__main__":
    main()

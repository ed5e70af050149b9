"""Compare the OpenSCENARIO player with esmini, by where each puts every entity.

    python benchmarks/esmini.py path/to/esmini FILE_OR_FOLDER... [--seconds 60] [--sample 1]

Both step at 100 Hz. esmini runs with its controllers disabled, and beampilot's ego is an ideal one
that keeps exactly to the path and the speed that the file wants. Variation files are sampled.
"""

import argparse
import csv
import math
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

from beampilot_core.errors import InputError
from beampilot_simulator.body import Body
from beampilot_simulator.openscenario import Player, is_variation, load_story, read_variation

DT = 0.01  # s
TOLERANCE = 0.2  # m
COLUMNS = "World_Position_X", "World_Position_Y", "World_Heading_Angle", "bb_x", "bb_y"


def play_esmini(program, scenario, case, seconds):
    """Return, for each tick, the middle of each entity's box by name; and whether it ended."""
    with tempfile.TemporaryDirectory() as folder:
        copy, log = Path(folder, "case.xosc"), Path(folder, "log.csv")
        write_case(scenario, case, seconds, copy)
        command = [*program, "--osc", copy, "--path", scenario.resolve().parent, "--headless"]
        command += ["--fixed_timestep", str(DT), "--csv_logger", log, "--seed", "1"]
        command += ["--disable_controllers", "--disable_log"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
        lines = log.read_text().splitlines() if log.exists() else []
    rows = csv.reader(lines, skipinitialspace=True)
    header = next((row for row in rows if row and row[0].startswith("Index")), None)
    if header is None:
        raise InputError(f"esmini did not play it: {done.stdout.strip().splitlines()[-1:]}")
    fields = [name.split("[")[0].split()[-1].lstrip("#0123456789") for name in header if name]
    starts = [index for index, name in enumerate(fields) if name == "Entity_Name"]
    offsets = [fields.index(name) - starts[0] for name in COLUMNS]
    ticks = []
    for row in rows:
        ticks.append({})
        for start in (start for start in starts if start + max(offsets) < len(row)):
            x, y, yaw, ahead, left = (float(row[start + offset]) for offset in offsets)
            middle = complex(x, y) + complex(ahead, left) * np.exp(1j * yaw)
            ticks[-1][row[start].strip()] = middle.real, middle.imag
    return ticks


def write_case(scenario, case, seconds, copy):
    """Write the scenario with a case's values as its defaults, and with a time limit."""
    tree = ET.parse(scenario)
    for declaration in tree.findall("ParameterDeclarations/ParameterDeclaration"):
        declaration.set("value", case.get(declaration.get("name"), declaration.get("value")))
    for directory in tree.findall("CatalogLocations/*/Directory"):
        directory.set("path", str(scenario.resolve().parent / directory.get("path")))
    for position in tree.iter("RoutePosition"):  # esmini overlooks an Orientation that comes last
        position[:] = sorted(position, key=lambda child: child.tag == "InRoutePosition")
    board = tree.find("Storyboard")
    stop = board.find("StopTrigger")
    stop = ET.SubElement(board, "StopTrigger") if stop is None else stop
    group = ET.SubElement(stop, "ConditionGroup")
    limit = ET.SubElement(group, "Condition", name="limit", delay="0", conditionEdge="none")
    by_value = ET.SubElement(limit, "ByValueCondition")
    ET.SubElement(by_value, "SimulationTimeCondition", value=str(seconds), rule="greaterThan")
    tree.write(copy)


def play(story, seconds):
    """Yield the same for our player."""
    start = story.ego
    ego = Body(0, start.x, start.y, start.z, start.yaw, start.length, start.width, start.height)
    player, left = Player(story, ego), story.road().length
    for tick in range(round(seconds / DT) + 1):
        others = {player.names[body.id - 1]: (body.x, body.y) for body in player.within(math.inf)}
        yield {story.cast.ego.name: (ego.x, ego.y), **others}
        if player.finished or left < 1.0:  # where the road ends, esmini stops the ego dead
            return
        left -= drive_ideally(ego, player, start.rear_axle)
        player.step(tick * DT, 0)


def drive_ideally(ego, player, rear_axle):
    """Move the ego for one tick, and return how far."""
    ego.speed = player.ego_speed
    run = ego.speed * DT
    behind, ahead = player.ego_path(np.array([run - 0.01, run + 0.01])).tolist()
    ego.yaw = math.atan2(ahead[1] - behind[1], ahead[0] - behind[0])
    # In a lane change the path is longer than the lane, and the speed is along the path.
    excess = run * (1 - min(0.02 / (math.dist(ahead, behind) or 1.0), 1.0))
    reach = rear_axle - excess
    ego.x = (ahead[0] + behind[0]) / 2 + reach * math.cos(ego.yaw)
    ego.y = (ahead[1] + behind[1]) / 2 + reach * math.sin(ego.yaw)
    return run


def compare(program, scenario, case, seconds):
    """Return the largest difference, and a line that says where it was."""
    ours = list(play(load_story(scenario, case), seconds))
    theirs = play_esmini(program, scenario, case, seconds)
    gap, name, tick = max(
        (math.dist(place, their[name]), name, tick)
        for tick, (our, their) in enumerate(zip(ours, theirs, strict=False))
        for name, place in our.items()
        if name in their
    )
    ends = f"ends at {(len(ours) - 1) * DT:.2f} s, esmini at {(len(theirs) - 1) * DT:.2f} s"
    return gap, f"{gap:7.3f} m  {name} at {tick * DT:.2f} s; {ends}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("esmini", type=Path, help="the esmini program")
    parser.add_argument("paths", type=Path, nargs="+", help=".xosc files, or folders of them")
    parser.add_argument("--seconds", type=float, default=60.0, help="the most to play of each")
    parser.add_argument("--sample", type=int, default=1, help="cases from each variation file")
    parser.add_argument(
        "--align", action="store_true", help="give esmini --align_routepositions, as NCAP needs"
    )
    args = parser.parse_args()
    gaps, refused = [], 0
    for path in (f for p in args.paths for f in (sorted(p.glob("*.xosc")) if p.is_dir() else [p])):
        try:
            scenario, cases = path, [{}]
            if is_variation(path):
                variation = read_variation(path)
                scenario, cases = variation.scenario, variation.cases(args.sample)
            program = [args.esmini.resolve(), *["--align_routepositions"] * args.align]
            gap, line = max(compare(program, scenario, case, args.seconds) for case in cases)
            gaps.append(gap)
        except InputError as error:
            refused, line = refused + 1, f"refused: {error}"
        print(f"{path.name:48} {line}", flush=True)
    close = sum(gap <= TOLERANCE for gap in gaps)
    print(f"{close} of {len(gaps)} within {TOLERANCE} m; {refused} refused")


if __name__ == "__main__":
    main()

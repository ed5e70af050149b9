"""`python -m beampilot_benches.beamng`: the stand-in as a program of its own, in real time."""

import argparse
import contextlib
import json
import re
import signal
import sys
import time
from pathlib import Path

from beampilot_beam_bridge.link.protocol import BRIDGE_PORT, MOD_PORT
from beampilot_benches.beamng.bench import BeamngBench, BenchSettings
from beampilot_benches.beamng.screen import Screen
from beampilot_benches.beamng.wheel import PluggedWheel
from beampilot_core import interrupts
from beampilot_core.daemon import TICK
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.settings import build
from beampilot_simulator.scenario import DEFAULT_SCENARIO

WARM_UP = 1.0  # s between the stack showing itself and the car moving
KEY_TICKS = 25
MAX_BURST = 10  # ticks between two pictures; a slower computer gets slow motion, as in the game


class Standalone(BeamngBench):
    def is_driven(self, now: float, taken: bool) -> bool:
        return taken  # the stack's commands are in another process

    def stack_is_there(self, tick: int) -> bool:
        """Run one tick of a game that is still loading, in which the player asks to be driven."""
        self.game.step(loading=True)
        if self.scenario.trip:
            return self.game.computer.network.heard
        if tick % KEY_TICKS == 0:
            self.game.press("engage")
        return self.game.engine.game.view() is not None


def window_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{2,3})x([1-9]\d{2,3})", text)):
        raise argparse.ArgumentTypeError("must be like 1280x720, each side 100 to 9999")
    return int(match[1]), int(match[2])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m beampilot_benches.beamng",
        description="Stand in for BeamNG.drive. It waits for a bridge, presses the engage or trip"
        " key, plays the scenario, and prints its summary as JSON.",
    )
    parser.add_argument("scenario", nargs="?", default=DEFAULT_SCENARIO)
    parser.add_argument("--size", type=window_size, metavar="WxH", help="open a window this large")
    parser.add_argument("--fps", type=int, default=25, choices=range(1, 101), metavar="N")
    parser.add_argument("--bridge-port", type=int, default=BRIDGE_PORT, metavar="PORT")
    parser.add_argument("--mod-port", type=int, default=MOD_PORT, metavar="PORT")
    parser.add_argument("--loss", type=float, default=0.0, help="the share of packets to lose")
    parser.add_argument("--wheel", type=Path, metavar="PIPE", help="obey the virtual wheel there")
    parser.add_argument("--no-wait", action="store_true", help="play at once, bridge or not")
    parser.add_argument("--protocols-off", action="store_true", help="as the game's option does")
    return parser.parse_args()


def play(bench: Standalone, wheel: PluggedWheel | None, options: argparse.Namespace) -> None:
    screen = Screen(bench, options.size) if options.size else None
    with Lockstep([bench]) as host:
        bench.launch(options.bridge_port, options.mod_port)
        bench.game.set_option("protocols_others_enabled", not options.protocols_off)
        print("the stand-in is running", file=sys.stderr, flush=True)
        warm = WARM_UP if options.no_wait else 0.0
        ticks, due, drawn = 0, time.perf_counter(), 0.0
        while not bench.finished:
            interrupts.release()  # the host does so only once it is stepped
            time.sleep(max(due - time.perf_counter(), 0.0))
            now = time.perf_counter()
            due = max(due, now - MAX_BURST * TICK)
            if wheel and bench.game.player:
                for control, position in wheel.moves():
                    bench.game.player.player_input(control, position, "wheel")
            while due <= now and not bench.finished:
                if warm >= WARM_UP:
                    host.step()
                else:
                    warm += TICK * bench.stack_is_there(ticks)
                ticks, due = ticks + 1, due + TICK
            if screen and now - drawn > 1 / options.fps - TICK / 2:
                drawn = now
                if not screen.draw(host.now):
                    return


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        chosen = {"scenario": options.scenario, "packet_loss": options.loss}
        bench = Standalone(build(BenchSettings, chosen, ""))
        wheel = PluggedWheel(options.wheel) if options.wheel else None
        with contextlib.suppress(KeyboardInterrupt):
            play(bench, wheel, options)
    except InputError as error:
        print(f"beampilot: {error}", file=sys.stderr)
        return 2
    print(json.dumps(bench.report()))
    return bench.exit_status()


if __name__ == "__main__":
    sys.exit(main())

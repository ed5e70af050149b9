"""Make the console's picture: a desktop and a phone that watch a bundled scenario.

python tools/make_console_picture.py [--scenario NAME] [--start S] [--out FILE]
"""

import argparse
import io
import time
from pathlib import Path

from browser import chromium, resize
from PIL import Image

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_hud.console.node import Console
from beampilot_hud.hud import Hud

PICTURE = Path(__file__).parents[1] / "docs" / "media" / "console.webp"
HEIGHT, GAP = 760, 24  # px
# The width, the tab, and a script that says when it is ready.
SCREENS = (
    (1200, "drive", "return document.getElementById('no-hud').hidden"),
    (370, "settings", "return document.getElementById('planner.profile') !== null"),
)


def screenshots(scenario: str, start: float) -> list[Image.Image]:
    graph = sim_graph(scenario)
    graph.add(Hud)
    graph.add(Console, port=0, save_to="~/.config/beampilot/sim.yaml")
    drive, shots = Drive(graph), []
    (console,) = (daemon for daemon in drive.daemons if isinstance(daemon, Console))
    with drive, chromium() as browser:
        while drive.now < start:
            drive.step()
        for width, tab, ready in SCREENS:
            resize(browser, width, HEIGHT)
            browser.get(f"{console.url}#{tab}")
            steady = 0
            while steady < 10:
                drive.step()
                time.sleep(0.05)
                steady = (steady + 1) * browser.execute_script(ready)
            shots.append(Image.open(io.BytesIO(browser.get_screenshot_as_png())))
    return shots


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenario", default="motorway")
    parser.add_argument("--start", type=float, default=36.0, help="seconds into the drive")
    parser.add_argument("--out", type=Path, default=PICTURE)
    options = parser.parse_args()
    desktop, phone = screenshots(options.scenario, options.start)
    sheet = Image.new("RGBA", (desktop.width + GAP + phone.width, HEIGHT))
    sheet.paste(desktop)
    sheet.paste(phone, (desktop.width + GAP, 0))
    sheet.save(options.out, quality=85)
    print(f"{options.out}: {options.out.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()

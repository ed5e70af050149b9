"""Make the HUD's pictures in the README and the docs, from drives on the rendered camera.

python tools/make_clip.py [--only NAME...] [--out FOLDER]
"""

import argparse
import io
from pathlib import Path
from typing import Any, NamedTuple

from hud_states import MOTORWAY, STATES, TOWN, last_picture, make_drive, sheet
from PIL import Image

from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.pictures import from_image
from beampilot_hud.hud import PERIOD, Hud

MEDIA = Path(__file__).parents[1] / "docs" / "media"
SAMPLE = 15  # one frame in this many


class Clip(NamedTuple):
    scenario: dict[str, Any]
    start: float  # s; it lasts to the scenario's end
    every: int  # of the HUD's frames, one in this many is kept
    speed: float  # times real time
    max_bytes: int


OVERTAKING = MOTORWAY | {
    "duration": 9,
    "ego": {"lane": 1, "speed": 26, "set_speed": 30.6},
    "actors": [
        {"lane": lane, "gap": gap, "speed": speed}
        for lane, gap, speed in ((1, 52, 22), (0, 32, 21), (0, 75, 21), (2, 45, 30))
    ],
    "events": [{"at": 3.5, "blinker": "left"}],
}
CLIPS = {
    "hud": Clip(OVERTAKING, 1.5, 2, 1.0, 750_000),
    "hud-night": Clip(MOTORWAY | {"duration": 6, "light": "night"}, 1.5, 2, 1.0, 330_000),
    "hud-trip": Clip(TOWN | {"duration": 18}, 3.0, 5, 2.5, 780_000),
}
SHEET, SHEET_BYTES = "hud-states", 120_000
ON_SHEET = ("lane_change_blocked", "gate", "lead_departed", "dead_model", "ideal_sensors", "help")


def film(clip: Clip) -> list[Pixels]:
    drive, pictures = make_drive(clip.scenario, Hud), []

    def keep(image: msgs.Image) -> None:
        if drive.now >= clip.start:
            pictures.append(from_image(image))

    drive.watch(topics.HUD, keep)
    drive.run()
    if not pictures:
        raise SystemExit(f"the drive ended at {drive.now:.0f} s, before the clip starts")
    return pictures[:: clip.every]


def encode(pictures: list[Pixels], period: float, max_bytes: int) -> bytes:
    """Return a WebP at the best quality that keeps it small."""
    sample = pictures[::SAMPLE]  # encoding is slow, so a few frames are tried first
    for quality in range(80, 0, -5):
        if len(_webp(sample, period, quality)) * len(pictures) / len(sample) > max_bytes:
            continue
        if len(whole := _webp(pictures, period, quality)) <= max_bytes:
            return whole
    raise SystemExit(f"the clip is too long for {max_bytes:,} bytes")


def _webp(pictures: list[Pixels], period: float, quality: int) -> bytes:
    first, *rest = (Image.fromarray(picture[..., ::-1]) for picture in pictures)
    first.save(
        file := io.BytesIO(),
        "WEBP",
        save_all=True,
        append_images=rest,
        duration=round(1000 * period),
        quality=quality,
        method=4,
        kmax=1,  # whole frames, as patches on the last one leave blocks behind in the sky
    )
    return file.getvalue()


def make(name: str) -> bytes:
    if name == SHEET:
        tiles = [last_picture(STATES[state], "640x360") for state in ON_SHEET]
        return encode([sheet(tiles)], PERIOD, SHEET_BYTES)
    clip = CLIPS[name]
    return encode(film(clip), PERIOD * clip.every / clip.speed, clip.max_bytes)


def main() -> None:
    parser, names = argparse.ArgumentParser(description=__doc__.splitlines()[0]), [*CLIPS, SHEET]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--out", type=Path, default=MEDIA)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        path = options.out / f"{name}.webp"
        print(f"{path}: {path.write_bytes(make(name)):,} bytes")


if __name__ == "__main__":
    main()

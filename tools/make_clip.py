"""Make the README's clip: the HUD of a bundled scenario, driven from pixels, as an animated WebP.

python tools/make_clip.py [--scenario NAME] [--start S] [--length S] [--out FILE]
"""

import argparse
import io
from pathlib import Path

from PIL import Image

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_core.pictures import from_image
from beampilot_hud.hud import PERIOD, Hud

CLIP = Path(__file__).parents[1] / "docs" / "media" / "hud.webp"
MAX_BYTES = 2_500_000


def film(scenario: str, start: float, length: float) -> list[Image.Image]:
    graph = sim_graph(scenario)
    graph.add(Hud)
    drive, frames = Drive(graph), []

    def keep(image: msgs.Image) -> None:
        if drive.now >= start:
            frames.append(Image.fromarray(from_image(image)[..., ::-1]))

    drive.watch(topics.HUD, keep)
    drive.run(lambda: drive.now >= start + length)
    if not frames:
        raise SystemExit(f"the drive ended at {drive.now:.0f} s, before the clip starts")
    return frames


def encode(frames: list[Image.Image]) -> bytes:
    """Return the animation at the best quality that keeps it small."""
    for quality in range(75, 0, -10):
        file = io.BytesIO()
        frames[0].save(
            file,
            "WEBP",
            save_all=True,
            append_images=frames[1:],
            duration=round(1000 * PERIOD),
            quality=quality,
            method=4,
            kmax=1,  # whole frames, as patches on the last one leave blocks behind in the sky
        )
        if file.tell() <= MAX_BYTES:
            return file.getvalue()
    raise SystemExit(f"the clip is too long for {MAX_BYTES:,} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenario", default="motorway")
    parser.add_argument("--start", type=float, default=32.0, help="seconds into the drive")
    parser.add_argument("--length", type=float, default=8.0, help="seconds")
    parser.add_argument("--out", type=Path, default=CLIP)
    options = parser.parse_args()
    clip = encode(film(options.scenario, options.start, options.length))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_bytes(clip)
    print(f"{options.out}: {len(clip):,} bytes")


if __name__ == "__main__":
    main()

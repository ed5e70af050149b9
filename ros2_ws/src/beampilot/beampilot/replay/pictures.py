"""Replay a video or a still: warp, model, `frames.jsonl` and the annotated copy."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from beampilot.replay.records import LIKELY, ego_lines, lane_curvature, likely_lead, record
from beampilot.replay.sources import Source
from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside
from beampilot_core.finite import is_finite
from beampilot_core.warp import Warp
from beampilot_hud import palette
from beampilot_hud.canvas import Canvas
from beampilot_hud.instruments import draw_badge
from beampilot_hud.road import LeadMark, Scene, draw_road
from beampilot_hud.video import VideoWriter
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.feeder import Moment

WIDTH_AT = 15.0  # m ahead, where the lane's width is read
STRAIGHT = 1 / 2000  # 1/m; a gentler bend is called straight


def replay_pictures(
    source: Source, lens: Lens, mount: Mount, model: DrivingModel, out: Path
) -> tuple[Path, Path]:
    """Return the annotated copy and `frames.jsonl`. Both hold what was done, even on Ctrl-C."""
    copy, table = out / ("annotated.mp4" if source.rate else "annotated.png"), out / "frames.jsonl"
    if any(path.exists() and path.samefile(source.path) for path in (copy, table)):
        raise InputError(f"{source.path} is where the result would go; choose another --out")
    warp = Warp(lens, mount, model.reads_whole_views)
    out.mkdir(parents=True, exist_ok=True)
    set_aside(table)
    with (
        table.open("w", encoding="utf-8", newline="\n") as lines,
        _saving(source, copy) as save,
        tqdm(source.frames, total=source.expected, unit="frame", leave=False, delay=0.2) as frames,
    ):
        for time, picture in frames:
            if source.rate:
                output = model.run(warp(picture), mount.height, Moment(time))
            else:
                output = model.run_still(warp(picture), mount.height)
            if not is_finite(output):
                raise InputError(f"the model gives NaN or infinity for the frame at {time:.2f} s")
            print(json.dumps(record(time, output, lens, mount), separators=(",", ":")), file=lines)
            annotate(picture, output, lens, mount)
            save(picture, time)
    return copy, table


def annotate(picture: Pixels, model: msgs.ModelOutput, lens: Lens, mount: Mount) -> None:
    """Draw the model's reading on its picture, as the HUD would."""
    canvas, (left, right) = Canvas(picture), ego_lines(model)
    found = min(left.probability, right.probability) > LIKELY
    lead = likely_lead(model)
    mark = LeadMark(lead.x, lead.y, f"{lead.x:.0f} m") if lead else None
    draw_road(canvas, Scene(lens, mount, model, model.path if found else None, palette.GREEN, mark))
    if found:
        width = np.interp(WIDTH_AT, left.x, left.y) - np.interp(WIDTH_AT, right.x, right.y)
        draw_badge(canvas, f"Lane {width:.1f} m", palette.GREEN, (_bend(lane_curvature(model)),))
    else:
        draw_badge(canvas, "No lane", palette.AMBER)


def _bend(curvature: float) -> str:
    if abs(curvature) < STRAIGHT:
        return "straight"
    radius = float(f"{1 / abs(curvature):.2g}")
    return f"{'left' if curvature > 0 else 'right'} bend, radius {radius:.0f} m"


@contextmanager
def _saving(source: Source, path: Path) -> Iterator[Callable[[Pixels, float], object]]:
    if source.rate is None:
        set_aside(path)
        yield lambda picture, _: path.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    else:
        with closing(VideoWriter(path, source.width, source.height, source.rate)) as video:
            yield video.write

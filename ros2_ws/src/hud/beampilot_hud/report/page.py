"""Fill the report's template."""

import base64
import datetime
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from beampilot_core import topics
from beampilot_core.bag import Bag
from beampilot_core.msgs import Alert, DriveStatus
from beampilot_hud.report import charts
from beampilot_hud.report.charts import Chart, Line, Mark, Plot, chart, clock
from beampilot_hud.report.drive_map import DriveMap, drive_map
from beampilot_hud.report.events import Event, shown
from beampilot_hud.report.story import MAX_PICTURES, TIMED, Story
from beampilot_hud.report.templates import FOLDER, template
from beampilot_hud.wording import SPEED_UNITS

BEFORE, AFTER = 8.0, 4.0  # s around a disengagement
MAX_ROWS, MAX_CURSOR_STEPS = 500, 1500
LATE = 4  # a gap of this many periods stands out
REAL_TIME = 1e9  # s; a graph's clock that reads more is the wall's


class Incident(NamedTuple):
    number: int
    event: Event
    picture: str
    charts: list[Chart]
    marks: list[Mark]
    at: float  # % along its plots
    place: tuple[float, float] | None


def report_page(bag: Bag, title: str, summary: Mapping[str, Any] | None = None) -> str:
    """Return the page. `summary` is the simulator's verdict on the drive, if it gave one."""
    story = Story(bag)
    columns, end = story.columns, max(story.end * 1e-9, 0.1)
    units = "mph" if story.log.settings.get("hud", {}).get("units") == "mph" else "km/h"
    plots = _plots(units, by_torque=bool(np.nansum(np.abs(columns["torque"]))))
    drawn = drive_map(columns, story.last(topics.ROADS) if story.on_map else None)
    ended = [event for event in story.events if event.kind == "Disengaged"]
    alerts = [event for event in story.events if event.kind == "Alert"]
    whole = [each for plot in plots if (each := chart(plot, columns, 0.0, end))]
    script = (FOLDER / "page.js").read_text(encoding="utf-8")
    return template("page.html", clock=clock, shown=shown, sentence=_sentence).render(
        title=title,
        facts=list(_facts(story)),
        summary=summary,
        flaws=bag.flaws,
        figures=_figures(story, units, len(ended), alerts),
        map=drawn,
        on_map=story.on_map,
        start=drawn and drawn.place(int(np.isfinite(drawn.x).argmax())),
        incidents=[
            _incident(number, event, story, plots[:3], drawn)
            for number, event in enumerate(ended[:MAX_PICTURES], 1)
        ],
        disengagements=len(ended),
        end=end,
        spans=charts.spans(columns, end),
        marks=charts.time_marks(0.0, end, 7),
        charts=whole,
        events=_most_telling(story.events),
        all_events=len(story.events),
        alert_counts=Counter((alert.name, alert.level) for alert in alerts).most_common(),
        paces=list(_paces(story)),
        latency=np.percentile(story.latencies * 1e3, (50, 99, 100)) if story.latencies.size else (),
        troubles=list(story.log.troubles.values()),
        settings={node: values for node, values in story.log.settings.items() if values},
        cursor=_cursor(story, whole, drawn),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _plots(units: str, by_torque: bool) -> list[Plot]:
    def pair(column: str) -> tuple[Line, Line]:
        return Line(column, "measured", "measured"), Line(f"wanted_{column}", "requested", "wanted")

    def alone(column: str) -> tuple[Line]:
        return (Line(column, "", "measured"),)

    speeds = (Line("speed", "measured", "measured"), Line("set_speed", "set", "wanted"))
    return [
        Plot("Speed", units, 1 / SPEED_UNITS[units], 10.0, speeds),
        Plot("Curvature", "1/km, left positive", 1e3, 2.0, pair("curvature")),
        Plot("Acceleration", "m/s²", 1.0, 1.0, pair("accel")),
        *[Plot("Steering torque", "% of full", 100.0, 20.0, alone("torque"))] * by_torque,
        Plot("Place in the lane", "m, left positive", 1.0, 0.4, alone("lane_offset")),
        Plot("Gap to the lead", "m", 1.0, 10.0, alone("gap")),
    ]


def _facts(story: Story) -> Iterator[str]:
    if info := story.last(topics.VEHICLE_INFO):
        yield f"Car: {info.name}"
    if REAL_TIME < story.began < 10 * REAL_TIME:
        began = datetime.datetime.fromtimestamp(story.began, datetime.timezone.utc)
        yield f"{began:%Y-%m-%d %H:%M} UTC"
    elif "seed" in (simulator := story.log.settings.get("simulator", {})):
        yield f"Simulated, seed {simulator['seed']}"


def _figures(story: Story, units: str, ended: int, alerts: list[Event]) -> list[tuple[str, ...]]:
    """Return the label, the value and the unit of each headline figure."""
    columns = story.columns
    steps = np.diff(columns["time"], append=columns["time"][-1])
    speeds, engaged = (
        np.nan_to_num(np.abs(columns["speed"])),
        columns["state"] == DriveStatus.ENGAGED,
    )
    distance = float(speeds @ steps) / SPEED_UNITS[units] / 3600
    return [
        ("Duration", clock(story.end * 1e-9), ""),
        (
            "Distance",
            f"{distance:.{1 if distance >= 10 else 2}f}",
            "mi" if units == "mph" else "km",
        ),
        ("Top speed", f"{speeds.max() / SPEED_UNITS[units]:.0f}", units),
        ("Engaged", f"{100 * steps[engaged].sum() / max(steps.sum(), 1e-9):.0f}", "%"),
        ("Disengagements", str(ended), ""),
        ("Warnings", str(sum(alert.level > Alert.INFO for alert in alerts)), ""),
    ]


def _incident(
    number: int, event: Event, story: Story, plots: list[Plot], drawn: DriveMap | None
) -> Incident:
    start = max(event.time - BEFORE, 0.0)
    end = start + BEFORE + AFTER
    return Incident(
        number,
        event,
        _base64(story.pictures.get(event.time, b"")),
        [each for plot in plots if (each := chart(plot, story.columns, start, end))],
        charts.time_marks(start, end, 4),
        100 * (event.time - start) / (end - start),
        drawn.place(int(np.searchsorted(story.columns["time"], event.time))) if drawn else None,
    )


def _most_telling(events: list[Event]) -> list[Event]:
    gravest = sorted(events, key=lambda event: (event.kind != "Disengaged", -event.level))
    kept = set(map(id, gravest[:MAX_ROWS]))
    return [event for event in events if id(event) in kept]


def _paces(story: Story) -> Iterator[tuple[str, float, float, float, bool]]:
    """Yield each topic, its rate, its longest gap and when that began, and whether it is long."""
    for topic in TIMED:
        if (pace := story.paces.get(topic)) and pace.last > pace.first:
            rate = (pace.count - 1) / (pace.last - pace.first) * 1e9
            gap, at = pace.silence(story.end)
            yield topic.name, rate, gap * 1e3, at, gap * rate > LATE


def _cursor(story: Story, shown_charts: list[Chart], drawn: DriveMap | None) -> dict[str, object]:
    """Return what the page's script reads out under the pointer."""
    times = story.columns["time"]
    wanted = np.linspace(0.0, times[-1], min(len(times), MAX_CURSOR_STEPS))
    picked = np.minimum(np.searchsorted(times, wanted), len(times) - 1)
    values = {
        line.column: story.columns[line.column] * each.plot.scale
        for each in shown_charts
        for line, _ in each.paths
    }
    if drawn:
        values |= {"x": drawn.x / 10, "y": 100 * drawn.y / drawn.height}
    return {
        "time": [clock(time, 1) for time in times[picked].tolist()],
        **{
            name: [
                None if value != value else value for value in np.round(each[picked], 2).tolist()
            ]
            for name, each in values.items()
        },
    }


def _sentence(text: str) -> str:
    """Capitalise the first word, unless it is the name of a topic or a node."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()

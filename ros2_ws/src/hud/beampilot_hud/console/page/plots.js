// Requested against measured curvature and speed.

import { $, colours, element, roundStep, say, surface } from "./dom.js";

const SPAN = 30; // s
const MARGIN = { left: 40, right: 8, top: 10, bottom: 20 }; // px
const SERIES = [
  { name: "requested", tone: "amber", width: 3 },
  { name: "measured", tone: "blue", width: 1.5 },
];
// Rows of time, then requested and measured curvature, then requested and measured speed.
let samples = [];

export function forgetPlots() {
  samples = [];
}

export function showPlots(state, unit) {
  samples = [...samples, ...state.samples].filter(([time]) => time > state.time - SPAN);
  say($("speed-unit"), unit.name);
  plot("curvature", state.time, { column: 1, scale: 1000, least: 2, digits: 2 });
  plot("speed", state.time, { column: 3, scale: unit.perMetrePerSecond, least: 6, digits: 1 });
}

function plot(id, now, { column, scale, least, digits }) {
  const canvas = $(id);
  const pen = surface(canvas);
  if (!pen) return;
  const lines = SERIES.map((_, i) =>
    samples.map((row) => (row[column + i] === null ? null : row[column + i] * scale)),
  );
  const ticks = ticksFor(lines.flat().filter((value) => value !== null), least);
  const [right, bottom] = [canvas.clientWidth - MARGIN.right, canvas.clientHeight - MARGIN.bottom];
  const x = (time) => right - ((now - time) / SPAN) * (right - MARGIN.left);
  const y = (value) => bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (bottom - MARGIN.top);

  Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
  for (const tick of ticks) {
    pen.fillStyle = colours.line;
    pen.fillRect(MARGIN.left, y(tick), right - MARGIN.left, 1);
    pen.fillStyle = colours.quiet;
    pen.fillText(Number(tick.toPrecision(6)), MARGIN.left - 6, y(tick));
  }
  for (const ago of [20, 10, 0]) pen.fillText(ago ? `−${ago} s` : "now", x(now - ago), bottom + 11);

  SERIES.forEach(({ name, tone, width }, i) => {
    pen.beginPath();
    lines[i].forEach((value, k) => {
      const joined = k > 0 && lines[i][k - 1] !== null;
      if (value !== null) pen[joined ? "lineTo" : "moveTo"](x(samples[k][0]), y(value));
    });
    Object.assign(pen, { strokeStyle: colours[tone], lineWidth: width }).stroke();
    const legend = $(`${id}-legend`);
    const key = legend.children[i] ?? legend.appendChild(element("span"));
    say(key, `${name} ${lines[i].at(-1)?.toFixed(digits) ?? "–"}`, tone);
  });
}

/** Returns round numbers that cover the values, and a range of at least `least`. */
function ticksFor(values, least) {
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const step = roundStep(Math.max(high - low, least) / 3);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, Math.ceil(least / step));
  return Array.from({ length: count + 1 }, (_, i) => (first + i) * step);
}

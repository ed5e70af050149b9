// Draws what is on the ground, in metres. `pixel` is the length of one on the screen.

import { colours } from "./dom.js";

const SIGNAL_TONES = ["green", "amber", "red", "quiet", "quiet"];
const LEAD = { length: 4.5, width: 1.8 }; // m; the sensors give no size

function stroke(pen, points, tone, width, alpha = 1) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colours[tone], lineWidth: width, globalAlpha: alpha }).stroke();
  pen.globalAlpha = 1;
}

function disc(pen, { x, y }, radius, tone) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colours[tone] }).fill();
}

function box(pen, { x = 0, y = 0, yaw = 0, length, width }, tone) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(yaw);
  pen.beginPath();
  pen.roundRect(-length / 2, -width / 2, length, width, width / 4);
  Object.assign(pen, { fillStyle: colours[tone] }).fill();
  Object.assign(pen, { fillStyle: colours.page, globalAlpha: 0.5 });
  pen.fillRect(length / 2 - 0.95 * width, -0.38 * width, 0.35 * width, 0.76 * width); // windscreen
  pen.restore();
}

function label(pen, { x, y }, text, tone) {
  const at = pen.getTransform().transformPoint({ x, y });
  pen.save();
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, at.x, at.y);
  Object.assign(pen, { fillStyle: colours[tone], strokeStyle: colours.page, lineWidth: 5 });
  pen.strokeText(text, 6, 4); // clears the lines behind it
  pen.fillText(text, 6, 4);
  pen.restore();
}

/** In the map frame. `roads` holds a path for each width. */
export function drawMap(pen, pixel, roads, route, trip) {
  for (const [width, path] of roads) {
    Object.assign(pen, { strokeStyle: colours.road, lineWidth: Math.max(width, 2 * pixel) });
    pen.stroke(path);
  }
  if (trip.under_way) {
    const ahead = route.slice(Math.max(route.length - Math.ceil(trip.remaining) - 1, 0));
    stroke(pen, ahead, "blue", Math.max(0.7, 3 * pixel));
    disc(pen, trip.goal, 8 * pixel, "blue");
    disc(pen, trip.goal, 3 * pixel, "text");
  }
  for (const signal of trip.signals) {
    disc(pen, signal, Math.max(0.7, 1.5 * pixel), SIGNAL_TONES[signal.action]);
  }
}

/** In base_link: x forward, y left. */
export function drawSurroundings(pen, pixel, { scene, car, trip, driving }) {
  const { length, width } = car ?? LEAD;
  const tone = driving ? "green" : "quiet";
  for (const edge of scene.edges) stroke(pen, edge.points, "red", 2 * pixel, 0.8 * edge.probability);
  for (const lane of scene.lanes) stroke(pen, lane.points, "text", 2 * pixel, 0.8 * lane.probability);
  // On a trip, the route says better where the car will go later.
  const near = ([x, y]) => !trip?.under_way || Math.hypot(x, y) < 25;
  if (scene.path) stroke(pen, scene.path.points.filter(near), tone, width, 0.35);
  for (const vehicle of trip?.vehicles ?? []) box(pen, vehicle, "quiet");
  for (const { x, y, gap } of scene.leads) {
    box(pen, { ...LEAD, x: x + LEAD.length / 2, y }, "amber");
    label(pen, { x: x + LEAD.length / 2, y: y - LEAD.width }, `${gap.toFixed(0)} m`, "amber");
  }
  for (const track of scene.radar) disc(pen, track, 3 * pixel, "blue");
  for (const [side, y] of [["left", 1.5 * width], ["right", -1.5 * width]]) {
    if (scene.blind?.[side]) stroke(pen, [[0, y], [-1.5 * length, y]], "amber", width, 0.45);
  }
  const size = Math.max((16 * pixel) / length, 1); // so that a whole town still shows the car
  box(pen, { length: length * size, width: width * size }, driving ? "green" : "text");
}

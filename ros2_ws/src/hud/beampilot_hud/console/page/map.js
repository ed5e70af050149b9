// The view from above: behind the car or over the map. A click on it orders a trip.

import { call, doubles } from "./api.js";
import { $, colours, roundStep, say, sentence, surface } from "./dom.js";
import { Roads } from "./roads.js";
import { drawMap, drawSurroundings } from "./scene.js";

const VIEW = 120; // m from top to bottom, at first
const MIN_VIEW = 15;
const MAX_VIEW = 50000;
const CAR_AT = 0.8; // of the height
const SLOP = 6; // px that a click may move
const FINGER = 12; // px by which a click may miss a road

const canvas = $("map");
const pointers = new Map();
let moved = 0; // px since the first pointer came down
let view = VIEW;
let centre = null; // in the map, with north up; null while following the car
let toScreen = new DOMMatrix(); // from the map
let roads = new Roads();
let route = [];
let loaded = {};
let paused = false;

export function forgetMap() {
  loaded = {};
}

export function showMap(state) {
  load(state);
  showTrip(state);
  const pen = surface(canvas);
  if (!pen) return;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixel = view / height;
  const pose = state.trip?.pose;
  const car = pose && new DOMMatrix().translate(pose.x, pose.y).rotate((pose.yaw * 180) / Math.PI);
  const screen = new DOMMatrix().translate(width / 2, height * (centre ? 0.5 : CAR_AT));
  screen.scaleSelf(1 / pixel, -1 / pixel);
  if (centre) toScreen = screen.translate(-centre.x, -centre.y);
  else toScreen = screen.rotate(90).multiply(car?.inverse());

  const device = pen.getTransform();
  if (state.trip && (car || centre)) {
    pen.setTransform(device.multiply(toScreen));
    drawMap(pen, pixel, roads.paths, route, state.trip);
  }
  if (car || !centre) {
    pen.setTransform(device.multiply(toScreen).multiply(car ?? undefined));
    drawSurroundings(pen, pixel, state);
  }
  pen.setTransform(device);
  const metres = roundStep(40 * pixel);
  Object.assign(pen, { fillStyle: colours.quiet }).fillRect(12, height - 12, metres / pixel, 2);
  pen.fillText(`${metres} m`, 12, height - 18);
}

async function load(state) {
  if (state.roads !== loaded.roads) {
    loaded.roads = state.roads;
    roads = new Roads(await doubles("roads"));
    if (!roads.paths.size) follow();
  }
  if (state.route !== loaded.route) {
    loaded.route = state.route;
    const flat = await doubles("route");
    route = Array.from({ length: flat.length / 2 }, (_, i) => flat.subarray(2 * i, 2 * i + 2));
  }
}

function showTrip({ trip, simulated }) {
  const orders = Boolean(trip?.pose && simulated && roads.paths.size);
  canvas.classList.toggle("orders", orders);
  $("overview").disabled = !roads.paths.size;
  $("follow").ariaPressed = !centre;
  $("overview").ariaPressed = Boolean(centre);
  $("pause-trip").hidden = $("cancel-trip").hidden = !(orders && trip.under_way);
  paused = trip?.paused;
  say($("pause-trip"), paused ? "Resume" : "Pause");
  let text = "Lane lines, the plan, leads and radar. Trips need a map.";
  if (trip?.under_way) {
    const left = trip.remaining;
    const distance = left < 1000 ? `${left.toFixed(0)} m` : `${(left / 1000).toFixed(1)} km`;
    text = `${sentence(trip.state)}, ${distance} to go. ${sentence(trip.reason)}`;
  } else if (orders) {
    text = `${sentence(trip.reason || trip.state)}. Pick a place to drive there.`;
  }
  say($("trip"), text);
}

const inMap = (x, y) => toScreen.inverse().transformPoint({ x, y });

function follow() {
  [centre, view] = [null, VIEW];
}

function overview() {
  const { left, right, bottom, top } = roads.bounds;
  const shape = canvas.clientHeight / canvas.clientWidth;
  centre = { x: (left + right) / 2, y: (bottom + top) / 2 };
  view = 1.08 * Math.max(top - bottom, (right - left) * shape, MIN_VIEW);
}

/** Over the map, what is under the point (x, y) stays there. */
function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const before = view;
  view = Math.min(Math.max(view / factor, MIN_VIEW), MAX_VIEW);
  pan(canvas.clientWidth / 2 - x, canvas.clientHeight / 2 - y, before - view);
}

function pan(right, down, metres = view) {
  if (!centre) return;
  centre.x -= (right * metres) / canvas.clientHeight;
  centre.y += (down * metres) / canvas.clientHeight;
}

canvas.onpointerdown = (event) => {
  if (event.button !== 0) return;
  canvas.setPointerCapture(event.pointerId);
  moved = pointers.size ? Infinity : 0;
  pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
};

canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
  const last = pointers.get(pointerId);
  if (!last) return;
  pointers.set(pointerId, { x, y });
  moved += Math.hypot(x - last.x, y - last.y);
  const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
  if (other) {
    const apart = (point) => Math.hypot(point.x - other.x, point.y - other.y) + 1;
    zoom(apart({ x, y }) / apart(last), other.x, other.y);
  } else if (moved > SLOP) {
    pan(x - last.x, y - last.y);
  }
};

canvas.onpointerup = ({ pointerId, offsetX, offsetY }) => {
  if (pointers.delete(pointerId) && moved <= SLOP && canvas.classList.contains("orders")) {
    const { x, y } = inMap(offsetX, offsetY);
    call("trip/start", roads.place(x, y, (FINGER * view) / canvas.clientHeight));
  }
};

canvas.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
canvas.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 500), event.offsetX, event.offsetY);
};
$("zoom-in").onclick = () => zoom(1.5);
$("zoom-out").onclick = () => zoom(1 / 1.5);
$("follow").onclick = follow;
$("overview").onclick = overview;
$("pause-trip").onclick = () => call(paused ? "trip/resume" : "trip/pause");
$("cancel-trip").onclick = () => call("trip/cancel");

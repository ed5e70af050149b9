// Who drives, the HUD's picture and the buttons under it.

import { call, stream } from "./api.js";
import { $, say, sentence } from "./dom.js";

const SPEED_STEP = 5; // in the unit shown
const TOP_SPEED = 45; // m/s on a trip, so a higher set speed leaves it to the speed limits
const PICTURE_AGE = 2000; // ms
const ALERT_TONES = ["blue", "amber", "red"];
const TONES = { Engaged: "green", Ready: "blue", "Not ready": "amber", Paused: "amber", Shadowing: "violet" };
const SIDES = { left: 1, right: -1 };
let signalled = 0;
let setSpeed = { shown: 0, unit: null };
let blanker;

export function showDrive({ situation, alert, status, blinker, car, trip, simulated }, unit) {
  say($("state"), situation, TONES[situation] ?? "red");
  say($("car-name"), car?.name ?? "");

  const calm = car && !simulated ? "No alerts. A real car is driven by its own controls." : "No alerts.";
  if (alert) say($("notice"), `${sentence(alert.text)}. ${alert.remedy}`, ALERT_TONES[alert.level]);
  else say($("notice"), calm, "");

  for (const control of document.querySelectorAll("[data-simulated]")) control.hidden = !simulated;
  $("engage").disabled = status?.state === 1;
  signalled = blinker;
  for (const [id, side] of Object.entries(SIDES)) $(id).ariaPressed = side === blinker;
  const auto = trip?.under_way && status?.set_speed > TOP_SPEED;
  const speed = auto ? trip.speed_limit : (status?.set_speed ?? 0);
  setSpeed = { shown: Math.round(speed * unit.perMetrePerSecond), unit };
  say($("set-speed"), auto ? "auto" : `${status ? setSpeed.shown : "–"} ${unit.name}`);
}

function stepSpeed(way) {
  const steps = way * Math.floor((way * setSpeed.shown) / SPEED_STEP) + way;
  call("set_speed", { speed: Math.max(steps * SPEED_STEP, 0) / setSpeed.unit.perMetrePerSecond });
}

function showHud(shown) {
  $("hud").hidden = !shown;
  $("no-hud").hidden = shown;
}

async function drawHud(jpeg) {
  if (!jpeg.size) return;
  const canvas = $("hud");
  const picture = await createImageBitmap(jpeg);
  const { width, height } = picture;
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
    $("hud-card").style.setProperty("--hud-shape", `${width} / ${height}`);
  }
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
  showHud(true);
  clearTimeout(blanker);
  blanker = setTimeout(showHud, PICTURE_AGE, false);
}

$("engage").onclick = () => call("engage");
$("cancel").onclick = () => call("cancel");
for (const [id, side] of Object.entries(SIDES)) {
  $(id).onclick = () => call("signal", { side: side === signalled ? 0 : side });
}
$("slower").onclick = () => stepSpeed(-1);
$("faster").onclick = () => stepSpeed(1);
stream("hud", drawHud, { wanted: () => $("hud-card").clientWidth > 0 });

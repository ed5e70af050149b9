// Who drives, the HUD's picture and the buttons under it.

import { call, stream } from "./api.js";
import { $, say, sentence } from "./dom.js";

const SPEED_STEP = 5; // in the unit shown
const PICTURE_AGE = 2000; // ms
const ALERT_TONES = ["blue", "amber", "red"];
let setSpeed = { shown: 0, unit: null };
let blanker;

export function showDrive({ status, car, simulated }, unit) {
  const idle = status?.gates.length ? ["Not ready", "amber"] : ["Ready", "blue"];
  const states = [idle, ["Engaged", "green"], ["Stopping", "red"]];
  say($("state"), ...(status ? states[status.state] : ["No status", "red"]));
  say($("car-name"), car?.name ?? "");

  const alert = status?.alerts[0] ?? (status?.state === 0 ? status.gates[0] : null);
  const calm = car && !simulated ? "No alerts. A real car is driven by its own controls." : "No alerts.";
  if (alert) say($("notice"), `${sentence(alert.text)}. ${alert.remedy}`, ALERT_TONES[alert.level]);
  else say($("notice"), status ? calm : "The supervisor is silent.", "");

  for (const control of document.querySelectorAll("[data-simulated]")) control.hidden = !simulated;
  $("engage").disabled = status?.state === 1;
  setSpeed = { shown: Math.round((status?.set_speed ?? 0) * unit.perMetrePerSecond), unit };
  say($("set-speed"), `${status ? setSpeed.shown : "–"} ${unit.name}`);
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
$("left").onclick = () => call("signal", { side: 1 });
$("right").onclick = () => call("signal", { side: -1 });
$("slower").onclick = () => stepSpeed(-1);
$("faster").onclick = () => stepSpeed(1);
stream("hud", drawHud, { wanted: () => $("hud-card").clientWidth > 0 });

// The nodes, the learners and the calibration.

import { call } from "./api.js";
import { $, element, fillTable, say, sentence } from "./dom.js";

const LEVEL_TONES = ["green", "amber", "red", "red"];
const CALIBRATION = [
  "Learning the mounting",
  "Calibrated",
  "The camera moved, and is being calibrated again",
  "The camera points too far off to drive with",
];
const rows = new Map(); // by node, and kept, so that one which is open stays so

export function showHealth({ nodes, learned, calibration, mount }, driving) {
  showNodes(nodes);
  const figure = (value) => String(Number(value.toPrecision(3)));
  fillTable(
    $("learned"),
    (learned ?? []).map(({ name, unit, value, nominal }) => [
      sentence(name.replaceAll("_", " ")),
      `${figure(value)} ${unit}`,
      nominal === null ? "" : `from ${figure(nominal)}`,
    ]),
  );
  offerReset($("reset-learned"), learned, driving);
  offerReset($("reset-calibration"), calibration, driving);
  showCalibration(calibration, mount);
}

function offerReset(button, learning, driving) {
  button.disabled = !learning || driving;
  say(button, learning && driving ? "Cancel to reset" : "Reset");
}

function showNodes(nodes) {
  const unwell = nodes.filter((node) => node.level > 0).length;
  $("unwell").hidden = !unwell;
  say($("node-count"), `${nodes.length - unwell} of ${nodes.length} are well`);
  const wanted = nodes.map(showNode);
  const shown = $("nodes").children;
  if (wanted.length !== shown.length || wanted.some((row, i) => row !== shown[i])) {
    $("nodes").replaceChildren(...wanted);
  }
}

function showNode({ name, level, message, rates, values }) {
  if (!rows.has(name)) {
    const summary = element(
      "summary",
      {},
      element("i", { className: "dot" }),
      element("span", {}, name),
      element("span", { className: "quiet" }),
      element("span", { className: "quiet rate" }),
    );
    rows.set(name, element("details", { className: "node" }, summary, element("table")));
  }
  const [summary, table] = rows.get(name).children;
  const [dot, , text, rate] = summary.children;
  const written = Object.entries(rates).sort(([, a], [, b]) => Math.round(b / 5) - Math.round(a / 5));
  const lines = written.map(([topic, hertz]) => [topic, `${Math.round(hertz)} Hz`]);
  dot.dataset.tone = LEVEL_TONES[level];
  say(text, message);
  say(rate, lines[0]?.join(" ") ?? "");
  fillTable(table, [...lines, ...Object.entries(values)]);
  return rows.get(name);
}

function showCalibration(calibration, mount) {
  const idle = mount ? "Not being learned: the mounting is as given" : "There is no camera";
  say($("calibration-state"), calibration ? CALIBRATION[calibration.state] : idle);
  Object.assign($("calibration-progress"), { hidden: !calibration, value: calibration?.progress ?? 0 });
  const known = calibration ?? mount;
  const degrees = (angle) => `${((angle * 180) / Math.PI).toFixed(2)}°`;
  const lines = known && [
    ["Height", `${known.height.toFixed(2)} m`],
    ["Pitch, down", degrees(known.pitch)],
    ["Yaw, left", degrees(known.yaw)],
  ];
  fillTable($("calibration"), lines ?? []);
}

$("reset-learned").onclick = () =>
  confirm("Forget what has been learned of this car?") && call("reset_learned");
$("reset-calibration").onclick = () =>
  confirm("Forget the camera's learned mounting?") && call("reset_calibration");

// Elements and canvases. Text only ever enters the page as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves unchanged text alone, so that it can be selected. */
export function say(target, text, tone) {
  if (target.textContent !== text) target.textContent = text;
  if (tone !== undefined) target.dataset.tone = tone;
}

export function fillTable(table, rows) {
  while (table.rows.length > rows.length) table.deleteRow(-1);
  rows.forEach((cells, i) => {
    const row = table.rows[i] ?? table.insertRow();
    cells.forEach((text, j) => say(row.cells[j] ?? row.insertCell(), text));
  });
}

/** Gives a capital, but not to the name of a topic. */
export const sentence = (text) => text.replace(/^.(?![^ ]*\/)/, (first) => first.toUpperCase());

const TOAST_TIME = 5000; // ms
let toastTimer;

export function toast({ ok, message }) {
  if (!message) return;
  say($("toast"), message, ok ? "green" : "red");
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_TIME);
}

const style = getComputedStyle(document.documentElement);
export const colours = Object.fromEntries(
  ["page", "road", "line", "text", "quiet", "green", "blue", "amber", "red"].map((name) => [
    name,
    style.getPropertyValue(`--${name}`),
  ]),
);

/** Returns a cleared context that draws in CSS pixels, or null while the canvas is hidden. */
export function surface(canvas) {
  if (!canvas.clientWidth) return null;
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return Object.assign(pen, { font: "12px system-ui", lineCap: "round", lineJoin: "round" });
}

/** Returns the first of 1, 2, 5, 10, 20 and so on that is at least `least`. */
export function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
}

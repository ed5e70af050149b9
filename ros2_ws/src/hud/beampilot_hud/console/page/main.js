// Hands each frame of state to the parts of the page.

import { stream } from "./api.js";
import { $, say } from "./dom.js";
import { showDrive } from "./drive.js";
import { showHealth } from "./health.js";
import { forgetMap, showMap } from "./map.js";
import { forgetPlots, showPlots } from "./plots.js";
import { forgetSettings, showSettings } from "./settings.js";

const PATIENCE = 2000; // ms for which the stack's time may stand still
const UNITS = {
  "km/h": { name: "km/h", perMetrePerSecond: 3.6 },
  mph: { name: "mph", perMetrePerSecond: 3600 / 1609.344 },
};

let unit = UNITS["km/h"];
let time = null;
let watchdog;

function showTab() {
  const links = [...document.querySelectorAll("nav a")];
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  document.body.dataset.tab = chosen.hash.slice(1);
  for (const link of links) link.setAttribute("aria-current", link === chosen);
}

/** What was last shown must not pass for the present. */
function goStale(why) {
  document.body.classList.add("stale");
  say($("state"), why, "red");
}

function take(text) {
  const state = JSON.parse(text);
  if (state.health) {
    unit = UNITS[state.health.settings.hud?.units] ?? unit;
    showHealth(state.health, state.driving);
    showSettings(state.health, state.driving);
  }
  if (state.time !== time) {
    time = state.time;
    document.body.classList.remove("stale");
    clearTimeout(watchdog);
    watchdog = setTimeout(goStale, PATIENCE, "No news");
    showDrive(state, unit);
  }
  showMap(state);
  showPlots(state, unit);
}

/** The next stack on this port may be another. */
function lost() {
  time = null;
  clearTimeout(watchdog);
  goStale("Not connected");
  forgetMap();
  forgetPlots();
  forgetSettings();
}

addEventListener("hashchange", showTab);
showTab();
stream("state", take, { lost });

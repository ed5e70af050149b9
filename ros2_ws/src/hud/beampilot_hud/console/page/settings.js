// The parameter editor, made from each node's own declarations.

import { post, request } from "./api.js";
import { $, element, fillTable, say, toast } from "./dom.js";

const RETRY = 3000; // ms
const FIRST = ["planner", "navigator", "supervisor"]; // what is tuned most
const cards = new Map(); // by node
const brief = (limit) => (Math.abs(limit) < 1e6 ? limit : limit.toExponential());

class Row {
  constructor(node, about) {
    this.about = about;
    this.path = `${node}.${about.name}`;
    this.input = Object.assign(editorFor(about), { id: this.path });
    this.input.onchange = () => this.send(this.typed());
    this.reset = element("button", { onclick: () => this.send(about.default) }, "Default");
    this.reset.title = String(about.default);
    this.lock = element("p", { className: "lock", hidden: true }, "Not while engaged.");
    this.problem = element("p", { className: "problem", role: "alert" });
    const unit = about.unit.replace("^2", "²").replace("^3", "³");
    const range = about.low === null ? unit : `${brief(about.low)} to ${brief(about.high)} ${unit}`;
    const doc = about.doc.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));
    this.element = element(
      "div",
      { className: "setting" },
      element("label", { htmlFor: this.path }, about.name, " ", element("small", {}, range)),
      element("span", { className: "editor" }, this.reset, this.input),
      element("p", { className: "quiet" }, ...doc),
      this.lock,
      this.problem,
    );
    this.put((this.value = about.value));
  }

  typed() {
    const { type, checked, value, valueAsNumber } = this.input;
    if (type === "checkbox") return checked;
    return type === "number" && value !== "" ? valueAsNumber : value;
  }

  async send(value) {
    const reply = await post(`settings/${this.path.replace(".", "/")}`, value);
    say(this.problem, reply.ok ? "" : reply.message);
    this.put(reply.ok ? value : this.value); // the field only ever rests on what is in force
  }

  put(value) {
    this.input[this.input.type === "checkbox" ? "checked" : "value"] = value;
    this.reset.hidden = value === this.about.default;
  }

  show(value, driving, unsaved) {
    if (value !== this.value) this.put((this.value = value));
    this.input.disabled = this.reset.disabled = this.about.disengaged && driving;
    this.lock.hidden = !this.input.disabled;
    this.element.classList.toggle("unsaved", unsaved.includes(this.path));
  }
}

function editorFor({ choices, value, low, high, whole }) {
  if (choices.length) return element("select", {}, ...choices.map((each) => new Option(each)));
  if (typeof value === "boolean") return element("input", { type: "checkbox", role: "switch" });
  return element("input", { type: "number", min: low ?? "", max: high ?? "", step: whole ? 1 : "any" });
}

async function addCard(node) {
  const card = { node, rows: [] };
  cards.set(node, card);
  const reply = await request(`settings/${node}`);
  if (cards.get(node) !== card) return;
  if (!reply.ok) return void setTimeout(() => cards.get(node) === card && cards.delete(node), RETRY);
  card.rows = reply.settings.filter(({ lock }) => !lock).map((about) => new Row(node, about));
  const parts = [element("h2", {}, node), ...card.rows.map((row) => row.element)];
  const fixed = reply.settings.filter(({ lock }) => lock);
  if (fixed.length) {
    const table = element("table", { className: "quiet" });
    fillTable(table, fixed.map(({ name, value, unit }) => [name, `${value ?? ""} ${unit}`]));
    const summary = element("summary", { className: "quiet" }, `${fixed.length} set at the start`);
    parts.push(element("details", {}, summary, table));
  }
  card.element = element("section", { className: "card" }, ...parts);
  const rank = ({ node, rows }) => (FIRST.includes(node) ? FIRST.indexOf(node) : rows.length ? 10 : 20);
  const made = [...cards.values()].filter((each) => each.element);
  made.sort((a, b) => rank(a) - rank(b) || a.node.localeCompare(b.node));
  $("editors").insertBefore(card.element, made[made.indexOf(card) + 1]?.element ?? null);
  filter();
}

function filter() {
  const wanted = $("filter").value.trim().toLowerCase();
  const lacks = (text) => !text.toLowerCase().includes(wanted);
  for (const card of [...cards.values()].filter((each) => each.element)) {
    for (const row of card.rows) row.element.hidden = lacks(`${row.path} ${row.about.doc}`);
    const fixed = card.element.querySelector("table")?.textContent ?? "";
    card.element.hidden = lacks(`${card.node} ${fixed}`) && card.rows.every((row) => row.element.hidden);
  }
}

export function forgetSettings() {
  cards.clear();
  $("editors").replaceChildren();
}

export function showSettings({ settings, unsaved, file }, driving) {
  if (document.body.dataset.tab !== "settings") return;
  for (const [node, values] of Object.entries(settings)) {
    if (!cards.has(node) && Object.keys(values).length) addCard(node);
    for (const row of cards.get(node)?.rows ?? []) row.show(values[row.about.name], driving, unsaved);
  }
  say($("file"), file ? `Changes act at once. Save keeps them in ${file}` : "Changes act at once.");
  say($("save"), unsaved.length ? `Save ${unsaved.length}` : "Save");
  $("save").disabled = !(file && unsaved.length);
}

$("filter").oninput = filter;
$("save").onclick = async () => toast(await post("save"));

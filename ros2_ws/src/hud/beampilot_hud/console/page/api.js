// The console's server.

import { toast } from "./dom.js";

const RETRY = 1000; // ms

/** Never throws: the reply has `ok`, and a `message` if it failed. */
export async function request(path, options) {
  try {
    const response = await fetch(`api/${path}`, options);
    return { ok: response.ok, ...(await response.json()) };
  } catch {
    return { ok: false, message: "the console cannot be reached" };
  }
}

export function post(path, value = null) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(value) });
}

export async function call(service, values) {
  toast(await post(`call/${service}`, values));
}

export async function doubles(path) {
  return new Float64Array(await (await fetch(`api/${path}`)).arrayBuffer());
}

/** Asks for each frame once the last is drawn, so a slow or hidden page costs the car nothing. */
export function stream(name, take, { wanted = () => true, lost = () => {} } = {}) {
  const socket = new WebSocket(`ws://${location.host}/api/stream/${name}`);
  const ask = () => {
    if (socket.readyState !== WebSocket.OPEN) return;
    if (wanted()) socket.send("next");
    else setTimeout(ask, RETRY / 5);
  };
  socket.onopen = ask;
  socket.onmessage = async ({ data }) => {
    requestAnimationFrame(ask);
    await take(data);
  };
  socket.onclose = () => {
    lost();
    // A hidden page gets no animation frame, so it waits until someone looks at it.
    setTimeout(() => requestAnimationFrame(() => stream(name, take, { wanted, lost })), RETRY);
  };
}

// A passing message at the foot of the window.

import { $ } from "./dom.js";

const SHOWN_MS = 8000;
let timer;

function show(className, parts) {
  Object.assign($("toast"), { className, hidden: false }).replaceChildren(...parts);
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_MS);
}

export const say = (...parts) => show("", parts);
export const complain = (message) => show("error", [message]);

export function dismiss() {
  $("toast").hidden = true;
}

// Messages. A passing one stands at the foot of the window, and a refusal beside the control that caused it.

import { Refusal } from "./api.js";
import { $ } from "./dom.js";

const SHOWN_MS = 8000;
const GAP = 6;
const toast = $("toast");
let timer;

function show(className, parts) {
  clearTimeout(timer);
  Object.assign(toast, { className, hidden: false, role: className ? "alert" : "status" }).replaceChildren(...parts);
  toast.style.inset = "";
}

export function say(...parts) {
  show("", parts);
  timer = setTimeout(dismiss, SHOWN_MS);
}

/** Stays below the element `near` until the next click, the next edit or Escape. */
export function complain(message, near = $("inspector")) {
  show("error", [message]);
  const { left, bottom } = (near.checkVisibility() ? near : $("inspector")).getBoundingClientRect();
  const start = Math.max(GAP, Math.min(left, innerWidth - toast.offsetWidth - 2 * GAP));
  toast.style.inset = `${Math.min(bottom + GAP, innerHeight - toast.offsetHeight)}px auto auto ${start}px`;
}

/** The work's result. If it is refused, that is said near the element, and there is no result. */
export async function attempt(work, near) {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    complain(error.message, near);
  }
}

export function isShown(message) {
  return !toast.hidden && toast.textContent === message;
}

export function dismiss() {
  toast.hidden = true;
}

addEventListener("pointerdown", () => toast.className && dismiss());

// Undo and redo of the template's text, for typing and clicks alike.

import { $ } from "./dom.js";
import { on, state, update } from "./state.js";

const PAUSE_MS = 800;
const past = [];
const future = [];
let last = {};

/** Changes the text. Quick changes of one `kind` are undone together. */
export function change(text, kind = null) {
  if (text === state.text) return;
  if (!kind || kind !== last.kind || Date.now() - last.time > PAUSE_MS) past.push(state.text);
  last = { kind, time: Date.now() };
  future.length = 0;
  update({ text });
}

function travel(from, to) {
  if (!from.length) return;
  to.push(state.text);
  last = {};
  update({ text: from.pop(), chosen: null });
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);

$("undo").onclick = undo;
$("redo").onclick = redo;
on(["text"], () => {
  $("undo").disabled = !past.length;
  $("redo").disabled = !future.length;
});

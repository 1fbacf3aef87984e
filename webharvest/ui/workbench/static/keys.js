// The keys that work anywhere in the window.

import { $, isComposing } from "./dom.js";
import { redo, undo } from "./history.js";
import { hasUnsentName } from "./naming.js";
import { useTool } from "./pointing.js";
import { update } from "./state.js";
import { dismiss } from "./toast.js";

function leave() {
  dismiss();
  update({ tool: "field", first: null, chosen: null });
}

function actionFor({ key, code, ctrlKey, metaKey, altKey, shiftKey, target }) {
  if (altKey && !ctrlKey) {
    // On a Mac, Option with a digit types a character, such as # or [.
    const tool = !target.matches("textarea") && $("tools").children[code.replace("Digit", "") - 1];
    return tool ? () => useTool(tool.value) : key === "ArrowUp" && !$("wider").hidden && (() => $("wider").click());
  }
  if (!(ctrlKey || metaKey) || altKey) return key === "Escape" && leave;
  const letter = key.toLowerCase();
  if (letter === "s") return () => $("save").click();
  // These have their own undo.
  if (target.matches("#address, #name") || (target.matches("#chosen-name") && hasUnsentName())) return null;
  return { z: shiftKey ? redo : undo, y: redo }[letter];
}

addEventListener("keydown", (event) => {
  const action = !isComposing(event) && !document.querySelector("dialog[open]") && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
$("help").onclick = () => $("keys").showModal();

// The box for the chosen rule's name. What is typed there counts, also before the rule has arrived.

import { $, isComposing } from "./dom.js";
import { edit, inTurn } from "./editing.js";
import { on, ruleOf, state, update } from "./state.js";

const box = $("chosen-name");
// A promise of the id of the rule that the box names.
let target = Promise.resolve(null);
let isTyped = false;
// How many typed names are on their way.
let sending = 0;

const nameOf = (rule) => rule?.field ?? rule?.owner ?? "";

/** Whether the box holds a name that the template does not have yet. */
export const hasUnsentName = () => isTyped;

/** Gives the box the focus at once. `coming` is a promise of the id of the field that a click adds or chooses. */
export function askForName(coming) {
  commit();
  target = coming;
  box.value = "";
  update({ naming: coming });
  box.disabled = false;
  box.focus();
  coming.then((id) => {
    if (state.naming !== coming) return;
    update({ naming: null });
    if (document.activeElement !== box || isTyped) return;
    id ? box.select() : $("stage").focus();
  });
}

/** Sends what was typed. A name that is refused comes back into the box. */
export function commit() {
  const [typed, named] = [box.value, target];
  const value = typed.trim().replace(/\s+/g, "_");
  if (!isTyped) return;
  isTyped = false;
  if (!value) return show();
  sending++;
  inTurn(async () => {
    const [rule, chosen] = [await named, state.chosen];
    try {
      if (!rule || value === nameOf(ruleOf(rule))) return;
      const answer = await edit({ edit: "rename", rule, value });
      update({ renamed: [rule, answer.chosen], chosen: chosen === rule ? answer.chosen : chosen });
    } catch (error) {
      if (state.chosen === rule && !state.naming) {
        [box.value, isTyped] = [typed, true];
        box.focus();
      }
      throw error;
    } finally {
      sending--;
      show();
    }
  }, box);
}

function show() {
  const rule = ruleOf(state.chosen);
  if (state.naming || isTyped || sending || !rule) return;
  target = Promise.resolve(rule.id);
  if (box.value !== nameOf(rule)) box.value = nameOf(rule);
  box.disabled = !rule.field && rule.kind !== "record";
}

box.addEventListener("input", () => (isTyped = true));
box.addEventListener("blur", () => document.hasFocus() && commit());
box.addEventListener("keydown", (event) => {
  if (isComposing(event) || !["Enter", "Escape"].includes(event.key)) return;
  if (event.key === "Escape") isTyped = false;
  event.preventDefault();
  $("stage").focus();
  show();
});
on(["chosen"], () => !state.naming && !sending && document.activeElement !== box && commit());
on(["preview", "chosen", "naming"], show);

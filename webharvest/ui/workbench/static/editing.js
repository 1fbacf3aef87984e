// Has the server edit the text, one edit after another.

import { call, Refusal } from "./api.js";
import { change } from "./history.js";
import { refresh } from "./previewing.js";
import { on, state, subject, update } from "./state.js";
import { attempt, dismiss, say } from "./toast.js";

let queue = Promise.resolve();

/**
 * Runs the work after all that came before, so that quick clicks each see the text that the last one left.
 * A refusal is said beside the element `near`.
 */
export function inTurn(work, near) {
  update({ waiting: state.waiting + 1 });
  queue = queue
    .then(() => attempt(work, near))
    .catch(reportError)
    .finally(() => update({ waiting: state.waiting - 1 }));
  return queue;
}

/** The order may give another `text` to start from. */
export async function edit(order) {
  const before = state.text;
  const answer = await call("edit", { ...subject(), ...order });
  if (state.text !== before) throw new Refusal("The XML changed meanwhile, so this was not applied. Try again.");
  answer.remark ? say(answer.remark) : dismiss();
  change(answer.text);
  if (answer.page_rule) update({ pageRule: answer.page_rule, carried: answer.carried });
  await refresh();
  update({ chosen: answer.chosen, added: null });
  return answer;
}

on(["waiting"], () => (document.body.ariaBusy = state.waiting > 0));

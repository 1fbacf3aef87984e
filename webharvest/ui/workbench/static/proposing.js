// Proposes a whole template for a page that is opened with an empty one.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { change } from "./history.js";
import { refresh } from "./previewing.js";
import { on, state, subject, update } from "./state.js";
import { attempt, dismiss, say } from "./toast.js";
import { revealFirst } from "./views.js";

const NOTHING_FOUND = "No list or values were detected here. Click the values that you want.";
let newest = null;

/** Whether the text is still as it was proposed. */
export const isUntouched = () => state.proposal?.text === state.text;

/** What the user does meanwhile wins. Unless it was `asked` for, a page with nothing to propose is no failure. */
export async function propose(asked = false, rows = null) {
  const order = (newest = { ...subject(), rows });
  const isCurrent = () => order === newest && order.text === state.text && order.key === state.page.key;
  $("proposal").ariaBusy = true;
  update({ proposing: true });
  const ask = () => call("propose", order);
  const answer = await (asked ? attempt(ask, $("propose")) : ask().catch(() => {}));
  if (answer && isCurrent() && !state.waiting && !state.first) {
    dismiss();
    change(answer.text);
    update({ proposal: answer, pageRule: answer.page_rule, chosen: null });
    await refresh();
    revealFirst();
  } else if (!answer && !asked && isCurrent()) say(NOTHING_FOUND);
  if (order !== newest) return;
  $("proposal").ariaBusy = false;
  update({ proposing: false });
}

$("propose").onclick = () => propose(true);
$("other-kind").onclick = () => propose(true, !state.proposal.is_list);
$("empty").onclick = () => {
  newest = null;
  $("proposal").ariaBusy = false;
  change(state.emptyText);
  update({ proposing: false, pageRule: null, carried: null, chosen: null });
  $("stage").focus();
};
on(["text", "proposal", "proposing", "page"], () => {
  $("proposal").hidden = !state.proposing && !isUntouched();
  $("proposal").firstElementChild.textContent = state.proposing
    ? "Reading a few pages, to propose a template…"
    : "Proposed. Correct it, or save it.";
  $("other-kind").hidden = state.proposing || Boolean(state.carried);
  $("other-kind").textContent = state.proposal?.is_list ? "This is no list" : "This is a list";
  $("propose").disabled = !state.page?.frame || state.proposing;
});

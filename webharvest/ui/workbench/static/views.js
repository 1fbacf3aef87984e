// Switches between the page and its source, and brings a match into whichever is shown.

import { $, press } from "./dom.js";
import { allElements, onDocument, showElement } from "./frame.js";
import { showCharacter } from "./source.js";
import { on, ruleOf, rules, state, update } from "./state.js";

/** Scrolls to a rule's match in the given row, or else to its first. */
export function reveal(rule, row) {
  const inRow = rule?.field ? rule.highlights.find((each) => each.row === row) : rule?.highlights[row];
  const mark = inRow ?? rule?.highlights[0];
  if (state.view !== "source") showElement(mark?.element);
  else if (rule?.stop || mark?.span) showCharacter(mark?.span?.[0] ?? rule.stop[1]);
}

/** Shows how far a pattern matched. */
export function revealStop(rule) {
  update({ view: "source" });
  showCharacter(rule.stop[1]);
}

$("views").addEventListener("click", ({ target }) => {
  if (!target.value) return;
  update({ view: target.value });
  reveal(ruleOf(state.chosen) ?? rules().find((rule) => rule.highlights.length || rule.stop));
});
/** Scrolls to the first value, which is often far below a page's menus. */
export const revealFirst = () => reveal(rules().find((rule) => rule.field && rule.highlights.length));

let isNewPage = false;
on(["page"], () => (isNewPage = true));
function revealOnNewPage() {
  if (!isNewPage || !state.preview || !allElements().length) return;
  isNewPage = false;
  revealFirst();
}
on(["preview"], revealOnNewPage);
onDocument(() => queueMicrotask(revealOnNewPage));
on(["view", "page"], () => {
  press($("views"), state.view);
  for (const button of $("views").children)
    button.disabled = !(button.value === "source" ? state.page : state.page?.frame);
});

// Starts the workbench. The panes draw themselves from the shared state.

import { call, Refusal } from "./api.js";
import "./checking.js";
import "./completion.js";
import { watchPointing } from "./cursor.js";
import { $ } from "./dom.js";
import { draft } from "./draft.js";
import { goToLine } from "./editor.js";
import "./examples.js";
import { learnGrammar, valuesAt } from "./grammar.js";
import { change } from "./history.js";
import { correct } from "./inspector.js";
import "./keys.js";
import { listMessages } from "./messages.js";
import { open } from "./opening.js";
import "./options.js";
import { pick } from "./pointing.js";
import { showTable } from "./results.js";
import "./saving.js";
import { watchSource } from "./source.js";
import "./splitters.js";
import { ruleOf, state, update } from "./state.js";
import { attempt, complain, isShown } from "./toast.js";
import { reveal, revealStop } from "./views.js";

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  // A preview that fails for the same reason must not move the message away from the control that was used.
  if (!isShown(event.reason.message)) complain(event.reason.message);
});
watchPointing(pick);
watchSource(pick);
listMessages(({ line, rule, table }) => {
  if (table) return showTable(table);
  if (rule?.field && rule.first_odd !== null && Number(rule.count) > 0) {
    reveal(ruleOf(rule.id.replace(/\/[^/]*$/, "")), rule.first_odd);
    return correct(rule.id);
  }
  if (rule?.stop) revealStop(rule);
  if (line) goToLine(line);
});

async function start() {
  const { disk, address, grammar, text, page_rule } = await call("start");
  learnGrammar(grammar);
  $("chosen-type").append(
    ...valuesAt(["template", "page", "record", "field"], "type").map(({ word }) => new Option(word)),
  );
  // A template that was saved without samples may have been so on purpose.
  $("sample").checked = draft.sample ?? (!disk.version || disk.text.includes("<example"));
  // An unsaved text keeps the version that it began from, so that saving it still asks about a newer file.
  const known = draft.text ? { ...disk, version: draft.version } : disk;
  update({ disk: known, name: draft.name ?? disk.name, text: disk.text, tool: "field", view: "page" });
  change(draft.text ?? (draft.order ? null : text) ?? disk.text);
  const order = draft.order ?? (address && { address, page_rule, keeps_rule: Boolean(page_rule) });
  $("address").value = order?.address ?? "";
  if (order) await attempt(() => open(order), $("address"));
  $(state.page ? "stage" : "address").focus();
}

start();

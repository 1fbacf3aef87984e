// Starts the workbench. The panes draw themselves from the shared state.

import { call, Refusal } from "./api.js";
import "./completion.js";
import { watchPointing } from "./cursor.js";
import { $ } from "./dom.js";
import { goToLine } from "./editor.js";
import "./examples.js";
import { learnGrammar, valuesAt } from "./grammar.js";
import "./inspector.js";
import "./keys.js";
import { listMessages } from "./messages.js";
import { open } from "./opening.js";
import { pick } from "./pointing.js";
import "./results.js";
import "./saving.js";
import { watchSource } from "./source.js";
import "./splitters.js";
import { update } from "./state.js";
import { complain } from "./toast.js";
import { revealStop } from "./views.js";

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  complain(event.reason.message);
});
watchPointing(pick);
watchSource(pick);
listMessages(({ line, rule }) => {
  if (rule?.stop) revealStop(rule);
  if (line) goToLine(line);
});

async function start() {
  const { disk, address, grammar } = await call("start");
  learnGrammar(grammar);
  $("chosen-type").append(
    ...valuesAt(["template", "page", "record", "field"], "type").map(({ word }) => new Option(word)),
  );
  update({ disk, name: disk.name, text: disk.text, tool: "field", view: "page" });
  $("address").value = address ?? "";
  if (address) await open({ address });
  $(address ? "stage" : "address").focus();
}

start();

// What a click in the page does, and the other edits that the server makes to the text.

import { call } from "./api.js";
import { $, press } from "./dom.js";
import { elementOf, numberOf, readerOf } from "./frame.js";
import { change } from "./history.js";
import { openTarget } from "./opening.js";
import { refresh } from "./previewing.js";
import { on, state, subject, update } from "./state.js";
import { dismiss, say } from "./toast.js";

let queue = Promise.resolve();

/** Runs the work after all that came before, so that quick clicks each see the text that the last one left. */
export function inTurn(work) {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

/** Has the server edit the text. The order may give another `text` to start from. */
export async function edit(order) {
  const before = state.text;
  const answer = await call("edit", { ...subject(), ...order });
  if (state.text !== before) return say("The XML changed meanwhile, so this was not applied. Try again.");
  answer.remark ? say(answer.remark) : dismiss();
  change(answer.text);
  await refresh();
  update({ chosen: answer.chosen, added: null });
  return answer;
}

function askForName() {
  $("chosen-name").focus();
  $("chosen-name").select();
}

async function addField(element, text = state.text) {
  const answer = await edit({ edit: "field", element, text });
  if (!answer) return;
  update({ added: { element, twin: answer.twin, before: text, after: answer.text } });
  askForName();
}

async function makeRows(other, element, text = state.text) {
  if (await edit({ edit: "rows", other, element, text })) update({ tool: "field", first: null });
}

const TOOLS = {
  async field(element) {
    const reader = readerOf(element);
    if (!reader) return addField(element);
    update({ chosen: reader.id, added: null });
    askForName();
  },
  async rows(element) {
    if (state.first === null || state.first === element) update({ first: state.first === null ? element : null });
    else await makeRows(state.first, element);
  },
  async follow(element) {
    if (await edit({ edit: "follow", element })) update({ tool: "field" });
  },
  async browse(element) {
    await openTarget(await call("link", { ...subject(), element }));
    update({ tool: "field" });
  },
};

export function pick(element) {
  const [tool, page] = [state.tool, state.page];
  return inTurn(() => page === state.page && TOOLS[tool](element));
}

/** The field that a click has just added, while nothing else has changed the text. */
export const justAdded = () => (state.added?.after === state.text ? state.added : null);

export const widen = () =>
  inTurn(() => {
    const outer = elementOf(justAdded()?.element)?.parentElement.closest("body *");
    return outer && addField(numberOf(outer), justAdded().before);
  });

/** Takes the last click as the second of a pair, and not as a field. */
export const pairUp = () =>
  inTurn(() => justAdded() && makeRows(state.added.twin, state.added.element, state.added.before));

export const addLink = (element) => inTurn(async () => (await edit({ edit: "link", element })) && askForName());

export const useTool = (tool) => state.page?.frame && update({ tool, first: null, chosen: null });

$("tools").addEventListener("click", ({ target }) => {
  const button = target.closest("button:enabled");
  if (button) useTool(button.value);
});
on(["tool", "page"], () => {
  press($("tools"), state.tool);
  for (const button of $("tools").children) button.disabled = !state.page?.frame;
});

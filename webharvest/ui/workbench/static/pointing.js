// What a click or a selection in the page does.

import { call } from "./api.js";
import { $, press } from "./dom.js";
import { edit, inTurn } from "./editing.js";
import { askForName } from "./naming.js";
import { openTarget, reopen } from "./opening.js";
import { on, state, subject, update } from "./state.js";

// The places at which the user has shown each field's value, by the field's <page> and id.
const taught = new Map();
const taughtKey = (id) => `${state.preview?.page_rule} ${id}`;

async function addField(place) {
  const before = state.text;
  const { chosen, twin, text } = await edit({ edit: "field", places: [place] });
  if (text !== before) {
    taught.set(taughtKey(chosen), [place]);
    update({ added: { place, twin, before, after: text } });
  }
  return chosen;
}

async function makeRows(places, text = state.text) {
  await edit({ edit: "rows", places, text });
  update({ tool: "field", first: null });
}

const TOOLS = {
  field: addField,
  async rows(place) {
    if (!state.first || state.first.element === place.element) update({ first: state.first ? null : place });
    else await makeRows([state.first, place]);
  },
  async follow(place) {
    await edit({ edit: "follow", places: [place] });
    update({ tool: "field" });
  },
  async browse({ element }) {
    await openTarget(await call("link", { ...subject(), element }));
    update({ tool: "field" });
  },
  async correct(place) {
    const rule = state.correcting;
    const places = [...(taught.get(taughtKey(rule)) ?? []), place];
    await edit({ edit: "correct", rule, places });
    taught.set(taughtKey(rule), places);
    update({ tool: "field" });
  },
  async more(place) {
    await edit({ edit: "more", places: [place] });
    update({ tool: "field" });
    await reopen();
  },
};

/** `spot` has the number of an `element`, and may have a `text` with its `offset`, or one that is `selected`. */
export function pick(spot) {
  const [tool, page] = [state.tool, state.page];
  const done = inTurn(() => page === state.page && TOOLS[tool]({ key: page.key, ...spot }));
  if (tool === "field") askForName(done);
}

/** The field that a click has just added, while nothing else has changed the text. */
export const justAdded = () => (state.added?.after === state.text ? state.added : null);

/** Takes the last click as the second of a pair, and not as a field. */
export const pairUp = () =>
  inTurn(() => {
    const { place, twin, before } = justAdded() ?? {};
    return place && makeRows([{ key: place.key, element: twin }, place], before);
  });

export function addLink(element) {
  askForName(inTurn(async () => (await edit({ edit: "link", places: [{ key: state.page.key, element }] })).chosen));
}

export const forgetExamples = (id) => taught.delete(taughtKey(id));

export const useTool = (tool) => state.page?.frame && update({ tool, first: null, chosen: null });

$("tools").addEventListener("click", ({ target }) => {
  const button = target.closest("button:enabled");
  if (!button) return;
  useTool(button.value);
  $("stage").focus();
});
on(["tool", "page"], () => {
  press($("tools"), state.tool);
  for (const button of $("tools").children) button.disabled = !state.page?.frame;
});
on(["renamed"], () => {
  const [from, to] = state.renamed.map(taughtKey);
  if (taught.has(from)) taught.set(to, taught.get(from));
  taught.delete(from);
});

// Keeps the preview in step with the text and the page.

import { call, latest } from "./api.js";
import { $, h } from "./dom.js";
import { on, state, subject, update } from "./state.js";

const FIELD_COLOURS = ["#e8590c", "#0c9d6a", "#9c46d9", "#d6336c", "#0b93b5", "#b58900", "#5c940d", "#4c5fe0"];
const OWNER_COLOURS = { record: "#64748b", follow: "#2563d6", continue: "#2563d6" };
// A tag that is still being typed is no mistake yet.
const ERROR_DELAY_MS = 500;

function coloured(preview) {
  let fields = 0;
  for (const rule of preview.rules) {
    rule.colour = rule.field
      ? FIELD_COLOURS[fields++ % FIELD_COLOURS.length]
      : (OWNER_COLOURS[rule.kind] ?? OWNER_COLOURS.record);
    rule.isRegion = !rule.field;
  }
  return preview;
}

/** Resolves once the preview is that of the present text. */
export const refresh = latest(async () => {
  const order = subject();
  const { error = null, ...preview } = await call("preview", order);
  if (order.key !== subject().key) return;
  if (!error) return update({ error, preview: coloured(preview) });
  setTimeout(() => order.text === state.text && update({ error, examples: null }), state.error ? 0 : ERROR_DELAY_MS);
});

on(["text", "name", "page", "pageRule"], refresh);
on(["preview"], () => {
  const { page_rules: names = [], page_rule: current, addresses = [] } = state.preview ?? {};
  $("rule").hidden = names.length < 2 || !state.page;
  $("page-rule").replaceChildren(...names.map((name) => new Option(name, name, false, name === current)));
  $("known").replaceChildren(...addresses.map((value) => h("option", { value })));
});
$("page-rule").onchange = ({ target }) => update({ pageRule: target.value });

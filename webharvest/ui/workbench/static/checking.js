// Checks beyond the open page: other pages of its kind, and a short crawl.

import { call, latest } from "./api.js";
import { $ } from "./dom.js";
import { inTurn } from "./editing.js";
import { isUntouched } from "./proposing.js";
import { on, rules, state, subject, update } from "./state.js";
import { attempt, say } from "./toast.js";

// Other pages wait for a pause in the typing.
const DELAY_MS = 300;
// The <page>s for which more pages were fetched.
const gathered = new Set();
let timer;

const compare = latest(async () => {
  if (state.error || !state.page) return;
  const order = subject();
  const comparison = await call("compare", order);
  if (order.text === state.text && order.key === state.page.key) update({ comparison });
});

/** Fetches a few pages like a followed one, or the next page of a list. */
async function gather() {
  const name = state.preview?.page_rule;
  const isPaged = rules().some((rule) => rule.kind === "follow" && rule.owner === name);
  if (!name || !(state.carried || isPaged) || gathered.has(name)) return;
  gathered.add(name);
  const { failures } = await call("gather", subject());
  if (failures.length && !isUntouched()) say(failures[0]);
  await compare();
}

$("try").onclick = async () => {
  if ($("try").ariaBusy === "true") return;
  Object.assign($("try"), { ariaBusy: true, textContent: "Trying…" });
  await inTurn(() => {});
  const order = subject();
  const trial = await attempt(() => call("trial", order), $("try"));
  Object.assign($("try"), { ariaBusy: false, textContent: "Try" });
  if (!trial) return;
  if (order.text !== state.text) return say("The template changed during the crawl. Try again.");
  update({ trial });
  say(trial.summary);
};

on(["text"], () => update({ trial: null }));
on(["page"], () => update({ comparison: null }));
on(["proposal"], () => gathered.clear());
on(["preview"], () => {
  clearTimeout(timer);
  timer = setTimeout(compare, DELAY_MS);
  gather();
});

// The address bar: opens pages, and goes back to earlier ones.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { change } from "./history.js";
import { isUntouched, propose } from "./proposing.js";
import { on, state, subject, update } from "./state.js";
import { attempt, dismiss, say } from "./toast.js";

// The orders that opened the pages so far; the last is the open page's.
const trail = [];
let newest = null;

/** An order has an `address`, and may have a `page_rule`, `carried` and `online`. */
export async function open(order, keep = trail.length) {
  newest = order;
  $("open").ariaBusy = true;
  try {
    const answer = await call("open", { ...subject(), carried: null, ...order });
    const { page, page_rule: pageRule, carried, name, empty } = answer;
    // A proposal that nobody has changed gives way to one for a page that it does not reach.
    const isNew = isUntouched() && !carried && !order.keeps_rule;
    const text = isNew ? empty : answer.text;
    if (order !== newest) return;
    trail.length = keep;
    trail.push({ ...order, page_rule: pageRule, carried, keeps_rule: true });
    dismiss();
    const view = !page.frame ? "source" : state.page?.frame ? state.view : "page";
    update({ page, pageRule, view, carried, emptyText: empty, preview: null, chosen: null, first: null });
    if (!state.name) update({ name });
    if (text) change(text);
    if (text && page.frame && !order.keeps_rule) propose();
  } finally {
    if (order === newest) $("open").ariaBusy = false;
  }
}

/** Opens where a link leads. Since a page chose the address, one on another site waits for the user's own Enter. */
export async function openTarget({ url, sample, page_rule, carried }) {
  const [from, to] = [new URL(state.page.url), new URL(url)];
  const isNear = to.protocol === from.protocol && to.host === from.host;
  if (isNear && (to.protocol !== "file:" || to.href.startsWith(new URL(".", from)))) {
    return open({
      address: sample ?? url,
      page_rule: page_rule ?? state.pageRule,
      keeps_rule: Boolean(page_rule),
      carried,
    });
  }
  $("address").value = url;
  $("address").focus();
  say("This link leaves the site. Press Enter to open it.");
}

export const reopen = (changes) =>
  open({ ...trail.at(-1), page_rule: state.pageRule, carried: state.carried, ...changes }, trail.length - 1);
const inAddressBar = (work) => attempt(work, $("address"));

$("open").onsubmit = async (event) => {
  event.preventDefault();
  if (!$("address").value.trim()) return $("address").focus();
  await inAddressBar(async () => {
    await open({ address: $("address").value.trim() });
    $("stage").focus();
  });
};
$("address").onfocus = ({ target }) => target.select();
$("back").onclick = () => inAddressBar(() => open(trail.at(-2), trail.length - 2));
$("reload").onclick = () => inAddressBar(() => reopen());
$("online").onclick = () => inAddressBar(() => reopen({ online: true }));

on(["page"], () => {
  const { address, encoding, source, offline } = state.page;
  $("address").value = address;
  $("facts").textContent = `${encoding} · ${Math.ceil(new Blob([source]).size / 1024).toLocaleString("en")} KB`;
  $("welcome").hidden = true;
  $("online").hidden = !offline;
  $("reload").disabled = false;
  $("back").disabled = trail.length < 2;
});

// The strip below the page: what to do next, or the chosen rule's controls.

import { $, counted, h } from "./dom.js";
import { edit, inTurn } from "./editing.js";
import { elementOf } from "./frame.js";
import { addLink, forgetExamples, justAdded, pairUp } from "./pointing.js";
import { on, ruleOf, rules, state, update } from "./state.js";

const ADDRESSES = ["url", "file"];
const WITH_LOCALE = ["date", "datetime", "int", "decimal", "price"];
const HINTS = {
  follow: ["Click a link. ", "The crawl will follow it and the others like it."],
  browse: ["Click a link ", "to try the template on its page."],
  more: ["Click the “load more” button. ", "A browser will press it until all rows are there."],
};

function hint() {
  if (!state.page) return ["", "No page is open."];
  const kind = state.page.kind.toUpperCase();
  if (!state.page.frame) return ["", `This is ${kind}, so write its fields in the template. Matches show as you type.`];
  if (state.tool === "rows") {
    return state.first
      ? ["Rows, 2 of 2. ", "Click the same thing in another row."]
      : ["Rows, 1 of 2. ", "Click something in one row."];
  }
  if (state.tool === "correct") {
    const field = state.correcting.split("/").at(-1);
    return [`Click the right value of “${field}”, `, "here or on another page. Esc cancels."];
  }
  const hasFields = rules().some((rule) => rule.field);
  const rest = hasFields ? "to add it, or a coloured one to change it." : "to make it a field.";
  return HINTS[state.tool] ?? ["Click or select a value ", rest];
}

function summary(rule) {
  if (rule.field) return rule.value;
  if (rule.kind === "record") return rule.count ? counted(Number(rule.count), "row") : "One row a page";
  return rule.kind === "continue" ? "Joins the article’s parts" : `Follows ${counted(Number(rule.count), "link")}`;
}

function offer(id, isOffered, checked) {
  ($(id).closest("label") ?? $(id)).hidden = !isOffered;
  if (checked !== undefined) $(id).checked = checked;
}

function draw() {
  const rule = state.error ? null : ruleOf(state.chosen);
  const [lead, rest] = hint();
  $("hint").replaceChildren(h("b", {}, lead), rest);
  // While an edit is on its way, the controls stay as they are, and so keep the focus.
  if (state.waiting && !state.naming && !$("chosen").hidden) return;
  $("hint").hidden = Boolean(rule || state.naming);
  $("chosen").hidden = !$("hint").hidden;
  if (state.naming) $("chosen-value").value = "…";
  if (!rule || state.naming) return;
  const element = elementOf(rule.highlights[0]?.element);
  const isLink = element?.closest("a[href]") || element?.querySelectorAll("a[href]").length === 1;
  const isPicture = element?.localName === "img" || /\.(jpe?g|png|gif|webp|avif|svg)\b/i.test(rule.value);
  const isAddress = ADDRESSES.includes(rule.type);
  $("chosen").style.setProperty("--colour", rule.colour);
  $("chosen-type").value = rule.type;
  $("chosen-value").value = summary(rule);
  offer("chosen-type", rule.field);
  offer("chosen-many", rule.field, rule.many);
  offer("chosen-key", rule.field && rule.kind === "record", rule.key);
  offer("chosen-continued", rule.field && state.preview.options?.parts, rule.continued);
  offer("chosen-locale", WITH_LOCALE.includes(rule.type));
  offer("pair", (justAdded()?.twin ?? null) !== null);
  offer("link", isLink && rule.field && !isAddress);
  offer("download", isPicture && rule.type === "url");
  offer("wider", rule.field && !isAddress);
  offer("correct", rule.field);
}

/** Edits the rule that is shown now, under whatever name it has when its turn comes. */
const editChosen = (order, near) => inTurn(() => state.chosen && edit({ rule: state.chosen, ...order }), near);

const retype = (value, near) => editChosen({ edit: "retype", value, many: $("chosen-many").checked }, near);

/** The next click shows the right value of the field with this id. */
export function correct(id) {
  update({ tool: "correct", correcting: id, chosen: null });
  $("stage").focus();
}

$("chosen").onsubmit = (event) => event.preventDefault();
$("chosen-type").onchange = $("chosen-many").onchange = ({ target }) => retype($("chosen-type").value, target);
$("download").onclick = ({ target }) => retype("file", target).then(() => $("chosen-type").focus());
for (const flag of ["key", "continued"]) {
  $(`chosen-${flag}`).onchange = ({ target }) =>
    editChosen({ edit: flag, value: target.checked ? "true" : "" }, target);
}
$("remove").onclick = () => editChosen({ edit: "remove" }).then(() => $("stage").focus());
$("wider").onclick = ({ target }) => editChosen({ edit: "widen" }, target).then(() => forgetExamples(state.chosen));
$("correct").onclick = () => inTurn(() => state.chosen && correct(state.chosen));
$("pair").onclick = () => pairUp().then(() => $("stage").focus());
$("link").onclick = () => addLink(ruleOf(state.chosen).highlights[0].element);

on(["page", "preview", "error", "tool", "first", "chosen", "added", "naming", "waiting"], draw);

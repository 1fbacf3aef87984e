// The strip below the page: what to do next, or the chosen field's name and type.

import { $, counted, h, isComposing } from "./dom.js";
import { elementOf } from "./frame.js";
import { addLink, edit, inTurn, justAdded, pairUp, widen } from "./pointing.js";
import { on, ruleOf, rules, state, update } from "./state.js";

const name = $("chosen-name");
const nameOf = (rule) => rule.field ?? rule.owner ?? "";

function hint() {
  if (!state.page) return ["", "No page is open."];
  if (!state.page.frame)
    return [
      "",
      `This is ${state.page.kind.toUpperCase()}, so write its fields in the template. Matches show as you type.`,
    ];
  if (state.tool === "rows") {
    return state.first === null
      ? ["Rows, 1 of 2. ", "Click something in one row."]
      : ["Rows, 2 of 2. ", "Click the same thing in another row."];
  }
  if (state.tool === "follow") return ["Click a link. ", "The crawl will follow it and the others like it."];
  if (state.tool === "browse") return ["Click a link ", "to try the template on its page."];
  return [
    "Click a value ",
    rules().some((rule) => rule.field)
      ? "to add it, or a coloured one to change it."
      : "in the page to make it a field.",
  ];
}

function summary(rule) {
  if (rule.field) return rule.value;
  if (rule.kind === "record") return rule.count ? counted(Number(rule.count), "row") : "One row a page";
  return `Follows ${counted(Number(rule.count), "link")}`;
}

function draw() {
  const rule = state.error ? null : ruleOf(state.chosen);
  const [lead, rest] = hint();
  $("hint").replaceChildren(h("b", {}, lead), rest);
  $("hint").hidden = Boolean(rule);
  $("chosen").hidden = !rule;
  if (!rule) return;
  $("chosen").style.setProperty("--colour", rule.colour);
  if (document.activeElement !== name || name.dataset.rule !== rule.id) name.value = nameOf(rule);
  name.dataset.rule = rule.id;
  name.disabled = !rule.field && rule.kind !== "record";
  $("chosen-type").hidden = $("chosen-many").parentElement.hidden = !rule.field;
  $("chosen-type").value = rule.type;
  $("chosen-many").checked = rule.many;
  $("chosen-value").value = summary(rule);
  $("wider").hidden = !justAdded();
  $("pair").hidden = (justAdded()?.twin ?? null) === null;
  const element = elementOf(rule.highlights[0]?.element);
  const isLink = element?.closest("a[href]") || element?.querySelectorAll("a[href]").length === 1;
  $("link").hidden = !isLink || rule.kind !== "record" || ["url", "file", null].includes(rule.type);
}

/** Edits the rule that is shown now, under whatever name it has when its turn comes. */
const editChosen = (order) => inTurn(() => state.chosen && edit({ rule: state.chosen, ...order }));

function rename() {
  const [rule, value] = [ruleOf(name.dataset.rule), name.value.trim().replace(/\s+/g, "_")];
  if (!rule || !value || value === nameOf(rule)) return;
  name.dataset.rule = "";
  inTurn(async () => {
    const chosen = state.chosen;
    await edit({ edit: "rename", rule: rule.id, value }).finally(draw);
    if (chosen !== rule.id) update({ chosen });
  });
}

name.addEventListener("blur", () => document.hasFocus() && state.chosen && rename());
name.addEventListener("keydown", (event) => {
  if (isComposing(event) || !["Enter", "Escape"].includes(event.key)) return;
  if (event.key === "Escape") name.value = "";
  event.preventDefault();
  $("stage").focus();
});
$("chosen").onsubmit = (event) => event.preventDefault();
$("chosen-type").onchange = $("chosen-many").onchange = () =>
  editChosen({ edit: "retype", value: $("chosen-type").value, many: $("chosen-many").checked });
$("remove").onclick = () => editChosen({ edit: "remove" });
$("wider").onclick = widen;
$("pair").onclick = pairUp;
$("link").onclick = () => addLink(ruleOf(state.chosen).highlights[0].element);

on(["page", "preview", "error", "tool", "first", "chosen", "added"], draw);

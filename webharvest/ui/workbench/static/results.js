// The tables of what the template takes from the page.

import { $, counted, h, press } from "./dom.js";
import { openTarget } from "./opening.js";
import { on, ruleOf, state, update } from "./state.js";
import { attempt } from "./toast.js";
import { reveal } from "./views.js";

const view = $("table");
// The tab that the user chose.
let wanted = null;
let shown = null;

function empty(title, advice) {
  return h("div", { className: "empty" }, h("h2", {}, title), h("p", {}, advice));
}

function heading({ name, type, rule: id }) {
  const rule = ruleOf(id);
  if (!rule) return h("th", {}, name);
  const choose = () => {
    update({ chosen: id });
    reveal(rule);
  };
  const button = h(
    "button",
    { onclick: choose, title: "Rename or change" },
    h("i", { className: "dot" }),
    name,
    h("small", {}, type),
  );
  return h("th", { colour: rule.colour, dataset: { rule: id } }, button);
}

/** The corner above the row numbers stands for the record itself. */
function corner(id) {
  const rule = ruleOf(id);
  const button =
    rule && h("button", { onclick: () => update({ chosen: id }), title: "Rename or remove the table" }, "✎");
  return h("th", {}, button);
}

function grid({ id, columns, rows, targets, doubts }) {
  const doubtful = new Map(doubts.map(([row, column, what]) => [`${row} ${column}`, what]));
  const colours = columns.map(({ rule }) => ruleOf(rule)?.colour);
  const cell = (row) => (text, index) => {
    const tie = colours[index] && { colour: colours[index], dataset: { rule: columns[index].rule } };
    const doubt = doubtful.get(`${row} ${index}`);
    const look = doubt ? { title: `This seems to be ${doubt}`, className: "doubtful" } : { title: text };
    return h("td", { ...look, ...tie }, text);
  };
  const visit = (target) => attempt(() => openTarget(target).then(() => $("stage").focus()), $("tabs"));
  const opener = (target) => h("td", {}, target && h("button", { onclick: () => visit(target) }, "Open"));
  const body = rows.map((row, index) =>
    h("tr", {}, h("td", {}, index + 1), targets && opener(targets[index]), ...row.map(cell(index))),
  );
  return h(
    "table",
    { className: rows.length === 1 ? "lone" : "" },
    h("thead", {}, h("tr", {}, corner(id), targets && h("th", { className: "narrow" }), ...columns.map(heading))),
    h("tbody", {}, ...body),
  );
}

function content(table) {
  if (!state.page)
    return [empty("Your table will appear here", "It holds the rows that a crawl of the page would give.")];
  if (!table) return [empty("No fields yet", "Click a value in the page, and it becomes the first column.")];
  const { rows, total } = table;
  const note = total
    ? `The first ${rows.length} of ${counted(total, "row")}. A crawl takes them all.`
    : "No rows on this page.";
  return [grid(table), (!total || total > rows.length) && h("p", { className: "soft" }, note)].filter(Boolean);
}

function draw() {
  const others = [state.comparison?.table, ...(state.trial?.tables ?? [])].filter(Boolean);
  const tables = state.preview ? [...state.preview.tables, ...others] : [];
  const table = tables.find(({ id }) => id === wanted) ?? tables.find(({ id }) => id !== "frames");
  const tabs = tables.map(({ id, name, total }) =>
    h(
      "button",
      { value: id },
      name,
      h("small", { className: ["problems", "try:errors"].includes(id) ? "warning" : "" }, total.toLocaleString("en")),
    ),
  );
  $("tabs").replaceChildren(...(tabs.length ? tabs : [h("button", { disabled: true }, "Results")]));
  press($("tabs"), table?.id);
  // Drawing an unchanged table again would take the focus from its buttons.
  if (!table || table !== shown) view.replaceChildren(...content(table));
  shown = table;
  light();
}

function light() {
  const id = state.lit ?? state.chosen;
  for (const cell of view.querySelectorAll("td[data-rule]")) cell.classList.toggle("lit", cell.dataset.rule === id);
}

export function showTable(id) {
  wanted = id;
  draw();
  $("tabs").querySelector('[aria-pressed="true"]')?.focus();
}

$("tabs").addEventListener("click", ({ target }) => showTable(target.closest("button")?.value ?? wanted));
view.addEventListener("pointerover", ({ target }) =>
  update({ lit: target.closest("[data-rule]")?.dataset.rule ?? null }),
);
view.addEventListener("pointerleave", () => update({ lit: null }));
view.addEventListener("click", ({ target }) => {
  if (target.matches("td[data-rule]")) reveal(ruleOf(target.dataset.rule), target.parentElement.sectionRowIndex);
});

on(["chosen"], () => {
  const table = ruleOf(state.chosen)?.table;
  if (!table || table === wanted || wanted === "peers") return;
  wanted = table;
  draw();
});
on(["page"], () => (wanted = null));
on(["trial"], () => state.trial && (wanted = state.trial.tables[0]?.id));
on(["preview", "page", "comparison", "trial"], draw);
on(["lit", "chosen"], light);
on(["error"], () => view.classList.toggle("outdated", Boolean(state.error)));
draw();

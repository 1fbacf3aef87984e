// Offers the elements, attributes and values that fit at the caret.

import { $, h, isComposing } from "./dom.js";
import { caretBox, write } from "./editor.js";
import { attributesAt, childrenAt, valuesAt } from "./grammar.js";

const CLOSED = /<!--[^]*?-->|<!\[CDATA\[[^]*?\]\]>|<\?[^]*?\?>|<(\/?)([\w-]+)(?:"[^"]*"|'[^']*'|[^<>"'])*?(\/?)>/g;
const UNFINISHED_TAG = /^<([\w-]+)((?:\s+[\w-]+=(?:"[^"]*"|'[^']*'))*)\s+([\w-]+)(?:="([\w-]*))?$/;
const area = $("xml");
const list = $("completions");
let offers = [];
let current = 0;

/** The elements that are open at the end of the text, and the beginning of any tag that it ends in. */
function contextOf(text) {
  const tags = [];
  let end = 0;
  for (const { 0: whole, 1: closes, 2: tag, 3: empty, index } of text.matchAll(CLOSED)) {
    if (closes) tags.pop();
    else if (tag && !empty) tags.push(tag);
    end = index + whole.length;
  }
  return { tags, rest: text.slice(end).replace(/^[^<]*/, "") };
}

/** Each has a word, what accepting it writes `before` and `after` the caret, and perhaps some help. */
function offersAt(caret) {
  const { tags, rest } = contextOf(area.value.slice(0, caret));
  const fitting = (choices, typed, before, after = "") =>
    choices
      .filter(({ word }) => word.startsWith(typed))
      .map((each) => ({ ...each, before: each.word.slice(typed.length) + before, after }));
  if (/[\w-]/.test(area.value[caret] ?? "")) return [];
  if (/^<\/[\w-]*$/.test(rest) && tags.length) return fitting([{ word: tags.at(-1) }], rest.slice(2), ">");
  if (/^<[\w-]*$/.test(rest)) return fitting(childrenAt(tags), rest.slice(1), "").filter(({ before }) => before);
  const [, tag, given, attribute, value] = rest.match(UNFINISHED_TAG) ?? [];
  if (!tag || area.value[caret] === "=") return [];
  if (value !== undefined)
    return fitting(valuesAt([...tags, tag], attribute), value, "").filter(({ before }) => before);
  const unused = attributesAt([...tags, tag]).filter(({ word }) => !given.includes(` ${word}=`));
  return fitting(unused, attribute, '="', '"');
}

function show(found, index = 0) {
  [offers, current] = [found, index];
  list.hidden = !offers.length;
  list.replaceChildren(
    ...offers.map((offer, at) =>
      h(
        "li",
        { role: "option", ariaSelected: at === current, onmousedown: (event) => accept(offer, event) },
        h("b", {}, offer.word),
        offer.help,
      ),
    ),
  );
  if (list.hidden) return;
  const { left, bottom } = caretBox();
  list.style.left = `${Math.min(left, innerWidth - list.offsetWidth - 12)}px`;
  list.style.top = `${bottom + 4}px`;
  list.children[current].scrollIntoView({ block: "nearest" });
}

function accept({ before, after }, event) {
  event.preventDefault();
  const caret = area.selectionStart + before.length;
  write(before + after);
  area.setSelectionRange(caret, caret);
  show(after ? offersAt(caret) : []);
}

area.addEventListener("input", ({ inputType }) =>
  show(inputType === "insertText" ? offersAt(area.selectionStart) : []),
);
// Ahead of the editor's own Tab, Enter and Escape.
$("sheet").addEventListener(
  "keydown",
  (event) => {
    if (!offers.length || isComposing(event)) return;
    const step = { ArrowDown: 1, ArrowUp: offers.length - 1 }[event.key];
    if (["Tab", "Enter"].includes(event.key)) accept(offers[current], event);
    else if (step !== undefined) show(offers, (current + step) % offers.length);
    else show([]);
    if (!["Tab", "Enter", "Escape", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
for (const type of ["blur", "pointerdown", "wheel"]) area.addEventListener(type, () => show([]), { passive: true });

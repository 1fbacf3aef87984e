// The XML editor: coloured lines under a transparent textarea.

import { $, h, isComposing } from "./dom.js";
import { change } from "./history.js";
import { paint, tokens } from "./markup.js";
import { troubles } from "./messages.js";
import { on, ruleOf, rules, state, update } from "./state.js";

const INDENT = "  ";
const area = $("xml");
const lines = $("lines");
// What each drawn line was made from, so that typing redraws only what it changes.
let drawn = [];
let shownPageRule = null;

function draw() {
  const text = area.value;
  const painted = paint(text, 0, text.length, tokens(text));
  const keys = painted.map((pieces) => JSON.stringify(pieces));
  const { start, oldEnd, newEnd } = difference(drawn, keys);
  for (let count = oldEnd - start; count > 0; count--) lines.children[start].remove();
  const next = lines.children[start] ?? null;
  for (const pieces of painted.slice(start, newEnd)) {
    const spans = pieces.map(({ text, className }) => h("span", { className }, text));
    lines.insertBefore(h("div", { className: "line" }, ...spans), next);
  }
  drawn = keys;
  area.scrollTop = 0;
}

/** Where two strings or lists begin to differ, and where in each they agree again. */
function difference(before, after) {
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
  while (start < oldEnd && start < newEnd && before[oldEnd - 1] === after[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  return { start, oldEnd, newEnd };
}

function annotate() {
  for (const line of lines.querySelectorAll("[data-count], [data-trouble]")) {
    delete line.dataset.count;
    delete line.dataset.trouble;
  }
  for (const rule of state.error ? [] : rules()) {
    const line = lines.children[rule.line - 1];
    if (!line || line.dataset.count) continue;
    line.dataset.count = rule.count;
    line.style.setProperty("--colour", rule.colour);
  }
  for (const { line, level } of troubles())
    if (lines.children[line - 1]) lines.children[line - 1].dataset.trouble = level;
  light();
}

function light() {
  lines.querySelector(".lit")?.classList.remove("lit");
  if (!state.error) lines.children[ruleOf(state.lit ?? state.chosen)?.line - 1]?.classList.add("lit");
}

const lineAt = (offset) => area.value.slice(0, offset).split("\n").length;
const startOfLine = (offset) => area.value.slice(0, offset).lastIndexOf("\n") + 1;
const scrollTo = (line) => lines.children[line - 1]?.scrollIntoView({ block: "nearest" });

export function goToLine(line) {
  const offset = area.value.split("\n", line).join("\n").length;
  area.setSelectionRange(offset, offset);
  area.focus({ preventScroll: true });
  scrollTo(line);
}

/** Brings the rules of another <page> into view when it begins to read the page. */
function showPageRule() {
  const name = state.preview?.page_rule;
  if (!name || name === shownPageRule) return;
  shownPageRule = name;
  const own = rules().flatMap(({ line }) => line ?? []);
  if (own.length && document.activeElement !== area) [Math.max(...own), Math.min(...own)].forEach(scrollTo);
}

/** Shows a text that came from a click, from undo or from the disk. */
function adopt() {
  if (area.value !== state.text) {
    const wasEmpty = !area.value;
    const { start, newEnd } = difference(area.value, state.text);
    area.value = state.text;
    area.setSelectionRange(...Array(2).fill(wasEmpty ? 0 : newEnd));
    draw();
    scrollTo(lineAt(start));
  } else draw();
}

/** Where the caret is on the screen. */
export function caretBox() {
  const line = lines.children[lineAt(area.selectionStart) - 1];
  let column = area.selectionStart - startOfLine(area.selectionStart);
  const range = document.createRange();
  for (const { firstChild: text } of line.children) {
    range.setStart(text, Math.min(column, text.length));
    column -= text.length;
    if (column <= 0) break;
  }
  return range.getBoundingClientRect();
}

export function write(text, start = area.selectionStart, end = area.selectionEnd, mode = "end") {
  area.setRangeText(text, start, end, mode);
  change(area.value, "typing");
}

function indent(outward) {
  const { selectionStart: start, selectionEnd: end } = area;
  if (start === end && !outward) return write(INDENT);
  const block = area.value.slice(startOfLine(start), end);
  const moved = outward ? block.replace(/^( {1,2}|\t)/gm, "") : block.replace(/^(?=.)/gm, INDENT);
  write(moved, startOfLine(start), end, start === end ? "end" : "select");
}

function breakLine() {
  const before = area.value.slice(startOfLine(area.selectionStart), area.selectionStart);
  const opensElement = /<\w[^<]*(?<![/\]-])>\s*$/.test(before);
  write(`\n${before.match(/^\s*/)[0]}${opensElement ? INDENT : ""}`);
  scrollTo(lineAt(area.selectionStart));
}

area.addEventListener("keydown", (event) => {
  if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = { Tab: () => indent(event.shiftKey), Enter: breakLine, Escape: () => $("table").focus() }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
// Half-composed text is drawn by the textarea itself, with the input method's underlines, and is not yet previewed.
area.addEventListener("input", (event) => (event.isComposing ? draw() : change(area.value, "typing")));
area.addEventListener("compositionstart", () => $("sheet").classList.add("composing"));
area.addEventListener("compositionend", () => {
  $("sheet").classList.remove("composing");
  change(area.value, "typing");
});
for (const type of ["click", "keyup"]) {
  area.addEventListener(type, () => {
    const line = lineAt(area.selectionStart);
    update({ lit: rules().find((rule) => rule.line === line)?.id ?? null });
  });
}
area.addEventListener("focus", () => update({ chosen: null }));
area.addEventListener("blur", () => update({ lit: null }));

on(["text"], adopt);
on(["preview", "error", "examples", "comparison"], annotate);
on(["preview"], showPageRule);
on(["lit", "chosen"], light);
on(["chosen"], () => scrollTo(ruleOf(state.chosen)?.line));

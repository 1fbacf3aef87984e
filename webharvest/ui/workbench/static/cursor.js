// Pointing in the page: the outline that follows the mouse or the keys, clicks and selections.

import { $ } from "./dom.js";
import { allElements, boxOf, numberOf, onDocument, pageWindow, readerOf } from "./frame.js";
import { on, state } from "./state.js";

const LABEL_HEIGHT = 24;
const DRAG_PIXELS = 5;
// Many pages mark a headline only by its size.
const HEADLINE_SCALE = 1.3;
const outline = $("outline");
let current = null;

const ownTexts = (element) =>
  [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
const isValue = (element) => (element.localName === "img" || ownTexts(element).length > 0) && element.checkVisibility();

function isAt(text, x, y) {
  const range = text.ownerDocument.createRange();
  range.selectNode(text);
  return [...range.getClientRects()].some((box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom);
}

/** What a reader sees at the point, which may lie under a link that is stretched over a whole card. */
function elementAt(page, x, y) {
  const stack = page.elementsFromPoint(x, y).filter((element) => numberOf(element) !== null);
  const hasTextThere = (element) => ownTexts(element).some((node) => isAt(node, x, y));
  const found = stack.find((element) => element.localName === "img" || hasTextThere(element)) ?? stack[0];
  return found?.matches("html, body") ? null : found;
}

function label(element) {
  const rule = state.tool === "field" && readerOf(numberOf(element));
  if (rule) return `field “${rule.field}”`;
  const id = element.getAttribute("id");
  return [element.localName + (id ? `#${id}` : ""), ...[...element.classList].slice(0, 2)].join(".");
}

function moveTo(element) {
  current = element ?? null;
  outline.hidden = !current;
  if (!current) return;
  const box = boxOf(current);
  for (const [side, pixels] of Object.entries(box)) outline.style[side] = `${pixels}px`;
  outline.firstChild.textContent = label(current);
  outline.classList.toggle("at-top", box.top < LABEL_HEIGHT);
  outline.classList.toggle("at-right", box.left + outline.firstChild.offsetWidth > $("stage").clientWidth);
}

const isInView = (element) => {
  const { top, bottom } = element.getBoundingClientRect();
  return top >= 0 && bottom > 0 && top < pageWindow().innerHeight;
};
const sizeOf = (element) => parseFloat(getComputedStyle(element).fontSize);
const isHeadline = (element) =>
  element.closest("h1, h2, h3") || sizeOf(element) >= HEADLINE_SCALE * sizeOf(element.ownerDocument.body);

function following(test, backwards) {
  const order = backwards ? allElements().reverse() : allElements();
  return order.slice(order.indexOf(current) + 1).find((each) => isValue(each) && test(each)) ?? current;
}

const firstInView = () => allElements().find((each) => isValue(each) && isInView(each));

function turnPage(direction) {
  pageWindow().scrollBy(0, direction * 0.9 * pageWindow().innerHeight);
  return firstInView();
}

// Each gives the element that the key leads to.
const MOVES = {
  ArrowLeft: () => (current?.parentElement.matches("body") ? current : current?.parentElement),
  ArrowRight: () => current?.firstElementChild ?? current,
  ArrowDown: () => (current ? following(() => true) : firstInView()),
  ArrowUp: () => following(() => true, true),
  PageDown: () => turnPage(1),
  PageUp: () => turnPage(-1),
  Home: () => allElements().find(isValue),
  End: () => allElements().findLast(isValue),
  1: () => allElements().find((each) => each.closest("h1") && isValue(each)) ?? current,
  h: () => following(isHeadline),
  H: () => following(isHeadline, true),
};

/** The element that was clicked, with its own text under the mouse. */
function spotAt(page, x, y) {
  const element = elementAt(page, x, y);
  const caret = page.caretRangeFromPoint(x, y);
  const isOwn = element && ownTexts(element).some((node) => node === caret?.startContainer && isAt(node, x, y));
  const text = isOwn ? { text: caret.startContainer.data, offset: caret.startOffset } : {};
  return element && { element: numberOf(element), ...text };
}

function selectedSpot(page) {
  const selection = page.getSelection();
  const text = selection.isCollapsed ? "" : selection.getRangeAt(0).toString().trim();
  if (!text) return null;
  const node = selection.getRangeAt(0).commonAncestorContainer;
  return { element: numberOf(node.nodeType === Node.TEXT_NODE ? node.parentElement : node), text, selected: true };
}

/** The page takes no focus and follows no link, so dragging selects its text by script. */
function watchDragging(page) {
  let start = null;
  page.addEventListener("pointerdown", ({ clientX: x, clientY: y }) => {
    page.getSelection().removeAllRanges();
    start = { x, y, caret: page.caretRangeFromPoint(x, y) };
  });
  page.addEventListener("pointermove", ({ clientX: x, clientY: y, buttons }) => {
    const [from, to] = [start?.caret, buttons === 1 && page.caretRangeFromPoint(x, y)];
    if (!from || !to || Math.hypot(x - start.x, y - start.y) < DRAG_PIXELS) return;
    page.getSelection().setBaseAndExtent(from.startContainer, from.startOffset, to.startContainer, to.startOffset);
  });
}

/** Calls `pick` with each spot that is clicked or selected. */
export function watchPointing(pick) {
  onDocument((page) => {
    watchDragging(page);
    page.addEventListener("pointermove", (event) => moveTo(elementAt(page, event.clientX, event.clientY)));
    page.addEventListener("scroll", () => moveTo(current), true);
    page.documentElement.addEventListener("pointerleave", () => moveTo(null));
    // The page never takes the focus, and its links and controls do nothing.
    for (const type of ["mousedown", "click", "auxclick", "dragstart"]) {
      page.addEventListener(type, (event) => event.preventDefault(), true);
    }
    page.addEventListener("click", (event) => {
      const spot = selectedSpot(page) ?? spotAt(page, event.clientX, event.clientY);
      if (event.detail > 1) return;
      $("stage").focus();
      if (spot) pick(spot);
    });
  });
  $("stage").addEventListener("keydown", (event) => {
    const isPlain = event.target === $("stage") && !(event.altKey || event.ctrlKey || event.metaKey);
    if (state.view === "source" || !isPlain || !pageWindow()) return;
    if (event.key !== "Enter" && !Object.hasOwn(MOVES, event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return current && pick({ element: numberOf(current) });
    const next = MOVES[event.key]();
    next?.scrollIntoView({ block: "nearest" });
    moveTo(next);
  });
}

on(["page", "view"], () => moveTo(null));
on(["preview"], () => moveTo(current));

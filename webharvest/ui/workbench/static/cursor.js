// The outline that follows the mouse or the arrow keys over the page.

import { $ } from "./dom.js";
import { allElements, boxOf, numberOf, onDocument, readerOf } from "./frame.js";
import { on, state } from "./state.js";

const LABEL_HEIGHT = 24;
const outline = $("outline");
let current = null;

const ownTexts = (element) =>
  [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
const isValue = (element) => (element.localName === "img" || ownTexts(element).length > 0) && element.checkVisibility();

/** What a reader sees at the point, which may lie under a link that is stretched over a whole card. */
function elementAt(page, x, y) {
  const stack = page.elementsFromPoint(x, y).filter((element) => numberOf(element) !== null);
  const hasTextThere = (element) =>
    ownTexts(element).some((node) => {
      const range = page.createRange();
      range.selectNode(node);
      return [...range.getClientRects()].some(
        (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom,
      );
    });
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

function neighbour(key) {
  if (key === "ArrowLeft") return current?.parentElement.matches("body") ? current : current?.parentElement;
  if (key === "ArrowRight") return current?.firstElementChild ?? current;
  const order = key === "ArrowUp" ? allElements().reverse() : allElements();
  return order.slice(order.indexOf(current) + 1).find(isValue) ?? current;
}

/** Calls `pick` with the number of each element that is clicked. */
export function watchPointing(pick) {
  onDocument((page) => {
    page.addEventListener("pointermove", (event) => moveTo(elementAt(page, event.clientX, event.clientY)));
    page.addEventListener("scroll", () => moveTo(current), true);
    page.documentElement.addEventListener("pointerleave", () => moveTo(null));
    // The page never takes the focus, and its links and controls do nothing.
    for (const type of ["mousedown", "click", "auxclick", "dragstart"]) {
      page.addEventListener(type, (event) => event.preventDefault(), true);
    }
    page.addEventListener("click", (event) => {
      const element = elementAt(page, event.clientX, event.clientY);
      $("stage").focus();
      if (element && event.detail < 2) pick(numberOf(element));
    });
  });
  $("stage").addEventListener("keydown", (event) => {
    if (state.view === "source" || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" && current) pick(numberOf(current));
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const next = neighbour(event.key);
    next?.scrollIntoView({ block: "nearest" });
    moveTo(next);
  });
}

on(["page", "view"], () => moveTo(null));
on(["preview"], () => moveTo(current));

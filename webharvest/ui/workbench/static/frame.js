// The harvested page in its sandbox, with each rule's matches marked in the rule's colour.

import { $, h } from "./dom.js";
import { on, rules, state } from "./state.js";

const NUMBER = "data-webharvest";
const SMALLEST_ZOOM = 0.5;
const MARK = `${NUMBER}-mark`;
// Many pages stay hidden or locked until a script has run.
const BASE_STYLES = `
  * { cursor: crosshair !important; scroll-behavior: auto !important; user-select: text !important }
  ::selection { background: #2563d6 !important; color: #fff !important }
  iframe, video, audio, :disabled { pointer-events: none !important }
  html { overflow: auto !important }
  html, body { visibility: visible !important; opacity: 1 !important }
`;
const PLAIN_STYLES = `
  body [style] { display: revert !important; visibility: revert !important; opacity: revert !important; position: revert !important }
  body [hidden] { display: block !important }
  img, svg { max-width: 240px; max-height: 120px }
`;

let frame = null;
let elements = new Map();
let ownSheet = null;
let markSheet = null;
let marked = new Map();
let zoom = 1;
const watchers = [];

/** Calls `watcher` with each page's document, once that can be read. */
export const onDocument = (watcher) => watchers.push(watcher);
export const elementOf = (number) => elements.get(number);
export const numberOf = (element) => (element?.hasAttribute(NUMBER) ? Number(element.getAttribute(NUMBER)) : null);
export const allElements = () => [...elements.values()];

/** The field that already reads what the element shows, be it through an element around or inside it. */
export function readerOf(number) {
  const element = elementOf(number);
  const text = element?.textContent.trim();
  const isSame = (other) =>
    text && (other?.contains(element) || element.contains(other ?? null)) && other.textContent.trim() === text;
  const readers = rules().filter((rule) => rule.field && !(text && ["url", "file"].includes(rule.type)));
  return readers.find((rule) => rule.highlights.some((mark) => mark.element === number || isSame(elementOf(mark.element))));
}

/** An element's box, in the stage's own pixels. */
export function boxOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { left: left * zoom, top: top * zoom, width: width * zoom, height: height * zoom };
}

/** The page's window, which scrolls. */
export const pageWindow = () => frame?.contentWindow;

export function showElement(number) {
  const element = elementOf(number);
  if (!element) return;
  const { top, height } = element.getBoundingClientRect();
  const room = frame.contentWindow.innerHeight;
  if (top < 0 || top > 0.7 * room) element.scrollIntoView({ block: height < room ? "center" : "start" });
}

function load() {
  frame?.remove();
  [frame, elements, marked, ownSheet] = [null, new Map(), new Map(), null];
  delete $("stage").dataset.ready;
  if (!state.page.frame) return;
  const own = h("iframe", { title: "The harvested page", tabIndex: -1, referrerPolicy: "no-referrer" });
  frame = own;
  // Without allow-scripts nothing in it runs; allow-same-origin lets the workbench see what is pointed at.
  own.sandbox = "allow-same-origin";
  own.src = state.page.frame;
  own.ariaBusy = true;
  own.onload = () => {
    own.ariaBusy = false;
    restyle();
  };
  $("stage").prepend(own);
  // Its load event would wait for the slowest image.
  (function poll() {
    if (own !== frame) return;
    const page = own.contentDocument;
    if (page?.URL === own.src && page.readyState !== "loading") read(page);
    else setTimeout(poll, 15);
  })();
}

function read(page) {
  for (const element of page.querySelectorAll(`[${NUMBER}]`)) elements.set(numberOf(element), element);
  [ownSheet, markSheet] = [new frame.contentWindow.CSSStyleSheet(), new frame.contentWindow.CSSStyleSheet()];
  page.adoptedStyleSheets = [ownSheet, markSheet];
  for (const watcher of watchers) watcher(page);
  restyle();
  mark();
  $("stage").dataset.ready = "";
}

function restyle() {
  if (!ownSheet) return;
  const plain = state.view === "plain";
  for (const sheet of frame.contentDocument.styleSheets)
    sheet.disabled = plain || /alternate/.test(sheet.ownerNode.rel);
  ownSheet.replaceSync(BASE_STYLES + (plain ? PLAIN_STYLES : ""));
  for (const root of frame.contentDocument.querySelectorAll("html, body")) {
    if (getComputedStyle(root).display === "none") root.style.setProperty("display", "block", "important");
  }
  fit();
}

/** Shrinks a page that is laid out for a wider window. */
function fit() {
  const root = ownSheet && (frame.contentDocument.scrollingElement ?? frame.contentDocument.documentElement);
  if (!root) return;
  $("stage").style.setProperty("--zoom", 1);
  zoom = Math.max(SMALLEST_ZOOM, Math.min(1, root.clientWidth / root.scrollWidth)) || 1;
  $("stage").style.setProperty("--zoom", zoom);
}

/** Gives each matched element its rule's index. Of two rules, the later one counts. */
function mark() {
  const wanted = new Map(rules().flatMap((rule, index) => rule.highlights.map(({ element }) => [element, index])));
  for (const number of marked.keys()) if (!wanted.has(number)) elementOf(number)?.removeAttribute(MARK);
  for (const [number, index] of wanted) if (marked.get(number) !== index) elementOf(number)?.setAttribute(MARK, index);
  marked = ownSheet ? wanted : new Map();
  colourMarks();
}

function look({ colour, isRegion, type }, isLit) {
  // A link's text is often a field too, and two tints would make a third colour.
  const underline = `text-decoration: underline ${colour} 2px !important`;
  if (["url", "file"].includes(type) && !isLit)
    return `${underline}; &:not(a) { outline: 1.5px solid ${colour} !important }`;
  const outline = `outline: ${isLit ? 2.5 : 1.5}px ${isRegion ? "dashed" : "solid"} ${colour} !important`;
  const tint = `box-shadow: inset 0 0 0 9999px ${colour}22 !important`;
  return isRegion
    ? `${outline}; outline-offset: -1px !important`
    : `${outline}; outline-offset: 1px !important; ${tint}`;
}

function colourMarks() {
  const looks = rules().map(
    (rule, index) => `[${MARK}="${index}"] { ${look(rule, rule.id === (state.lit ?? state.chosen))} }`,
  );
  const css = `${looks.join("\n")}\n[${NUMBER}="${state.first?.element}"] { ${look({ colour: "#2563d6" }, true)} }`;
  // Each new sheet has the whole page styled again.
  if (!ownSheet || markSheet.written === css) return;
  markSheet.written = css;
  markSheet.replaceSync(css);
}

on(["page"], load);
on(["view"], restyle);
on(["preview"], mark);
on(["lit", "chosen", "first"], colourMarks);
new ResizeObserver(fit).observe($("stage"));

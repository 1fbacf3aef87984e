// The harvested page in its sandbox, with each rule's matches marked in the rule's colour.

import { $, h } from "./dom.js";
import { on, rules, state } from "./state.js";

const NUMBER = "data-webharvest";
const SMALLEST_ZOOM = 0.5;
const MARK_STYLES = `
  * { cursor: crosshair !important; scroll-behavior: auto !important }
  iframe, video, audio, :disabled { pointer-events: none !important }
  html { overflow: auto !important }
  [${NUMBER}-mark] { outline: 1.5px solid var(--webharvest) !important; outline-offset: 1px !important }
  [${NUMBER}-mark~="value"] { box-shadow: inset 0 0 0 9999px color-mix(in srgb, var(--webharvest) 14%, transparent) !important }
  [${NUMBER}-mark~="region"] { outline-style: dashed !important; outline-offset: -1px !important }
  [${NUMBER}-mark~="lit"] { outline-width: 2.5px !important }
`;
const PLAIN_STYLES = `
  body [style] { display: revert !important; visibility: revert !important; opacity: revert !important; position: revert !important }
  body [hidden] { display: block !important }
  img, svg { max-width: 240px; max-height: 120px }
`;

let frame = null;
let elements = new Map();
let ownSheet = null;
let marked = [];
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
  const isSame = (other) => text && (other?.contains(element) || element.contains(other ?? null)) && other.textContent.trim() === text;
  const readers = rules().filter((rule) => rule.field && !(text && ["url", "file"].includes(rule.type)));
  return readers.find((rule) => rule.marks.some((mark) => mark.element === number || isSame(elementOf(mark.element))));
}

/** An element's box, in the stage's own pixels. */
export function boxOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { left: left * zoom, top: top * zoom, width: width * zoom, height: height * zoom };
}

export function showElement(number) {
  elementOf(number)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function load() {
  frame?.remove();
  [frame, elements, marked, ownSheet] = [null, new Map(), [], null];
  delete $("stage").dataset.ready;
  if (!state.page.frame) return;
  const own = (frame = h("iframe", { title: "The harvested page", tabIndex: -1, referrerPolicy: "no-referrer" }));
  // Without allow-scripts nothing in it runs; allow-same-origin lets the workbench see what is pointed at.
  own.sandbox = "allow-same-origin";
  own.src = state.page.frame;
  own.onload = fit;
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
  ownSheet = new frame.contentWindow.CSSStyleSheet();
  page.adoptedStyleSheets = [ownSheet];
  for (const watcher of watchers) watcher(page);
  restyle();
  mark();
  $("stage").dataset.ready = "";
}

function restyle() {
  if (!ownSheet) return;
  const plain = state.view === "plain";
  for (const sheet of frame.contentDocument.styleSheets) sheet.disabled = plain || /alternate/.test(sheet.ownerNode.rel);
  ownSheet.replaceSync(MARK_STYLES + (plain ? PLAIN_STYLES : ""));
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

function mark() {
  const wanted = new Map();
  for (const rule of rules()) {
    const lit = rule.id === (state.lit ?? state.chosen) ? " lit" : "";
    for (const { element } of rule.marks) wanted.set(element, [rule.colour, (rule.isRegion ? "region" : "value") + lit]);
  }
  if (state.first !== null) wanted.set(state.first, ["#2563d6", "value lit"]);
  wanted.delete(null);
  for (const number of marked) if (!wanted.has(number)) elementOf(number)?.removeAttribute(`${NUMBER}-mark`);
  for (const [number, [colour, kind]] of wanted) {
    const element = elementOf(number);
    if (element?.getAttribute(`${NUMBER}-mark`) !== kind) element?.setAttribute(`${NUMBER}-mark`, kind);
    element?.style?.setProperty("--webharvest", colour);
  }
  marked = [...wanted.keys()];
}

on(["page"], load);
on(["view"], restyle);
on(["preview", "lit", "chosen", "first"], mark);
new ResizeObserver(fit).observe($("stage"));

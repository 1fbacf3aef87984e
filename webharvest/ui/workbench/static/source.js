// The page's source with each rule's matches. Only the chunks in view are coloured.

import { $, h } from "./dom.js";
import { paint, tokens } from "./markup.js";
import { spansIn } from "./offsets.js";
import { on, rules, state } from "./state.js";

const CHUNK_LENGTH = 4000;
const STOP_LENGTH = 12;
const view = $("source");
// Each is {start, end, line, painted}, by its element.
const chunks = new Map();
const inView = new Set();
let syntax = [];
let matches = null;
let inUnits = null;

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
    inView.forEach(colour);
  },
  { root: view, rootMargin: "400px" },
);

/** Ends at a line break if there is one near, else before a tag. */
function endOfChunk(text, start) {
  const limit = start + CHUNK_LENGTH;
  if (limit >= text.length) return text.length;
  const piece = text.slice(start, limit);
  const cut = [piece.lastIndexOf("\n") + 1, piece.lastIndexOf("<")].find((at) => at > 0);
  return cut ? start + cut : limit - !piece.isWellFormed();
}

function build() {
  if (state.view !== "source" || chunks.size || !state.page) return;
  const text = state.page.source;
  inUnits = spansIn(text);
  syntax = ["html", "xml"].includes(state.page.kind) ? tokens(text) : [];
  for (let start = 0, line = 1, end; start < text.length; start = end) {
    end = endOfChunk(text, start);
    const piece = text.slice(start, end);
    const element = h("div", { className: "chunk" }, h("i"), h("div", {}, piece));
    chunks.set(element, { start, end, line, painted: false });
    line += piece.split("\n").length - 1;
    view.append(element);
    watcher.observe(element);
  }
}

function* stretches() {
  for (const { highlights, stop, colour, isRegion } of rules()) {
    for (const { span } of highlights)
      if (span) yield { ...inUnits(span), colour, className: isRegion ? "faint" : "marked" };
    if (stop) yield { ...inUnits(stop), className: "reached" };
    if (stop) yield { ...inUnits([stop[1], stop[1] + STOP_LENGTH]), className: "stopped" };
  }
}

function colour(element) {
  const chunk = chunks.get(element);
  if (!chunk || chunk.painted) return;
  const { start, end } = chunk;
  const text = state.page.source;
  matches ??= [...stretches()];
  const within = [syntax, matches].flatMap((all) => all.filter((each) => each.start < end && each.end > start));
  let offset = start;
  const cells = paint(text, start, end - (text[end - 1] === "\n"), within).flatMap((pieces, index) => {
    const continues = !index && start > 0 && text[start - 1] !== "\n";
    const spans = pieces.map(({ text, ...look }) => {
      offset += text.length;
      return h("span", { ...look, dataset: { start: offset - text.length } }, text);
    });
    offset++;
    return [h("i", { dataset: { line: continues ? "" : chunk.line + index } }), h("div", {}, ...spans)];
  });
  element.replaceChildren(...cells);
  chunk.painted = true;
}

export function showCharacter(number) {
  const offset = inUnits([number, number]).start;
  const [element] = [...chunks].find(([, chunk]) => offset < chunk.end) ?? [];
  if (!element) return;
  colour(element);
  const scroll = () => {
    const spans = [...element.querySelectorAll("span")];
    (spans.findLast((span) => span.dataset.start <= offset) ?? element).scrollIntoView({ block: "center" });
  };
  // The chunks around it take their true heights once they come into view.
  scroll();
  requestAnimationFrame(() => requestAnimationFrame(scroll));
}

/** Calls `pick` with the number of the innermost element around each click. */
export function watchSource(pick) {
  view.addEventListener("click", ({ target }) => {
    const offset = Number(target.dataset.start);
    const number = state.page.spans.findLastIndex(
      (span) => span && inUnits(span).start <= offset && offset < inUnits(span).end,
    );
    if (number >= 0 && getSelection().isCollapsed) pick({ element: number });
  });
}

on(["page"], () => {
  watcher.disconnect();
  chunks.clear();
  inView.clear();
  view.replaceChildren();
});
on(["page", "view"], () => {
  view.hidden = state.view !== "source" || !state.page;
  build();
});
on(["preview", "page"], () => {
  matches = null;
  for (const chunk of chunks.values()) chunk.painted = false;
  inView.forEach(colour);
});

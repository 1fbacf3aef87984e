// Colours XML and HTML, however unfinished, and cuts it into lines.

const PART =
  /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)|(<[/?!]?[^\s<>/=]+)((?:"[^"<]*"|'[^'<]*'|="[^"]*"|[^<>])*?)([/?]?>|(?=<)|$)/g;
const ATTRIBUTE = /"[^"]*"?|'[^']*'?|[^\s="']+/g;

/** The coloured stretches of the text, in order, as {start, end, className}. */
export function tokens(text) {
  const found = [];
  const add = (start, length, className) => length && found.push({ start, end: start + length, className });
  for (const { 0: whole, 1: opening, 2: inside, 3: closing, index } of text.matchAll(PART)) {
    if (!opening) {
      add(index, whole.length, whole.startsWith("<!--") ? "comment" : "data");
      continue;
    }
    add(index, opening.length, "tag");
    for (const word of inside.matchAll(ATTRIBUTE)) {
      add(index + opening.length + word.index, word[0].length, /^["']/.test(word[0]) ? "value" : "attribute");
    }
    add(index + whole.length - closing.length, closing.length, "tag");
  }
  return found;
}

/**
 * The lines from `start` to `end`, each a list of {text, className, colour}.
 * Where stretches overlap, all their classes apply, and the last one's colour.
 */
export function paint(text, start, end, stretches) {
  const classes = new Array(end - start).fill("");
  const colours = new Array(end - start);
  for (const stretch of stretches) {
    for (let at = Math.max(stretch.start, start); at < Math.min(stretch.end, end); at++) {
      if (!classes[at - start].includes(stretch.className)) classes[at - start] += ` ${stretch.className}`;
      if (stretch.colour) colours[at - start] = stretch.colour;
    }
  }
  const lines = [[]];
  for (let at = start; at < end; at++) {
    const [className, colour, piece] = [classes[at - start], colours[at - start], lines.at(-1).at(-1)];
    if (text[at] === "\n") lines.push([]);
    else if (piece?.className === className && piece.colour === colour) piece.text += text[at];
    else lines.at(-1).push({ text: text[at], className, colour });
  }
  return lines;
}

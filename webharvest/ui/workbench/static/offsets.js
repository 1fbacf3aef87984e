// The server counts characters, and JavaScript counts an emoji or a rare Han character as two.

/** A function from a span of characters in the text to the same span in JavaScript's units. */
export function spansIn(text) {
  const doubled = [...text.matchAll(/[\u{10000}-\u{10ffff}]/gu)].map(({ index }, before) => index - before);
  function units(offset) {
    let [low, high] = [0, doubled.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (doubled[middle] < offset) low = middle + 1;
      else high = middle;
    }
    return offset + low;
  }
  return ([start, end]) => ({ start: units(start), end: units(end) });
}

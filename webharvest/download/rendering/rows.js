// Runs in a page that is scrolled or clicked for more rows. It counts the rows that come, and keeps those that go.
(() => {
  const NO_ROWS = new Set("TD TH SPAN B I EM FONT BR OPTION BUTTON SCRIPT STYLE LINK META".split(" "));
  const LONGEST_ROW = 5000;
  // For each place in the markup: the rows that were seen there, by their content, in order.
  const places = new Map();
  let selected = null;
  let looks = 0;

  function select(css, xpath) {
    try {
      return [...document.querySelectorAll(css)];
    } catch {
      const found = document.evaluate(xpath, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({length: found.snapshotLength}, (_, index) => found.snapshotItem(index));
    }
  }

  function linksOf(row) {
    const links = [row, ...row.querySelectorAll("a[href]")].map(link => link.getAttribute("href") || "");
    return links.filter(href => /^(?!#|javascript:)./.test(href)).join(" ");
  }

  function contentOf(row) {
    const text = row.textContent.replace(/\s+/g, " ").trim();
    const image = row.matches("img") ? row : row.querySelector("img");
    return text.length > LONGEST_ROW && !selected ? "" : linksOf(row) + (text || (image ? image.src : ""));
  }

  // Elements are at the same place if the tags and ids on the way down to their parents are the same.
  function elementsByPlace() {
    if (selected) return new Map([["", select(...selected)]]);
    const found = new Map();
    const visit = (parent, path) => {
      for (const child of parent.children) {
        if (NO_ROWS.has(child.tagName) && !child.firstElementChild) continue;
        const place = `${path}>${child.tagName}`;
        if (!NO_ROWS.has(child.tagName)) {
          if (!found.has(place)) found.set(place, []);
          found.get(place).push(child);
        }
        visit(child, /^[a-z_-]+$/i.test(child.id) ? `${place}#${child.id}` : place);
      }
    };
    visit(document.body, "");
    return found;
  }

  function note() {
    for (const [name, elements] of elementsByPlace()) {
      if (!places.has(name)) {
        if (elements.length < 3 && !selected) continue;
        places.set(name, {name, rows: new Map(), added: 0, steps: 0});
      }
      const place = places.get(name);
      const before = place.rows.size;
      for (const element of elements) {
        const content = contentOf(element);
        if (content && !place.rows.has(content)) {
          place.rows.set(content, {element, parent: element.parentElement, copy: element.cloneNode(true), links: linksOf(element)});
        }
      }
      if (looks && place.rows.size > before) {
        place.added += place.rows.size - before;
        place.steps += 1;
      }
    }
    looks += 1;
  }

  // The place that gained most is a row or a part of one. The row is the outermost that gains several at a time.
  function list() {
    const all = [...places.values()];
    const most = all.reduce((best, place) => place.added > best.added ? place : best, all[0]);
    if (!most || !most.added) return null;
    const holds = place => [">", "#"].some(next => most.name.startsWith(place.name + next));
    const around = all.filter(place => holds(place) && place.added > place.steps);
    return around.sort((a, b) => a.name.length - b.name.length)[0] || most;
  }

  function scrollers() {
    const boxes = [...document.querySelectorAll("body, body *")].filter(box => box.clientHeight > 50
      && box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY));
    return new Set([document.scrollingElement, ...boxes].filter(Boolean));
  }

  // Results are plain strings, as in renderer.js.
  Object.defineProperty(window, "__webharvestRows", {value: {
    // How many rows have come since the first call. `css` names the rows, unless it is empty.
    count(css, xpath) {
      selected = css ? [css, xpath] : null;
      note();
      return `${list()?.added || 0}`;
    },
    // Moves down by less than a screen, as some lists hold only the rows in view. Says whether anything moved.
    scroll() {
      let moved = false;
      for (const box of scrollers()) {
        const before = box.scrollTop;
        const height = Math.min(box.clientHeight, innerHeight);
        box.scrollTo({top: before + 0.9 * height, behavior: "instant"});
        moved ||= box.scrollTop > before;
      }
      if (!moved) document.dispatchEvent(new Event("scroll", {bubbles: true}));
      return `${+moved}`;
    },
    // Puts back the rows that the page has removed, or has filled with other rows.
    restore() {
      note();
      const place = list();
      if (!place) return;
      const present = new Map((elementsByPlace().get(place.name) || []).map(row => [contentOf(row), row]));
      let waiting = [];
      let last = null;
      let parent = document.body;
      for (const [content, row] of place.rows) {
        if (row.parent.isConnected) parent = row.parent;
        if (present.has(content)) {
          last = present.get(content);
          waiting.forEach(copy => last.before(copy));
          waiting = [];
        } else if (!(row.element.isConnected && row.links && row.links === linksOf(row.element))) {
          waiting.push(row.copy);
        }
      }
      waiting.forEach(copy => (last ? last.parentElement : parent).append(copy));
    },
  }});
})();

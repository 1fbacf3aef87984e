// Runs in each document before the page's own scripts, and tells the crawler when the page is done and what it holds.
(() => {
  const now = performance.now.bind(performance);
  // A longer wait is a session's time-out or a slide show, not a part of loading.
  const LONGEST_TIMER = 3000;
  const timers = new Map();
  let changedAt = now();

  new MutationObserver(() => { changedAt = now(); })
    .observe(document, {childList: true, characterData: true, subtree: true});
  for (const name of ["setTimeout", "setInterval"]) {
    const set = window[name];
    window[name] = function (handler, delay, ...rest) {
      const id = set.call(window, handler, delay, ...rest);
      if (!(delay > LONGEST_TIMER)) timers.set(id, now() + (Number(delay) || 0));
      return id;
    };
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    const clear = window[name];
    window[name] = function (id) {
      timers.delete(id);
      clear.call(window, id);
    };
  }

  function has(css, xpath) {
    try {
      return document.querySelector(css) !== null;
    } catch {
      // Templates have selectors that browsers lack, such as :contains().
      return document.evaluate(xpath, document, null, XPathResult.BOOLEAN_TYPE).booleanValue;
    }
  }

  // The page leaves as UTF-8, after which nothing would say how its links' queries are to be encoded.
  function encodeQueries() {
    const link = document.createElement("a");
    const escaped = byte => byte.length > 1 ? byte : `%${byte.charCodeAt(0).toString(16).toUpperCase()}`;
    const encoded = text => {
      link.href = `https://encoder.invalid/?${text}`;
      return link.search.slice(1).replace(/%..|[^\w.~-]/g, escaped);
    };
    for (const element of document.querySelectorAll("*")) {
      for (const attribute of element.attributes) {
        const parts = /href$|src$|action|original|url/.test(attribute.name)
          && /^(?!\s*(?:mailto|javascript|data|tel):)([^?#]*\?)([^#]*[^\0-\x7f][^#]*)(.*)/is.exec(attribute.value);
        if (parts) attribute.value = parts[1] + parts[2].replace(/[^\0-\x7f]+/g, encoded) + parts[3];
      }
    }
  }

  // Results are plain strings, as old libraries change how arrays and objects turn into JSON.
  Object.defineProperty(window, "__webharvest", {value: {
    // Whether the selector matches, the seconds since anything happened, and the URL that the document came from.
    look(css, xpath) {
      let last = document.readyState === "complete" ? changedAt : now();
      timers.forEach(due => { last = Math.max(last, due); });
      const found = document.readyState !== "loading" && (!css || has(css, xpath));
      const origin = performance.getEntriesByType("navigation")[0];
      return `${+found} ${(now() - last) / 1000} ${origin ? origin.name : location.href}`;
    },
    // Empty if it has more characters than `limit`.
    html(address, limit) {
      // In the same step, as the page's scripts would overwrite or remove these rows again.
      window.__webharvestRows?.restore();
      // With scripts on, their content is no part of the page.
      document.querySelectorAll("noscript").forEach(element => element.remove());
      if (document.characterSet !== "UTF-8") encodeQueries();
      if (document.baseURI.split("#")[0] !== address && document.head) {
        const base = document.createElement("base");
        base.href = document.baseURI;
        document.head.insertBefore(base, document.head.firstChild);
      }
      const root = document.documentElement;
      const html = (document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>") + (root ? root.outerHTML : "<html>");
      return limit && html.length > limit ? "" : html.toWellFormed();
    },
  }});
})();

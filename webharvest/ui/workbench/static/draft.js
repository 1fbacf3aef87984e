// Keeps unsaved work while this tab lives, so that loading it again loses nothing.

import { $ } from "./dom.js";
import { on, state } from "./state.js";

// Another workbench on the same port has another token, and so a draft of its own.
const KEY = `draft${location.search}`;

export const draft = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");

function keep() {
  const { name, text, disk, page, pageRule, carried } = state;
  const unsaved = text === disk.text ? {} : { text, version: disk.version };
  const shown = page ? { order: { address: page.address, page_rule: pageRule, carried } } : { order: draft.order };
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ name, ...unsaved, ...shown, sample: $("sample").checked }));
  } catch {
    // The storage is full. The browser still asks before it leaves unsaved work.
    sessionStorage.removeItem(KEY);
  }
}

$("sample").addEventListener("change", keep);
on(["name", "text", "disk", "page", "pageRule"], keep);

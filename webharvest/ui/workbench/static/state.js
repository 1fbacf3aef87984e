// What the panes share. Each listens for the changes that it shows.

export const state = {
  // The template: its name, its text, and what the editor last read from or wrote to the disk.
  name: "",
  text: "",
  disk: { name: "", text: "", version: null },
  // The open page, the name of the <page> that reads it, and what the link to it carries.
  page: null,
  pageRule: null,
  carried: null,
  // The last preview that worked, and the mistake that stops a newer one.
  preview: null,
  error: null,
  // Where the template disagrees with its examples.
  examples: null,
  tool: null,
  view: null,
  // The ids of the rule in the strip below the page, and of the rule that is being pointed at.
  chosen: null,
  lit: null,
  // The element that began a pair of rows.
  first: null,
  // The click that last added a field, with the text before and after it.
  added: null,
};

const listeners = [];

export function on(keys, listener) {
  listeners.push([keys, listener]);
}

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const [keys, listener] of listeners) if (keys.some((key) => changed.includes(key))) listener();
}

export const rules = () => state.preview?.rules ?? [];
export const ruleOf = (id) => rules().find((rule) => rule.id === id);

/** What most calls to the server are about. */
export const subject = () => ({
  name: state.name,
  text: state.text,
  key: state.page?.key ?? null,
  page_rule: state.pageRule,
  carried: state.carried,
});

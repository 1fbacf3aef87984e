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
  // An empty template with the open page as its seed.
  emptyText: "",
  // The last proposed template, and whether one is being made.
  proposal: null,
  proposing: false,
  // What the template gives on other pages, and in a short crawl.
  comparison: null,
  trial: null,
  // How many edits are on their way, and a promise of the field whose name is being asked for.
  waiting: 0,
  naming: null,
  // The last renamed rule's old and new id, and the id of the field that the Correct tool is for.
  renamed: null,
  correcting: null,
  // The place that began a pair of rows.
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

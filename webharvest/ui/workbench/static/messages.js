// What is wrong with the template, listed below the editor.

import { $, h } from "./dom.js";
import { on, rules, state } from "./state.js";

/** Each has a level and a cause, and may have a line and a rule. */
export function troubles() {
  if (state.error) return [{ ...state.error, level: "error" }];
  const unmatched = rules().filter((rule) => rule.reason);
  const notes = state.proposal?.text === state.text ? state.proposal.notes : [];
  return [
    ...(state.preview?.notes ?? []).map((cause) => ({ cause })),
    ...(state.trial?.warnings ?? []),
    ...rules().flatMap((rule) => rule.doubts.map((cause) => ({ line: rule.line, cause, rule }))),
    ...unmatched.map((rule) => ({ line: rule.line, cause: rule.reason, rule })),
    ...(state.comparison?.warnings ?? []),
    ...(state.examples?.failures ?? []),
    ...notes.map((cause) => ({ cause })),
  ].map((trouble) => ({ ...trouble, level: "warning" }));
}

export function listMessages(visit) {
  on(["preview", "error", "examples", "comparison", "trial", "proposal"], () => {
    const buttons = troubles().map((trouble) =>
      h(
        "button",
        { className: `message ${trouble.level}`, onclick: () => visit(trouble) },
        trouble.line ? h("b", {}, `Line ${trouble.line}`) : null,
        h("span", {}, trouble.cause, trouble.rule?.stop && h("u", {}, "Show in the source")),
      ),
    );
    $("messages").replaceChildren(...buttons);
  });
}

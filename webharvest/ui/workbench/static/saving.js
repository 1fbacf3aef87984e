// The template's name, and saving it.

import { call } from "./api.js";
import { $, h } from "./dom.js";
import { inTurn } from "./editing.js";
import { change } from "./history.js";
import { commit, hasUnsentName } from "./naming.js";
import { on, state, subject, update } from "./state.js";
import { complain, say } from "./toast.js";

const isUnsaved = () => state.text !== state.disk.text;

function ask(question) {
  const dialog = $("conflict");
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

/** `version` is that of the file that may be replaced. */
async function save(version = state.name === state.disk.name ? state.disk.version : null) {
  if (!state.name) {
    $("name").focus();
    return complain("Give the template a name first.", $("name"));
  }
  const order = { ...subject(), version, sample: $("sample").checked };
  const { conflict, disk, error } = await call("save", order);
  const choice = conflict && (await ask(conflict));
  if (choice === "replace") return save(disk.version);
  if (conflict && !choice) return;
  // What was typed while the answer was on its way stays.
  if (state.text === order.text) change(disk.text);
  update({ disk });
  if (conflict) say("Loaded the file. Undo brings your own version back.");
  else if (error) complain(`Saved, but it cannot be crawled until this is corrected: ${error}`, $("save"));
  else if (state.examples?.failures?.length)
    say("Saved, but it differs from its examples, which scrapy validate will report.");
  else say("Saved. Harvest with ", h("code", {}, `scrapy crawl ${disk.name}`));
}

$("save").onclick = () => {
  commit();
  return inTurn(() => save(), $("name"));
};
$("name").oninput = ({ target }) => update({ name: target.value.trim() });
addEventListener("beforeunload", (event) => (isUnsaved() || hasUnsentName()) && event.preventDefault());

on(["name", "text", "disk"], () => {
  if ($("name").value.trim() !== state.name) $("name").value = state.name;
  const isOnDisk = state.disk.version && state.name === state.disk.name;
  $("saved").textContent = isUnsaved() ? "● Unsaved" : isOnDisk ? "Saved" : "New";
  document.title = `${isUnsaved() ? "● " : ""}${state.name || "New template"} – webharvest workbench`;
});

// The More menu: a browser, loading all rows, files, pictures and the locale.

import { $ } from "./dom.js";
import { edit, inTurn } from "./editing.js";
import { reopen } from "./opening.js";
import { useTool } from "./pointing.js";
import { on, state, update } from "./state.js";

// A page must be fetched again to show these.
const OF_FETCHING = ["browser", "scroll"];
const LOCALES = "en-US en-GB zh-CN zh-TW ja ko de fr es it nl pl pt-BR ru sv tr".split(" ");
const menu = $("options");
const localeLists = [$("locale"), $("chosen-locale")];

function setOption(rule, value, near) {
  return inTurn(async () => {
    const chosen = state.chosen;
    await edit({ edit: "option", rule, value });
    if (rule === "locale") update({ chosen });
    if (OF_FETCHING.includes(rule)) await reopen();
  }, near).then(draw);
}

function draw() {
  const options = state.preview?.options ?? {};
  $("more").disabled = !state.page?.frame;
  $("add-seed").hidden = !options.unreached;
  for (const box of menu.querySelectorAll("input")) box.checked = options[box.name];
  for (const list of localeLists) {
    const locale = options.locale ?? "";
    if (![...list].some(({ value }) => value === locale)) list.add(new Option(locale));
    list.value = locale;
  }
}

for (const box of menu.querySelectorAll("input")) {
  box.onchange = () => {
    menu.hidePopover();
    setOption(box.name, box.checked ? "true" : "", $("more"));
  };
}
const names = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard" });
for (const list of localeLists) {
  list.append(new Option("Locale…", ""), ...LOCALES.map((each) => new Option(names.of(each), each)));
  list.onchange = () => setOption("locale", list.value, list);
}
$("add-seed").onclick = () => setOption("seed", "true", $("add-seed"));
$("load-more").onclick = () => {
  menu.hidePopover();
  useTool("more");
  $("stage").focus();
};
menu.addEventListener("beforetoggle", () => {
  const { left, bottom } = $("more").getBoundingClientRect();
  menu.style.inset = `${bottom + 4}px auto auto ${left}px`;
});
on(["preview", "page"], () => state.preview && draw());

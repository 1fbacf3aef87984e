// Checks the template against its examples, as scrapy validate does.

import { call, latest } from "./api.js";
import { $, counted } from "./dom.js";
import { edit, inTurn } from "./editing.js";
import { on, state, subject, update } from "./state.js";

// The examples are other pages, so they wait for a pause in the typing.
const DELAY_MS = 400;
let timer;

const check = latest(async () => {
  if (state.error) return;
  const order = subject();
  const examples = await call("examples", order);
  if (order.text === state.text) update({ examples });
});

$("accept").onclick = () => inTurn(() => edit({ edit: "accept" }), $("accept"));
on(["text"], () => clearTimeout(timer));
on(["preview"], () => {
  clearTimeout(timer);
  timer = setTimeout(check, DELAY_MS);
});
on(["examples"], () => {
  const { count = 0, failures = [] } = state.examples ?? {};
  const agrees = count ? `✓ Agrees with ${counted(count, "example")}` : "";
  $("examples").className = failures.length ? "warning" : "good";
  $("examples").textContent = failures.length ? `${counted(failures.length, "difference")} from the examples` : agrees;
  $("accept").hidden = !failures.length;
});

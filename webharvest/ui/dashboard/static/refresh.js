// Keeps a page up to date while its <main> has data-refresh, the seconds between two requests.

const main = document.querySelector("main");
let shown = main.innerHTML;

/** Whether replacing the page would take away what the user is typing or selecting. */
const isInUse = () =>
  [...main.querySelectorAll("input")].some((box) => box === document.activeElement || box.value !== box.defaultValue) ||
  (!getSelection().isCollapsed && main.contains(getSelection().anchorNode));

function show(fresh) {
  const opened = [...main.querySelectorAll("details[open]")].map(({ id }) => id);
  const scrolled = [...main.querySelectorAll(".scroll, .tabs")].map(({ scrollLeft }) => scrollLeft);
  const focused = main.contains(document.activeElement) && document.activeElement.href;
  shown = fresh.innerHTML;
  main.replaceChildren(...fresh.childNodes);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  main.querySelectorAll(".scroll, .tabs").forEach((each, number) => (each.scrollLeft = scrolled[number] ?? 0));
  [...main.querySelectorAll("a")].find(({ href }) => href === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  const fresh = page.querySelector("main");
  document.getElementById("lost").hidden = Boolean(fresh);
  if (!fresh || isInUse()) return;
  document.title = page.title;
  // A failure may pass, so its page is asked for again too.
  if (response.ok) main.dataset.refresh = fresh.dataset.refresh ?? "";
  if (fresh.innerHTML !== shown) show(fresh);
}

main.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
while (main.dataset.refresh) {
  await new Promise((resolve) => setTimeout(resolve, 1000 * main.dataset.refresh));
  if (!document.hidden) await refresh();
}

// Calls to the workbench's server.

const token = new URLSearchParams(location.search).get("token");

export class Refusal extends Error {}

/** The answer to `action`. Throws a Refusal, whose message is meant for the user. */
export async function call(action, order = {}) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const body = JSON.stringify(order, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const response = await fetch(`/api/${action}`, { method: "POST", headers, body }).catch(() => {
    throw new Refusal("The workbench has stopped. Copy any unsaved XML before you close this tab.");
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

/** A function that runs `work`, or, if it is running, has it run once more when it ends. */
export function latest(work) {
  let running = null;
  let again = false;
  async function run() {
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    again = true;
    running ??= run();
    return running;
  };
}

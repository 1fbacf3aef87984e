// Building elements. Text always goes in as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function h(tag, { colour, dataset, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.dataset, dataset);
  if (colour) element.style.setProperty("--colour", colour);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

/** Marks the one button of a group that has this value. */
export function press(group, value) {
  for (const button of group.children) button.ariaPressed = button.value === value;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Whether a key belongs to an input method. Safari has ended the composition by the time it reports Enter. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

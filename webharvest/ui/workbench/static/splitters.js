// The handles that resize the panes, by mouse or by arrow keys.

import { $ } from "./dom.js";

const KEY_PIXELS = { ArrowLeft: -24, ArrowUp: -24, ArrowRight: 24, ArrowDown: 24 };
const main = document.querySelector("main");

function splitter(handle, size, edge, coordinate) {
  function moveTo(position) {
    const box = main.getBoundingClientRect();
    const share = Math.min(0.85, Math.max(0.25, (position - box[edge]) / box[size]));
    main.style.setProperty(`--${size}`, `${share * 100}%`);
  }
  handle.onpointerdown = (event) => {
    event.preventDefault();
    handle.setPointerCapture(event.pointerId);
  };
  handle.onpointermove = (event) => handle.hasPointerCapture(event.pointerId) && moveTo(event[coordinate]);
  handle.onkeydown = ({ key }) => {
    if (key in KEY_PIXELS) moveTo(handle.getBoundingClientRect()[edge] + KEY_PIXELS[key]);
  };
}

splitter($("column-split"), "width", "left", "clientX");
splitter($("row-split"), "height", "top", "clientY");

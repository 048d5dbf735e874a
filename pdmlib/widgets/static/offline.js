// Explorers with no kernel: a stand-in for the widget's model looks frames up among stored ones.

import { render } from "./explorer.js";
import { unpacked } from "./traits.js";

// Modes and generators need no frames: their scenes hold tables of shapes.
const LOOKUPS = {
  classifier: (frames, { index }) => frames[index],
  pull({ shapes, rest }, { pins, scene: { figures, stored } }) {
    const [left, right, top, bottom] = figures[0].views[0].box;
    const [x, y] = pins[stored.landmark] ?? [];
    const node = (share) => Math.round(share * (stored.nodes - 1));
    const row = node((y - top) / (bottom - top)) * stored.nodes + node((x - left) / (right - left));
    return { shapes: x === undefined ? rest : shapes.map((grid) => grid[row]) };
  },
  sensitivity: (frames, { choice }) => frames[choice.join()],
  search(frames, { offset: [x, y] }) {
    const distance = ({ offset }) => Math.hypot(offset[0] - x, offset[1] - y);
    return frames.reduce((best, frame) => (distance(frame) < distance(best) ? frame : best));
  },
};

/** The part of anywidget's model that the views use, with stored frames in the kernel's place. */
function storedModel({ traits, frames }) {
  const events = new EventTarget();
  const model = {
    get: (name) => traits[name],
    set(name, value) {
      if (traits[name] === value) return;
      traits[name] = value;
      events.dispatchEvent(new Event(`change:${name}`));
    },
    save_changes: () => model.set("frame", LOOKUPS[traits.kind]?.(unpacked(frames), traits)),
    on: (name, listener) => events.addEventListener(name, listener),
    off: (name, listener) => events.removeEventListener(name, listener),
  };
  model.save_changes();
  return model;
}

for (const el of document.querySelectorAll(".pdm-explorer-mount")) {
  const text = el.querySelector('script[type="application/json"]')?.textContent ?? "null";
  const state = JSON.parse(text);
  if (state) {
    const still = el.querySelector("img");
    render({ model: storedModel(state), el });
    still?.replaceWith(el.lastElementChild);
  }
}

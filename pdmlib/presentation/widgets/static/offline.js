// Explorers with no kernel: a stand-in for the widget's model looks frames up in stored tables.

import { clamp } from "./dom.js";
import { render } from "./explorer.js";
import { unpacked } from "./traits.js";

/** The shape between a grid's stored ones, by linear interpolation along each of its sliders. */
function interpolate(shapes, [slider, ...others], limits, values) {
  if (slider === undefined) return shapes;
  const [low, high] = limits[slider];
  const place = clamp((values[slider] - low) / (high - low) || 0, 0, 1) * (shapes.length - 1);
  const before = Math.min(Math.floor(place), shapes.length - 2);
  const [a, b] = [before, before + 1].map((i) => interpolate(shapes[i], others, limits, values));
  return combine(a, b, (p, q) => p + (place - before) * (q - p));
}

function combine(a, b, operation) {
  return a.map((point, i) => point.map((value, axis) => operation(value, b[i][axis])));
}

/** Each figure's shape at rest, plus the movement that each of its grids holds. */
function blend(tables, { values }) {
  const shapes = tables.map(({ rest, limits, grids }) =>
    grids
      .map(({ moves, sliders }) => interpolate(moves, sliders, limits, values))
      .reduce((shape, move) => combine(shape, move, (p, q) => p + q), rest),
  );
  return { values, shapes };
}

const LOOKUPS = {
  modes: blend,
  generators: blend,
  sensitivity: (frames, { choice }) => frames[choice.join()],
  search(frames, { offset: [x, y] }) {
    const distance = ({ offset }) => Math.hypot(offset[0] - x, offset[1] - y);
    return frames.reduce((best, frame) => (distance(frame) < distance(best) ? frame : best));
  },
};

/** The part of anywidget's model that the views use, with the tables in the kernel's place. */
function storedModel({ traits, frames }) {
  const events = new EventTarget();
  const model = {
    get: (name) => traits[name],
    set(name, value) {
      if (traits[name] === value) return;
      traits[name] = value;
      events.dispatchEvent(new Event(`change:${name}`));
    },
    save_changes: () => model.set("frame", LOOKUPS[traits.kind](unpacked(frames), traits)),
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

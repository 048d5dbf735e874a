// A scattergram of the training shapes' parameters, with a dot that the reader can drag.

import { arrow, tinted } from "./dom.js";
import { Stage } from "./stage.js";

const KEY_STEP = 0.1; // standard deviations for one press of an arrow key

export class Scatter {
  /** `onMove` gets {mode: value} for the modes on the axes. */
  constructor({ groups, limits }, reach, onMove) {
    Object.assign(this, { groups, limits, reach });
    this.stage = new Stage({ box: [-reach, reach, reach, -reach] }, "Training shapes' parameters");
    this.element = this.stage.element;
    this.element.classList.add("pdm-chart");
    const move = (point) => onMove(Object.fromEntries(this.modes.map((m, i) => [m, point[i]])));
    this.stage.interact("Scattergram. The arrow keys move the dot.", {
      press: move,
      key: (event) => {
        const step = arrow(event);
        if (step) move([this.dot[0] + KEY_STEP * step[0], this.dot[1] - KEY_STEP * step[1]]);
      },
    });
  }

  /** Put this pair of modes on the axes, or as many of them as the model has. */
  plot(pair) {
    const { stage, reach, limits } = this;
    const known = pair.filter((mode) => mode < limits.length);
    this.modes = known.length ? [...new Set(known)] : [0];
    const [across, up] = this.modes;
    const flat = up === undefined;
    const ticks = reach < 5 ? [-2, 0, 2] : [-4, -2, 0, 2, 4];

    stage.look({ box: [-reach, reach, reach, -reach] });
    const [[left, right], [low, high]] = [limits[across], flat ? [-0.5, 0.5] : limits[up]];
    stage.lines("legal", [[[left, low], [right, low], [right, high], [left, high], [left, low]]]);
    stage.grid(ticks, flat ? [] : ticks);
    stage.label(`mode ${across + 1} (s.d.)`, "foot");
    if (!flat) stage.label(`mode ${up + 1}`, "corner");

    // With one mode the dots are spread evenly in height, only so that they hide each other less.
    const spread = (i) => 0.7 * (((i * 0.618) % 1) - 0.5);
    this.groups.forEach(({ colour, points }, number) => {
      const name = `training pdm-group-${number}`;
      stage.dots(name, points.map((p, i) => [p[across], flat ? spread(i) : p[up]]));
      if (colour) tinted(stage.layer(name), colour);
    });
    const count = this.groups.reduce((sum, { points }) => sum + points.length, 0);
    this.element.classList.toggle("pdm-dense", count > 300);
  }

  /** Put the dot at these values, one for each of the model's modes. */
  show(values) {
    this.dot = [values[this.modes[0]], values[this.modes[1]] ?? 0];
    this.stage.dots("ring", [this.dot]);
    this.stage.dots("handle", [this.dot]);
  }
}

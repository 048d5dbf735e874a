// Shapes between those that `frames.tabulate` stored, so that a slider never waits for a kernel.

import { clamp } from "./dom.js";

/** A table's shape for these slider values: the shape at rest, plus each grid's movement. */
export function lookUp({ rest, limits, grids }, values) {
  return grids
    .map(({ moves, sliders }) => interpolate(moves, sliders, limits, values))
    .reduce((shape, move) => combine(shape, move, (p, q) => p + q), rest);
}

/** A shape known exactly at the values `from`, moved as the table moves from there to `to`. */
export function carry(table, shape, from, to) {
  const move = combine(lookUp(table, to), lookUp(table, from), (p, q) => p - q);
  return combine(shape, move, (p, q) => p + q);
}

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

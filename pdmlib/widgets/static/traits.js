// An explorer's traits, as its view sees them.

/** Undo `frames.pack`: nested arrays of numbers, with null for a point that is missing. */
function unpack({ packed, shape, low, step }) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const codes = Array.from(new Uint16Array(bytes.buffer));
  const split = (items, size) =>
    Array.from({ length: items.length / size }, (_, i) => items.slice(i * size, (i + 1) * size));
  const points = split(codes, shape.at(-1)).map((point) =>
    point.includes(0xffff) ? null : point.map((code, axis) => low[axis] + step * code),
  );
  return shape.slice(1, -1).reduceRight(split, points);
}

const UNPACKED = new WeakMap();

/** A trait's value with every packed array in it undone. */
export function unpacked(value) {
  if (value === null || typeof value !== "object") return value;
  if (!UNPACKED.has(value)) {
    let plain;
    if (Array.isArray(value)) plain = value.map(unpacked);
    else if ("packed" in value) plain = unpack(value);
    else plain = Object.fromEntries(Object.entries(value).map(([k, v]) => [k, unpacked(v)]));
    UNPACKED.set(value, plain).set(plain, plain);
  }
  return UNPACKED.get(value);
}

/**
 * What a view may do with its explorer: read, write and watch traits.
 * `model` is anywidget's, or the report's stand-in for it. `signal` aborts when the view goes.
 */
export function bind(model, signal) {
  const get = (name) => unpacked(model.get(name));
  return {
    signal,
    get,
    set(changes) {
      for (const [name, value] of Object.entries(changes)) model.set(name, value);
      model.save_changes();
    },
    /** A message for the kernel. Unlike changes of a trait, two are never merged into one. */
    send: (message) => model.send(message),
    listen(hear) {
      model.on("msg:custom", hear);
      signal.addEventListener("abort", () => model.off("msg:custom", hear));
    },
    /** Call `draw` with the traits' values now, and whenever one of them changes. */
    watch(names, draw) {
      const redraw = () => draw(...names.map(get));
      for (const name of names) {
        model.on(`change:${name}`, redraw);
        signal.addEventListener("abort", () => model.off(`change:${name}`, redraw));
      }
      redraw();
    },
  };
}

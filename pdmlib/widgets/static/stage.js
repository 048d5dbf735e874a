// A stage is one picture: layers of lines and dots, in the coordinates of the data.

import { clamp, fixed, html, svg } from "./dom.js";

const WIDTH = 1000; // of the SVG's own frame; lines and text keep their size at any real width
const RIM = 0.02; // of the width: room for a dot at the edge

export class Stage {
  /**
   * `view.box` is [left, right, top, bottom] in the data's units, `view.axes` says which two
   * coordinates of a point are drawn, and `view.image` is a picture that fills the box.
   */
  constructor(view, description) {
    this.svg = svg("svg", { role: "img", "aria-label": description });
    this.labels = html("div", { class: "pdm-labels", "aria-hidden": "true" });
    this.element = html("div", { class: "pdm-stage" }, this.svg, this.labels);
    this.layers = new Map();
    this.look(view);
    if (view.image) {
      const size = { width: WIDTH, height: this.height, preserveAspectRatio: "none" };
      this.svg.append(svg("image", { href: view.image, ...size }));
      this.element.classList.add("pdm-photo");
    }
    if (view.name) this.label(view.name, "corner");
  }

  /** Show another box. Layers must be drawn again afterwards. */
  look({ box, axes = [0, 1], ratio = 1 }) {
    Object.assign(this, { box, axes, height: WIDTH / ratio });
    this.svg.setAttribute("viewBox", `0 0 ${WIDTH} ${this.height}`);
    this.element.style.setProperty("--pdm-ratio", ratio);
    this.element.dataset.box = box; // so that the drawn coordinates can be read back
    this.labels.replaceChildren();
  }

  /** Where a point lies, as shares of the stage's width and height. */
  place(point) {
    const [left, right, top, bottom] = this.box;
    const [x, y] = this.axes.map((axis) => point[axis]);
    return [(x - left) / (right - left), (y - top) / (bottom - top)];
  }

  /** The two drawn coordinates of the point at these shares of the width and height. */
  pointAt([across, down]) {
    const [left, right, top, bottom] = this.box;
    return [left + clamp(across, 0, 1) * (right - left), top + clamp(down, 0, 1) * (bottom - top)];
  }

  /** The layer of this name, made on first use. Its first word names its style. */
  layer(name) {
    if (!this.layers.has(name)) {
      this.layers.set(name, this.svg.appendChild(svg("path", { class: `pdm-${name}` })));
    }
    return this.layers.get(name);
  }

  lines(name, lines) {
    const path = lines.map((line) => `M${line.map((point) => this.#text(point)).join("L")}`);
    this.layer(name).setAttribute("d", path.join(""));
  }

  /** Dots are strokes of next to no length, so thousands of them are one element. */
  dots(name, points) {
    this.layer(name).setAttribute("d", points.map((point) => `M${this.#text(point)}h.01`).join(""));
  }

  /** Rings round points, with a speck at the very place, so that what they mark stays in sight. */
  marks(name, points) {
    const ring = "h.01m-9 0a9 9 0 1 0 18 0a9 9 0 1 0 -18 0";
    this.layer(name).setAttribute("d", points.map((p) => `M${this.#text(p)}${ring}`).join(""));
  }

  /** Make an SVG image cover a box of the data. */
  cover(image, [left, right, top, bottom]) {
    const [[x, y], [farX, farY]] = [this.place([left, top]), this.place([right, bottom])];
    image.setAttribute("x", WIDTH * x);
    image.setAttribute("y", this.height * y);
    image.setAttribute("width", WIDTH * (farX - x));
    image.setAttribute("height", this.height * (farY - y));
  }

  /** A shape's outline, along paths of landmark numbers. */
  outline(name, shape, paths) {
    this.lines(name, paths.map((path) => path.map((landmark) => shape[landmark])));
  }

  /** The shape that the picture is about: its outline and its landmarks. */
  shape(shape, paths) {
    if (this.element.classList.contains("pdm-photo")) this.outline("halo", shape, paths);
    this.outline("outline", shape, paths);
    this.dots("landmarks", shape);
    this.element.classList.toggle("pdm-dense", shape.length > 80);
  }

  /** Step back from a square box, only as far as keeps these points in sight. */
  hold(points) {
    const shares = points.flatMap((point) => this.place(point));
    const reach = shares.reduce((most, at) => Math.max(most, Math.abs(at - 0.5) + RIM), 0.5);
    const [corner, side] = [WIDTH * (0.5 - reach), WIDTH * 2 * reach];
    this.svg.setAttribute("viewBox", `${corner} ${corner} ${side} ${side}`);
  }

  /** Text at a side or corner of the stage, or at a point, or at its place along a side. */
  label(text, side, point) {
    const label = html("span", { class: `pdm-at-${side}` }, text);
    if (point) {
      const [across, down] = this.place(point);
      if (side !== "left") label.style.left = `${100 * across}%`;
      if (side !== "bottom") label.style.top = `${100 * down}%`;
    }
    this.labels.append(label);
  }

  /** Grid lines at these x and y values, numbered along the bottom and the left. */
  grid(xs, ys, digits = 0) {
    const [left, right, top, bottom] = this.box;
    const upright = xs.map((x) => [[x, top], [x, bottom]]);
    const level = ys.map((y) => [[left, y], [right, y]]);
    this.lines("grid", [...upright, ...level]);
    for (const x of xs) this.label(fixed(x, 0), "bottom", [x, bottom]);
    for (const y of ys) this.label(fixed(y, digits), "left", [left, y]);
  }

  /** The point under the pointer. */
  under(event) {
    const { left, top, width, height } = this.svg.getBoundingClientRect();
    return this.pointAt([(event.clientX - left) / width, (event.clientY - top) / height]);
  }

  /**
   * Take the pointer and the keyboard. `press` and `move` get the point under the pointer.
   * With `scrolls`, a finger's swipe is left to the page, and only its tap is a press.
   */
  interact(instructions, { press, move = press, release, key, scrolls = false }) {
    const { element } = this;
    element.tabIndex = 0;
    element.setAttribute("role", "application");
    element.setAttribute("aria-label", instructions);
    element.classList.toggle("pdm-scrolls", scrolls);
    const leftToPage = (event) => scrolls && event.pointerType === "touch";
    element.onpointerup = (event) => leftToPage(event) && press(this.under(event));
    element.onpointerdown = (event) => {
      if (event.button !== 0 || leftToPage(event)) return;
      element.setPointerCapture(event.pointerId);
      press(this.under(event));
    };
    element.onpointermove = (event) => {
      if (element.hasPointerCapture(event.pointerId) && !leftToPage(event)) move(this.under(event));
    };
    element.onlostpointercapture = () => release?.();
    element.onkeydown = key;
  }

  #text(point) {
    const [across, down] = this.place(point);
    return `${(across * WIDTH).toFixed(1)} ${(down * this.height).toFixed(1)}`;
  }
}

/** Pictures under one heading. */
export function card(title, note, ...contents) {
  const heading = html("div", { class: "pdm-title" }, title, html("small", {}, note));
  const pictures = html("div", { class: "pdm-pictures" }, contents.flat());
  return html("div", { class: "pdm-card" }, title ? heading : null, pictures);
}

/** Cards side by side, or one under another if each is a row of projections. */
export function deck(cards, sideBySide) {
  return html("div", { class: sideBySide ? "pdm-deck pdm-columns" : "pdm-deck" }, cards);
}

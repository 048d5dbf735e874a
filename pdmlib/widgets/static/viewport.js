// A picture of any size to zoom and pan over. The kernel sends close-ups of the part in view.

import { clamp, svg } from "./dom.js";
import { Stage } from "./stage.js";

const RATIO = 4 / 3; // of the window, whatever the picture's
const NARROWEST = 24; // pixels across the window, at the greatest zoom
const SETTLE = 150; // milliseconds of rest before a close-up is asked for

const whenLoaded = (view, onload) => Object.assign(new Image(), { onload, src: view.image });

export class Viewport {
  /** `onMove` must draw the stage's layers again. `ask` gets the pixels that need a close-up. */
  constructor(description, onMove, ask) {
    this.stage = new Stage({ box: [0, 1, 0, 1], ratio: RATIO }, description);
    this.layers = [0, 1].map(() => ({
      element: this.stage.svg.appendChild(svg("image", { preserveAspectRatio: "none" })),
    }));
    Object.assign(this, { onMove, ask, centre: [0, 0], width: 1, widest: 1, size: [1, 1] });
  }

  get photo() {
    return this.layers[0].view;
  }

  /** Show another picture, and call `onLoad` once it can be seen. A zoom then frames `points`. */
  open(photo, points, onLoad) {
    const zoomed = this.width < this.widest;
    this.size = [photo.box[1] + 0.5, photo.box[3] + 0.5];
    this.widest = Math.max(this.size[0], RATIO * this.size[1]);
    whenLoaded(photo, onLoad);
    this.#fill(0, photo);
    this.#fill(1, undefined);
    this.frame(zoomed ? points : []);
  }

  /** Lay a sharper part over the picture. */
  sharpen(view) {
    if (!view.image) return;
    whenLoaded(view, () => {
      if (view.picture !== this.photo?.picture) return;
      this.#fill(1, view);
      this.#place();
    });
  }

  /** Fill the window with these points, or with the whole picture if there are too few. */
  frame(points) {
    if (points.length < 2) return this.look([0, 0], this.widest);
    const along = [0, 1].map((axis) => points.map((point) => point[axis]));
    const [low, high] = [Math.min, Math.max].map((end) => along.map((values) => end(...values)));
    const width = 1.3 * Math.max(high[0] - low[0], RATIO * (high[1] - low[1]));
    this.look([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2], width);
  }

  /** Magnify by `factor`, with the point `about` staying where it is. */
  zoom(factor, about = this.centre) {
    const width = clamp(this.width / factor, NARROWEST, this.widest);
    this.look(about.map((at, i) => at + ((this.centre[i] - at) * width) / this.width), width);
  }

  pan(move) {
    this.look(this.centre.map((at, i) => at + move[i]), this.width);
  }

  /** Bring a point into the window, if it is outside. */
  reveal(point) {
    if (this.stage.place(point).some((at) => at < 0 || at > 1)) this.look(point, this.width);
  }

  look(centre, width) {
    this.width = Math.min(Math.max(width, NARROWEST), this.widest);
    const half = [this.width / 2, this.width / RATIO / 2];
    this.centre = centre.map((at, i) => {
      const room = Math.max(this.size[i] / 2 - half[i], 0);
      return clamp(at, (this.size[i] - 1) / 2 - room, (this.size[i] - 1) / 2 + room);
    });
    const box = this.centre.flatMap((at, i) => [at - half[i], at + half[i]]);
    this.stage.look({ box, ratio: RATIO });
    this.#place();
    this.onMove();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#askIfBlurred(), SETTLE);
  }

  /** The picture's pixels to one of the screen's. */
  get scale() {
    return this.width / this.stage.svg.getBoundingClientRect().width;
  }

  /** The nearest point of the picture. */
  inside(point) {
    return point.map((at, i) => clamp(at, 0, this.size[i] - 1));
  }

  #askIfBlurred() {
    if (!(this.photo?.factor > Math.max(1, this.scale))) return;
    const [left, right, top, bottom] = this.stage.box;
    const first = this.inside([left, top]).map(Math.floor);
    this.ask([...first, ...this.inside([right, bottom]).map((at) => Math.ceil(at) + 1)]);
  }

  #fill(layer, view) {
    this.layers[layer].view = view;
    this.layers[layer].element.style.display = view ? "" : "none";
    if (view) this.layers[layer].element.setAttribute("href", view.image);
  }

  #place() {
    for (const { element, view } of this.layers) if (view) this.stage.cover(element, view.box);
  }
}

// Pull a landmark: the reader places pins, and the kernel answers with the closest legal shape.

import { button, legendKey, menu, toolbar } from "./controls.js";
import { arrow, html, tinted } from "./dom.js";
import { Stage, card, deck } from "./stage.js";

const GRASP = 0.08; // how near a press must be to a landmark, as a share of the picture's width
const NUDGE = 0.02; // how far one press of an arrow key moves a pin, likewise

export function pullView(state) {
  // With no kernel, one landmark moves between the nodes of a grid.
  const { figures, stored } = state.get("scene");
  const nudge = stored ? 1 / (stored.nodes - 1) : NUDGE;
  const count = state.get("frame").shapes[0].length;
  let chosen = stored?.landmark ?? 0;

  /** Where a landmark can be grasped: at its pin, or else on this figure's shape. */
  const handle = (figure, landmark) =>
    state.get("pins")[landmark] ?? state.get("frame").shapes[figure][landmark];

  /** Pin the chosen landmark at a place on a stage, keeping any coordinate that it hides. */
  function pin(figure, stage, drawn) {
    const point = [...handle(figure, chosen)];
    if (stored) {
      const place = stage.place(drawn ?? point);
      drawn = stage.pointAt(place.map((at) => nudge * Math.round(at / nudge)));
    }
    drawn?.forEach((value, i) => (point[stage.axes[i]] = value));
    state.set({ pins: { ...state.get("pins"), [chosen]: point } });
  }

  function toggle(figure, stage) {
    const { [chosen]: pinned, ...others } = state.get("pins");
    if (pinned) state.set({ pins: others });
    else pin(figure, stage);
  }

  function choose(landmark) {
    chosen = stored?.landmark ?? (landmark + count) % count;
    draw();
  }

  function pullable(figure, view) {
    const stage = new Stage(view, `${figures[figure].title} shape`);
    let grip = null; // where the press was, and whether it has become a drag
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) / (view.box[1] - view.box[0]);
    const drawn = (landmark) => stage.axes.map((axis) => handle(figure, landmark)[axis]);
    const keys = "N and P choose a landmark, the arrow keys pull it, and Enter pins or frees it.";
    stage.interact(keys, {
      press(point) {
        const distances = Array.from({ length: count }, (_, i) => apart(drawn(i), point));
        const nearest = distances.reduce((best, d, i) => (d < distances[best] ? i : best), 0);
        grip = distances[stored ? chosen : nearest] < GRASP ? { point, dragged: false } : null;
        if (grip) choose(nearest);
      },
      move(point) {
        if (grip && apart(point, grip.point) > NUDGE / 2) grip.dragged = true;
        if (grip?.dragged) pin(figure, stage, point);
      },
      release: () => grip && !grip.dragged && toggle(figure, stage),
      key(event) {
        const step = arrow(event);
        const place = stage.place(handle(figure, chosen));
        if (step) pin(figure, stage, stage.pointAt(place.map((at, i) => at + nudge * step[i])));
        else if (event.key === "Enter") toggle(figure, stage);
        else if (event.key.toLowerCase() === "n") choose(chosen + 1);
        else if (event.key.toLowerCase() === "p") choose(chosen - 1);
      },
    });
    return stage;
  }

  function draw() {
    const pins = Object.entries(state.get("pins"));
    state.get("frame").shapes.forEach((shape, i) => {
      for (const stage of stages[i]) {
        stage.outline("ghost", figures[i].rest, figures[i].paths);
        stage.lines("whiskers", pins.map(([landmark, point]) => [shape[landmark], point]));
        stage.dots(stored ? "chosen pdm-only" : "chosen", [handle(i, chosen)]);
        stage.shape(shape, figures[i].paths);
        stage.dots("pins", pins.map(([, point]) => point));
      }
    });
    landmarks.show(chosen);
  }

  const stages = figures.map(({ views }, i) => views.map((view) => pullable(i, view)));
  const landmarks = menu("landmark", Array.from({ length: count }, (_, i) => `${i}`), choose);
  state.watch(["frame", "pins"], draw);

  const cards = figures.map(({ title, note, colour }, i) =>
    tinted(card(title, note, stages[i]), colour),
  );
  const hint = stored
    ? "Drag the landmark in the halo, or move it with the arrow keys."
    : "Drag a landmark; click one to pin or free it. Keys: N, P, the arrows and Enter.";
  const reset = button("Reset", () => state.set({ pins: {} }));
  return [
    deck(cards, figures.length > 1 && stages[0].length === 1),
    html("div", { class: "pdm-legend" }, legendKey("pin", "pin"), legendKey("ghost", "at rest")),
    toolbar(hint, reset, stored ? null : landmarks),
  ];
}

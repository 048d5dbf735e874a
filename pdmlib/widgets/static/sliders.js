// The mode and generator explorers: shapes that follow a bank of sliders.

import { button, legendKey, menu, player, slider, swing, toolbar } from "./controls.js";
import { clamp, html, tinted } from "./dom.js";
import { Scatter } from "./scatter.js";
import { Stage, card, deck } from "./stage.js";
import { carry, lookUp } from "./tables.js";

export function slidersView(state) {
  const scene = state.get("scene");
  let playing = 0; // the slider that Play moves: the last one touched

  /** The traits, with the sliders moved as in {slider: value}. */
  function moved(changes) {
    const values = scene.sliders.map(({ low, high }, i) =>
      clamp(changes[i] ?? state.get("values")[i], low, high),
    );
    return { values };
  }
  const byHand = (changes) => play.byHand(moved(changes));

  const play = player(() => {
    const { low, high } = scene.sliders[playing];
    const at = swing(state.get("values")[playing], low, high);
    return (seconds) => state.set(moved({ [playing]: at(seconds) }));
  }, state);
  const reset = button("Reset", () => byHand(scene.sliders.map(({ rest }) => rest)));

  const sliders = scene.sliders.map((settings, i) =>
    slider(settings, (value) => {
      playing = i;
      byHand({ [i]: value });
    }),
  );
  state.watch(["values"], (values) => sliders.forEach(({ show }, i) => show(values[i])));

  const figures = scene.figures.map((figure) => slidersFigure(figure, scene.reach, byHand));
  const menus = scene.reach ? axisMenus(state, figures) : null;

  // The tables answer at once. If there is a kernel, its exact shapes follow and correct them.
  state.watch(["values", "frame", "pair"], (values, frame) =>
    scene.tables.forEach((table, i) => {
      const shape = frame ? carry(table, frame.shapes[i], frame.values, values) : null;
      figures[i].show(shape ?? lookUp(table, values), values);
    }),
  );

  const keys = (scene.legend ?? []).map(([name, colour]) => tinted(legendKey("dot", name), colour));
  if (scene.reach) {
    if (!keys.length) keys.push(legendKey("training", "training shapes"));
    keys.push(legendKey("range", "shaded: the modes' range"));
  }
  const sideBySide = figures.length > 1 && scene.figures[0].views.length === 1;
  return [
    deck(figures, sideBySide),
    html("div", { class: "pdm-legend" }, keys),
    html("div", { class: "pdm-rows" }, sliders),
    toolbar(scene.hint, play, reset, menus),
  ];
}

/** One model's projections and scattergram. */
function slidersFigure(figure, reach, onMove) {
  const { title, note, colour, views, paths, cloud, limits } = figure;
  const stages = views.map((view) => new Stage(view, `${title} shape ${view.name ?? ""}`.trim()));
  for (const stage of stages) stage.dots("cloud", cloud);
  const scatter = reach ? new Scatter(figure, reach, onMove) : null;
  const notice = html("span", { class: "pdm-notice" });
  stages[0].element.append(notice);
  return {
    element: tinted(card(title, note, stages, scatter), colour),
    scatter,
    show(shape, values) {
      for (const stage of stages) stage.shape(shape, paths);
      for (const stage of stages) stage.hold(shape);
      const held = limits.map(([low, high], i) => clamp(values[i], low, high));
      const stopped = held.findIndex((value, i) => Math.abs(value - values[i]) > 0.05);
      notice.textContent = stopped < 0 ? "" : `end of mode ${stopped + 1}`;
      scatter?.show(held);
    },
  };
}

/** Keep the scattergrams on the chosen pair of modes, and offer a choice if there is one. */
function axisMenus(state, figures) {
  const names = state.get("scene").sliders.map(({ label }) => label);
  const menus = ["across", "up"].map((label, axis) =>
    menu(label, names, (mode) => state.set({ pair: state.get("pair").with(axis, mode) })),
  );
  state.watch(["pair"], (pair) => {
    menus.forEach((choice, axis) => choice.show(pair[axis]));
    for (const { scatter } of figures) scatter.plot(pair);
  });
  return names.length > 2 ? html("div", {}, menus) : null;
}

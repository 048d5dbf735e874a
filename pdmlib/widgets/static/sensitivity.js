// Sensitivity: pick a model by its settings, and move along the modes that it learned.

import { button, choices, legendKey, player, slider, swing, toolbar } from "./controls.js";
import { html, tinted } from "./dom.js";
import { Stage, card, deck } from "./stage.js";

export function sensitivityView(state) {
  const { settings, views, paths, modes } = state.get("scene");

  const pickers = settings.map(({ name, options }, i) =>
    choices(name, options, (option) => state.set({ choice: state.get("choice").with(i, option) })),
  );
  state.watch(["choice"], (choice) => pickers.forEach(({ show }, i) => show(choice[i])));

  const play = player(() => {
    const at = swing(state.get("position"), 0, 1);
    return (seconds) => state.set({ position: at(seconds) });
  }, state);
  const byHand = (position) => play.byHand({ position });
  const along = slider({ label: "along the mode", low: 0, high: 1, step: 0.025 }, byHand);
  const reset = button("Reset", () => play.byHand({ position: 0.5, choice: settings.map(() => 0) }));

  const panels = Array.from({ length: modes }, (_, mode) => {
    const stages = views.map((view) => new Stage(view, `The shape along mode ${mode + 1}`));
    return { stages, element: card(`mode ${mode + 1}`, "", stages) };
  });
  const pictures = deck(panels, modes > 1 && views.length === 1);
  const verdict = html("p", { class: "pdm-verdict", "aria-live": "polite" });

  state.watch(["frame"], ({ sweeps, colour, verdict: text }) => {
    tinted(pictures, colour);
    verdict.textContent = text;
    panels.forEach(({ stages, element }, mode) => {
      const sweep = sweeps[mode];
      element.classList.toggle("pdm-absent", !sweep);
      const trails = sweep?.[0].map((_, landmark) => sweep.map((shape) => shape[landmark]));
      for (const stage of stages) stage.lines("trails", trails ?? []);
    });
  });
  state.watch(["frame", "position"], ({ sweeps }, position) => {
    along.show(position, `${Math.round(100 * position)}%`);
    sweeps.forEach((sweep, mode) => {
      const shape = sweep[Math.round(position * (sweep.length - 1))];
      for (const stage of panels[mode].stages) stage.shape(shape, paths);
    });
  });

  return [
    pictures,
    html("div", { class: "pdm-legend" }, legendKey("trail", "each landmark's path along the mode")),
    verdict,
    html("div", { class: "pdm-rows" }, [...pickers, along]),
    toolbar("Change a setting, and watch the paths.", play, reset),
  ];
}

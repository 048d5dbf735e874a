// A search over an image: scrub through its iterations, and move its start.

import { button, legendKey, player, slider, toolbar } from "./controls.js";
import { arrow, clamp, fixed, html, tinted } from "./dom.js";
import { Stage, card, deck } from "./stage.js";

const PLAY_SECONDS = 3; // for a whole search, however many iterations it has

export function searchView(state) {
  const { view, paths, colour, centre, reach, stride, starts, measure } = state.get("scene");
  const last = () => state.get("frame").shapes.length - 1;

  const snap = (value) => clamp(stride * Math.round(value / stride), -reach, reach);
  const moveTo = (offset) => state.set({ offset: offset.map(snap) });
  const picture = new Stage(view, "The model's shape over the image");
  picture.interact("The image. The arrow keys move the start.", {
    scrolls: true,
    press: (point) => moveTo(point.map((value, i) => value - centre[i])),
    key(event) {
      const step = arrow(event);
      if (step) moveTo(state.get("offset").map((value, i) => value + stride * step[i]));
    },
  });
  const chart = new Stage({ box: [0, 1, 1, 0] }, `${measure}, at each iteration`);
  chart.element.classList.add("pdm-chart");

  const play = player(() => {
    const from = state.get("step") < last() ? state.get("step") : 0;
    return (seconds) => {
      state.set({ step: Math.min(from + Math.floor((seconds * last()) / PLAY_SECONDS), last()) });
      return state.get("step") < last();
    };
  }, state);
  const reset = button("Reset", () => play.byHand({ step: 0, offset: [0, 0] }));
  const scrubber = slider({ label: "iteration", low: 0, step: 1 }, (step) => play.byHand({ step }));
  const movers = ["start, across", "start, down"].map((label, axis) =>
    slider({ label, low: -reach, high: reach, step: stride, unit: "px" }, (value) =>
      moveTo(state.get("offset").with(axis, value)),
    ),
  );
  state.watch(["offset", "frame"], (asked, { offset }) =>
    movers.forEach(({ show }, axis) => show(asked[axis], `${fixed(offset[axis], 0)} px`)),
  );

  const verdict = html("p", { class: "pdm-verdict", "aria-live": "polite" });
  const fromCentre = (offset) => offset.map((value, i) => centre[i] + value);
  state.watch(["frame", "step"], (frame, asked) => {
    const step = Math.min(asked, last());
    const [shape, targets] = [frame.shapes[step], frame.targets[step] ?? []];
    const pulls = targets.map((target, i) => [shape[i], target]).filter(([, target]) => target);
    picture.dots("starts", starts.map(fromCentre));
    picture.outline("ending", frame.shapes.at(-1), paths);
    picture.shape(shape, paths);
    picture.lines("whiskers", pulls);
    picture.dots("targets", pulls.map(([, target]) => target));
    picture.dots("ring", [fromCentre(frame.offset)]);
    picture.dots("handle", [fromCentre(frame.offset)]);
    plotProgress(chart, frame.distances, step, reach, measure);
    scrubber.input.max = last();
    scrubber.show(step, `${step} of ${last()}`);
    if (verdict.textContent !== frame.verdict) verdict.textContent = frame.verdict;
  });

  const keys = [
    legendKey("line", "this iteration"),
    legendKey("target", "proposed targets"),
    legendKey("ghost", "where it ends"),
  ];
  const hint = `Drag on the image to move the start${starts.length ? " between the dots" : ""}.`;
  const parts = [
    deck([card("", "", picture, chart)]),
    html("div", { class: "pdm-legend" }, keys),
    verdict,
    html("div", { class: "pdm-rows" }, [scrubber, ...movers]),
    toolbar(hint, play, reset),
  ];
  return [tinted(html("div", {}, parts), colour)];
}

/** Chart a distance at each iteration, on a scale that holds still while the start moves. */
function plotProgress(chart, distances, step, reach, measure) {
  const last = Math.max(distances.length - 1, 1);
  const top = (reach / 2) * Math.max(1, Math.ceil((2 * Math.max(...distances)) / reach));
  const every = Math.ceil(last / 6);
  const iterations = distances.map((_, i) => i).filter((i) => i % every === 0);
  chart.look({ box: [-0.16 * last, 1.04 * last, 1.2 * top, -0.04 * top] });
  chart.grid(iterations, [0, top / 2, top], top < 10 ? 1 : 0);
  chart.label("iteration", "foot");
  chart.label(`${measure}: ${fixed(distances[step], 1)} px`, "corner");
  chart.lines("curve", [distances.map((distance, i) => [i, distance])]);
  chart.dots("ring", [[step, distances[step]]]);
  chart.dots("handle", [[step, distances[step]]]);
}

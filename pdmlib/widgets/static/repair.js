// A recording before and after its repair: scrub through it, or go from change to change.

import { button, legendKey, player, slider, toolbar } from "./controls.js";
import { clamp, html } from "./dom.js";
import { Stage, card, deck } from "./stage.js";

const ROWS_A_SECOND = 25;
const MOST_NAMED = 6; // changes in one row

export function repairView(state) {
  const scene = state.get("scene");
  const { views, paths, names, reasons, unit, rows, count, labels, before, after, codes } = scene;
  const last = rows.length - 1;
  const nearest = (row) =>
    rows.reduce((best, r, i) => (Math.abs(r - row) < Math.abs(rows[best] - row) ? i : best), 0);
  const here = () => nearest(state.get("row"));
  const isChanged = (i) => /[^0]/.test(codes[i]);
  const changes = rows.map((_, i) => i).filter(isChanged);
  const onsets = changes.filter((i) => unit !== "frame" || codes[i] !== codes[i - 1]);

  const play = player(() => {
    const from = here() < last ? here() : 0;
    return (seconds) => {
      const i = Math.min(from + Math.floor(seconds * ROWS_A_SECOND), last);
      state.set({ row: rows[i] });
      return i < last;
    };
  }, state);
  const show = (i) => play.byHand({ row: rows[i] });
  const scrubber = slider({ label: "row", low: 0, high: last, step: 1 }, show);
  const skips = [
    button("Previous change", () => show(onsets.findLast((i) => i < here()) ?? onsets.at(-1))),
    button("Next change", () => show(onsets.find((i) => i > here()) ?? onsets[0])),
  ];

  const strip = new Stage({ box: [-0.5, last + 0.5, 1, 0], ratio: 40 }, "Where the changes are");
  strip.lines("marks", changes.map((i) => [[i, 0.2], [i, 0.8]]));
  strip.interact("The changes along the recording. Click to go there.", {
    press: ([x]) => show(clamp(Math.round(x), 0, last)),
  });
  const [tracked, mended] = ["before", "after"].map((when) =>
    views.map((view) => new Stage(view, `The shape ${when} repair`)),
  );
  const verdict = html("p", { class: "pdm-verdict" });

  state.watch(["row"], () => {
    const i = here();
    const changed = names.map((_, j) => j).filter((j) => codes[i][j] !== "0");
    const moves = changed.map((j) => [before[i][j], after[i][j]]);
    for (const stage of tracked) drawTracked(stage, before[i], paths, changed, "faults");
    for (const stage of mended) {
      stage.lines("ghost", moves.filter((ends) => ends.every(Boolean)));
      drawTracked(stage, after[i], paths, changed, "mends");
    }
    strip.lines("whiskers", [[[i, 0], [i, 1]]]);
    scrubber.show(i, `${rows[i]}`);
    const told = changed.map(
      (j) => `${names[j]} (${reasons[codes[i][j]]}${after[i][j] ? "" : ", left missing"})`,
    );
    const more = told.length > MOST_NAMED ? ` and ${told.length - MOST_NAMED} more` : "";
    const what = told.slice(0, MOST_NAMED).join(", ") || "no change";
    verdict.textContent = `${labels[i]}: ${what}${more}.`;
  });

  const cards = [card("Before", "", tracked), card("After", "", mended)];
  const keys = [legendKey("fault", "judged wrong"), legendKey("mend", "mended")];
  const hint = rows.length < count ? `Only ${rows.length} of the ${count} ${unit}s are shown.` : "";
  return [
    deck(cards, views.length === 1),
    html("div", { class: "pdm-legend" }, keys),
    verdict,
    strip.element,
    html("div", { class: "pdm-rows" }, scrubber),
    toolbar(hint, play, ...(changes.length ? skips : [])),
  ];
}

/** A shape that may lack points, with the changed ones marked in the layer `mark`. */
function drawTracked(stage, shape, paths, changed, mark) {
  const links = paths.flatMap((path) => path.slice(1).map((j, k) => [shape[path[k]], shape[j]]));
  stage.lines("outline", links.filter((ends) => ends.every(Boolean)));
  stage.dots("landmarks", shape.filter(Boolean));
  stage.dots(mark, changed.map((j) => shape[j]).filter(Boolean));
}

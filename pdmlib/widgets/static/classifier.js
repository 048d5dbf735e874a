// A classifier at work: pick or draw an image, and see how the best classes fit it.

import { button } from "./controls.js";
import { confusionMatrix } from "./confusion.js";
import { arrow, clamp, fixed, html, silenceAlarm, tinted } from "./dom.js";
import { Stage, card, deck } from "./stage.js";

const PEN_STEP = 0.05; // of the pad's side, for one press of an arrow key

export function classifierView(state) {
  const scene = state.get("scene");
  const verdict = html("p", { class: "pdm-verdict", "aria-live": "polite" });
  const fits = deck([], true);
  state.watch(["frame"], (frame) => {
    const values = frame.fits.flatMap(({ terms }) => terms.map(([, value]) => value));
    const range = [Math.min(0, ...values), Math.max(0, ...values)];
    fits.replaceChildren(...frame.fits.map((fit) => fitCard(fit, frame.view, range)));
  });
  // An answer is shown only beside its own question: the kernel may be busy, or gone.
  const alarm = silenceAlarm(verdict);
  state.watch(["frame", "index", "strokes"], (frame, ...question) => {
    const answered = JSON.stringify(frame.answers) === JSON.stringify(question);
    alarm.stop();
    if (!answered) alarm.start();
    verdict.textContent = answered ? frame.verdict : "Fitting…";
    fits.classList.toggle("pdm-stale", !answered);
  });
  const pickers = [scene.draw ? drawingPad(state) : null, gallery(state)];
  return [
    html("div", { class: "pdm-pickers" }, pickers),
    verdict,
    fits,
    confusionMatrix(state),
  ];
}

/** One class's fit over the image, with a bar from zero for each term of its cost. */
function fitCard({ label, note, colour, shape, paths, terms }, view, [low, high]) {
  const stage = new Stage(view, `The fit of class ${label}`);
  stage.shape(shape, paths);
  const bars = terms.map(([name, value]) => {
    const bar = html("i");
    const share = (length) => `${(100 * length) / (high - low || 1)}%`;
    bar.style.width = share(Math.abs(value));
    bar.style.marginLeft = share(Math.min(value, 0) - low);
    const digits = Math.abs(value) < 100 ? 2 : 0;
    return html("li", {}, html("span", {}, name), html("span", {}, fixed(value, digits)), bar);
  });
  const list = html("ul", { class: "pdm-terms", "aria-label": "Costs; less is better" }, bars);
  list.style.setProperty("--pdm-zero", `${(100 * -low) / (high - low || 1)}%`);
  return tinted(card(label, note, stage, list), colour);
}

/** A page of test images to pick from. */
function gallery(state) {
  const heading = html("div", { class: "pdm-title" });
  const pictures = html("div", { class: "pdm-gallery" });
  const turn = (by) => () => state.set({ page: state.get("gallery").page + by });
  const [back, next] = [button("Previous", turn(-1)), button("Next", turn(1))];
  const all = button("Show all", () => state.set({ cell: null, page: 0 }));

  const { stored } = state.get("scene");
  const chosen = stored && { title: "Some test images", note: "", items: stored, pages: 1 };

  state.watch(["gallery"], ({ title, note, items, page, pages } = chosen) => {
    heading.replaceChildren(title, html("small", {}, note));
    pictures.replaceChildren(
      ...items.map(({ index, image, description, cell }) => {
        const wrong = cell[0] !== cell[1];
        const onclick = () => state.set({ index, strokes: [] });
        const attributes = { type: "button", title: description, "data-index": index, onclick };
        const picture = html("img", { src: image, alt: description });
        return html("button", { ...attributes, class: wrong ? "pdm-wrong" : null }, picture);
      }),
    );
    [back.disabled, next.disabled] = [page === 0, page >= pages - 1];
  });
  state.watch(["gallery", "index", "strokes", "cell"], (_, index, strokes, cell) => {
    all.hidden = cell === null;
    for (const item of pictures.children) {
      item.setAttribute("aria-pressed", !strokes.length && Number(item.dataset.index) === index);
    }
  });
  const pager = stored ? null : html("div", { class: "pdm-toolbar" }, back, next, all);
  return html("div", {}, heading, pictures, pager);
}

/** A square to draw on, by pointer or by keyboard. Each finished stroke goes to the kernel. */
function drawingPad(state) {
  const stage = new Stage({ box: [0, 1, 0, 1] }, "Your drawing");
  let [stroke, pen] = [null, [0.5, 0.5]];

  function draw() {
    const strokes = [...state.get("strokes"), ...(stroke ? [stroke] : [])];
    stage.lines("ink", strokes.map((points) => [points[0], ...points]));
    stage.dots("chosen", [pen]);
  }

  function move(point) {
    pen = point;
    stroke?.push(point);
    draw();
  }

  function press(point) {
    stroke = [];
    move(point);
  }

  function release() {
    const finished = stroke;
    stroke = null;
    if (finished) state.set({ strokes: [...state.get("strokes"), finished] });
  }

  stage.interact("Drawing pad. The arrow keys move the pen, and Enter lowers or lifts it.", {
    press,
    move,
    release,
    key(event) {
      const step = arrow(event);
      if (step) move(pen.map((value, i) => clamp(value + PEN_STEP * step[i], 0, 1)));
      else if (event.key === "Enter") (stroke ? release : press)(pen);
    },
  });
  state.watch(["strokes"], draw);
  const clear = button("Clear", () => state.set({ strokes: [] }));
  return html(
    "div",
    { class: "pdm-pad" },
    html("div", { class: "pdm-title" }, "Draw your own"),
    stage.element,
    html("div", { class: "pdm-toolbar" }, clear),
  );
}

// The labeller. A point moves here at once; the kernel then answers with where the others go.

import { button, legendKey, menu, toolbar } from "./controls.js";
import { arrow, fixed, html, silenceAlarm } from "./dom.js";
import { Viewport } from "./viewport.js";

const HOLD = 12; // screen pixels within which a press takes hold of a point
const TREMOR = 3; // and within which it is a click, and not a drag
const MAGNIFY = 1.6; // for one press of a key
const N_NUMBERED = 60; // with more landmarks, only the chosen one is named on the picture
const EDITS = ["pin", "free", "rename"]; // the requests that stay on the same picture
const LABEL_HELP =
  "Drag the picture to pan; the wheel zooms. The keys , and . choose a point, and arrows nudge it.";

export function labelView(state) {
  let shown = structuredClone(state.get("frame")); // with the edits that the kernel has not seen
  let latest = state.get("frame");
  let chosen = null; // a landmark; or their count, for one that the next click will add
  let armed = false; // the next click puts the chosen landmark there
  let picked = false; // the user chose it, so the kernel's answers leave the choice alone
  let grip = null; // the press in progress
  let loaded = false; // the picture is on the screen, so it may be accepted
  let seen = false; // some picture has been
  const pending = new Map(); // the requests not yet answered

  const problem = html("p", { class: "pdm-problem", role: "alert" });
  const alarm = silenceAlarm(problem);
  const viewport = new Viewport("The picture and its landmarks", drawPoints, (pixels) =>
    state.send({ id: null, action: "look", picture: shown.picture, values: pixels }),
  );
  const { stage } = viewport;
  const root = () => stage.element.closest(".pdm-explorer");
  const isPinned = (landmark) => shown.pins.includes(landmark);
  const isLeaving = () => [...pending.values()].some((action) => !EDITS.includes(action));
  const showIfBusy = () => stage.element.setAttribute("aria-busy", pending.size > 0 || !loaded);
  const visible = () => shown.points.filter(Boolean);

  // Talking to the kernel

  function request(action, ...values) {
    const id = Math.random();
    if (!pending.size) problem.textContent = "";
    pending.set(id, action);
    alarm.start();
    showIfBusy();
    state.send({ id, action, picture: shown.picture, values });
  }

  state.listen((reply) => {
    if (!pending.delete(reply.id)) return;
    if (!pending.size) alarm.stop();
    problem.textContent ||= reply.problem;
    receive(reply.frame);
  });

  /** Show the kernel's word, unless it would undo what the user has done since. */
  function receive(frame = latest) {
    latest = frame;
    if (pending.size || grip) return;
    const moved = frame.picture !== shown.picture;
    shown = structuredClone(frame);
    if (moved || !picked || chosen >= shown.names.length) chooseUnplaced(moved);
    const photo = state.get("photo");
    if (viewport.photo?.picture !== shown.picture) {
      loaded = false;
      if (photo.picture === shown.picture) viewport.open(photo, visible(), onLoad);
    }
    showIfBusy();
    draw();
  }

  function onLoad() {
    if (!seen) root().scrollIntoView({ block: "nearest" }); // Run All stops just above it
    [loaded, seen] = [true, true];
    showIfBusy();
  }

  // What the user can do

  function choose(landmark, arm) {
    [chosen, armed, picked] = [landmark, arm, landmark !== null];
    if (arm && shown.points[landmark]) viewport.reveal(shown.points[landmark]);
    draw();
  }

  /** Get ready to place the first landmark that has no place, if there is one. */
  function chooseUnplaced(afresh) {
    const first = shown.points.findIndex((point, i) => !point && !isPinned(i));
    const stays = picked && !afresh && chosen < shown.names.length;
    if (first >= 0) [chosen, armed, picked] = [first, true, false];
    else if (shown.growing) [chosen, armed, picked] = [shown.names.length, true, false];
    else [chosen, armed, picked] = [stays ? chosen : null, false, stays];
  }

  function put(landmark, point) {
    if (landmark === shown.names.length) shown.names.push(`lm${landmark + 1}`);
    shown.points[landmark] = point && viewport.inside(point);
    if (!isPinned(landmark)) shown.pins.push(landmark);
  }

  function pin(landmark, point) {
    if (landmark === null || isLeaving()) return;
    put(landmark, point);
    request("pin", landmark, shown.points[landmark]);
    armed = false;
    draw();
  }

  /** Pin a landmark, and go on to any that still needs a place. */
  function settle(landmark, point) {
    pin(landmark, point);
    chooseUnplaced(false);
    draw();
  }

  /** Moving on waits for the last move, so that a key pressed twice accepts nothing unseen. */
  const once = (action, values = () => []) => () => {
    if (loaded && !isLeaving() && !grip) request(action, ...values());
  };
  const step = (by) => () => {
    const count = shown.names.length;
    if (count) choose(((chosen ?? (by > 0 ? -1 : 0)) + by + count) % count, true);
  };
  const free = () => isPinned(chosen) && request("free", chosen);
  const hide = () => (isPinned(chosen) && !shown.points[chosen] ? free() : settle(chosen, null));
  const hold = () =>
    isPinned(chosen) ? free() : shown.points[chosen] && pin(chosen, shown.points[chosen]);
  const magnify = (factor) => () => viewport.zoom(factor, shown.points[chosen] ?? undefined);
  const fill = () =>
    document.fullscreenElement ? document.exitFullscreen() : root().requestFullscreen();
  const actions = [
    ["Accept", "Enter", once("accept", () => [shown.points.map((p) => p ?? [null, null])])],
    ["Back", "B", once("back")],
    ["Next", "N", once("next")],
    ["Undo", "Z", () => request("undo")],
    ["Not visible", "H", hide],
    ["Pin or free", "P", hold],
    ["Zoom in", "+", magnify(MAGNIFY)],
    ["Zoom out", "-", magnify(1 / MAGNIFY)],
    ["Shape", "S", () => viewport.frame(visible())],
    ["Whole", "W", () => viewport.frame([])],
    ["Full screen", "F", fill],
  ];
  const keys = new Map(actions.map(([, key, act]) => [key.toLowerCase(), act]));
  keys.set("=", magnify(MAGNIFY)).set(",", step(-1)).set(".", step(1));

  function onKey(event) {
    const key = event.key.toLowerCase();
    const chord = event.ctrlKey || event.metaKey || event.altKey;
    if (chord ? key !== "z" : key === "enter" && event.shiftKey) return;
    const move = arrow(event);
    if (move) nudge(move.map((by) => by * viewport.scale * (event.shiftKey ? 10 : 1)));
    else if (!keys.has(key)) return;
    else if (!event.repeat) keys.get(key)();
    event.preventDefault();
    event.stopPropagation();
  }

  function nudge(move) {
    const point = shown.points[chosen];
    if (point) pin(chosen, point.map((at, i) => at + move[i]));
    else viewport.pan(move.map((by) => 40 * by));
  }

  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) / viewport.scale;
  stage.interact(`The picture. ${LABEL_HELP}`, {
    press(point) {
      stage.element.focus({ preventScroll: true });
      const distances = shown.points.map((other) => (other ? apart(other, point) : Infinity));
      const nearest = distances.indexOf(Math.min(...distances));
      const landmark = distances[nearest] < HOLD && !isLeaving() ? nearest : null;
      grip = { point, landmark, from: shown.points[landmark], dragged: false };
    },
    move(point) {
      grip.dragged ||= apart(point, grip.point) > TREMOR;
      if (!grip.dragged) return;
      const move = point.map((at, i) => at - grip.point[i]);
      if (grip.landmark === null) return viewport.pan(move.map((by) => -by));
      put(grip.landmark, grip.from.map((at, i) => at + move[i]));
      choose(grip.landmark, false);
    },
    release() {
      const { point, landmark, dragged } = grip;
      grip = null;
      const onPicture = apart(point, viewport.inside(point)) < HOLD;
      if (dragged && landmark !== null) settle(landmark, shown.points[landmark]);
      else if (!dragged && armed && onPicture && loaded) settle(chosen, point);
      else if (!dragged) choose(landmark, false);
      receive();
    },
    key: onKey,
  });
  // Until the picture has the focus, the wheel scrolls the page. A pinch always zooms.
  stage.element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !stage.element.matches(":focus")) return;
    event.preventDefault();
    const turn = event.deltaY * (event.deltaMode ? 30 : 1);
    viewport.zoom(MAGNIFY ** (-Math.max(-1, Math.min(1, turn / 100))), stage.under(event));
  }, { passive: false });

  // Drawing

  const refocus = () => stage.element.focus({ preventScroll: true });
  const list = html("ol", { class: "pdm-names", "aria-label": "Landmarks" });
  const [heading, prompt, recent, model] = ["title", "prompt", "recent", "model"].map((name) =>
    html("div", { class: `pdm-${name}` }),
  );
  const chart = html("div", { class: "pdm-errors", "aria-hidden": "true" });
  const notes = html("details", { open: shown.growing ? "" : null });
  const { pictures } = state.get("scene");
  const jump = menu("go to", pictures, (i) => {
    request("open", pictures[i]);
    refocus();
  });

  function drawPoints() {
    const points = (keep) => shown.points.filter((point, i) => point && keep(i));
    stage.marks("chosen-mark", points((i) => i === chosen));
    stage.marks("halo", visible());
    stage.marks("proposed", points((i) => !isPinned(i)));
    stage.marks("placed", points(isPinned));
    stage.labels.replaceChildren();
    shown.points.forEach((point, i) => {
      if (point && i === chosen) stage.label(shown.names[i], "point", point);
      else if (point && shown.points.length <= N_NUMBERED) stage.label(`${i + 1}`, "point", point);
    });
  }

  function nameRow(landmark) {
    const pick = () => {
      choose(landmark, true);
      refocus();
    };
    const input = html("input", {
      "aria-label": `Name of landmark ${landmark + 1}`,
      spellcheck: "false",
      onfocus: () => input.select(),
      onchange() {
        shown.names[landmark] = input.value;
        request("rename", landmark, input.value);
      },
      onkeydown: (event) => event.key === "Enter" && !event.isComposing && refocus(),
    });
    const attributes = { type: "button", title: "Place it with the next click", onclick: pick };
    return html("li", {}, html("button", attributes, `${landmark + 1}`), input, html("small", {}));
  }

  function drawNames() {
    while (list.children.length > shown.names.length) list.lastChild.remove();
    while (list.children.length < shown.names.length) list.append(nameRow(list.children.length));
    [...list.children].forEach((row, i) => {
      const [, input, status] = row.children;
      if (!input.matches(":focus")) input.value = shown.names[i];
      const words = shown.points[i] ? ["", "pinned"] : ["to place", "not visible"];
      status.textContent = words[Number(isPinned(i))];
      row.setAttribute("aria-current", i === chosen);
    });
  }

  function nextStep() {
    const name = shown.names[chosen];
    if (armed && name) return `Click where "${name}" is, or press H if it is not visible.`;
    if (armed && chosen) return "Click to add a landmark. Name them in the list, and then accept.";
    if (armed) return "Click the first landmark: a point that you can find in every picture.";
    if (shown.labelled.length === shown.count) return "Every picture is labelled.";
    return "Drag any point that is wrong, and then accept.";
  }

  function draw() {
    drawPoints();
    drawNames();
    const labelled = new Set(shown.labelled);
    const progress = `${shown.state} · ${labelled.size} of ${shown.count} labelled`;
    heading.replaceChildren(shown.picture, html("small", {}, progress));
    jump.element.querySelectorAll("option").forEach((option, i) => {
      const text = labelled.has(pictures[i]) ? `${pictures[i]} ✓` : pictures[i];
      if (option.textContent !== text) option.textContent = text;
    });
    jump.show(pictures.indexOf(shown.picture));
    prompt.textContent = nextStep();
    recent.textContent = shown.recent;
    model.textContent = shown.model;
    const worst = Math.max(5, ...shown.errors.map(([, error]) => error));
    const bar = ([picture, error]) => {
      const style = `height: ${(100 * error) / worst}%`;
      return html("i", { title: `${picture}: ${fixed(error, 1)}%`, style });
    };
    chart.replaceChildren(...shown.errors.map(bar));
    notes.hidden = !shown.notes.length;
    const summary = html("summary", {}, `Notes on the folder (${shown.notes.length})`);
    notes.replaceChildren(summary, ...shown.notes.map((note) => html("p", {}, note)));
  }

  state.watch(["frame", "photo"], (frame) => receive(frame));
  state.watch(["close_up"], (view) => viewport.sharpen(view));

  const buttons = actions.map(([label, key, act]) => {
    const element = button(label, () => {
      act();
      refocus();
    });
    element.setAttribute("aria-keyshortcuts", key);
    element.append(html("kbd", { "aria-hidden": "true" }, key));
    return element;
  });
  const legend = [legendKey("proposed", "proposed"), legendKey("placed", "yours")];
  return [
    html("div", { class: "pdm-heading" }, heading, jump.element),
    prompt,
    html("div", { class: "pdm-bench" }, stage.element, list),
    problem,
    html("div", { class: "pdm-toolbar" }, buttons),
    html("div", { class: "pdm-progress" }, chart, html("div", {}, recent, model)),
    toolbar(LABEL_HELP, ...legend),
    notes,
  ];
}

// Sliders, buttons and choices. All are native elements, so keyboards and screen readers work.

import { clamp, fixed, html } from "./dom.js";

/** A labelled slider with its value beside it. `show` moves it without calling `onInput`. */
export function slider({ label, note, low, high, step, digits = 0, unit = "" }, onInput) {
  const input = html("input", {
    type: "range",
    "aria-label": label,
    min: low,
    max: high,
    step,
    oninput: () => onInput(input.valueAsNumber),
  });
  const readout = html("span", { class: "pdm-value" });
  const name = html("span", { class: "pdm-name" }, label, note ? html("small", {}, note) : null);
  return {
    element: html("label", { class: "pdm-row" }, name, input, readout),
    input,
    show(value, text = `${fixed(value, digits)} ${unit}`.trim()) {
      input.value = value;
      input.setAttribute("aria-valuetext", text);
      readout.textContent = text;
    },
  };
}

export function button(label, onclick) {
  return html("button", { type: "button", class: "pdm-button", onclick }, label);
}

/**
 * A button that plays an animation. On each press `begin()` gives a function of the seconds
 * since, which is called once a screen refresh until it returns false or the reader pauses.
 */
export function player(begin, state) {
  let request = null;
  const element = button("Play", () => (request === null ? play() : pause()));
  element.classList.add("pdm-play");

  function play() {
    const [advance, started] = [begin(), performance.now()];
    const tick = () => {
      const more = advance((performance.now() - started) / 1000) !== false;
      if (more && element.isConnected) request = requestAnimationFrame(tick);
      else pause();
    };
    element.textContent = "Pause";
    request = requestAnimationFrame(tick);
  }

  function pause() {
    cancelAnimationFrame(request);
    request = null;
    element.textContent = "Play";
  }

  /** A change that the reader makes stops the animation. */
  function byHand(changes) {
    pause();
    state.set(changes);
  }

  state.signal.addEventListener("abort", pause);
  return { element, byHand };
}

/** Motion to and fro between `low` and `high`, as a function of seconds, starting at `from`. */
export function swing(from, low, high) {
  const period = 5; // seconds: slow enough to follow a shape, quick enough to see it all
  const [middle, reach] = [(low + high) / 2, (high - low) / 2];
  const phase = Math.asin(clamp((from - middle) / reach, -1, 1)) || 0;
  return (seconds) => middle + reach * Math.sin(phase + (2 * Math.PI * seconds) / period);
}

/** A labelled row of radio buttons. `onPick` and `show` deal in positions among the options. */
export function choices(label, options, onPick) {
  const name = `pdm-${Math.random()}`; // radio groups are told apart by name across the page
  const inputs = options.map((_, i) =>
    html("input", { type: "radio", name, onchange: () => onPick(i) }),
  );
  const group = html(
    "div",
    { class: "pdm-choices", role: "radiogroup", "aria-label": label },
    options.map((option, i) => html("label", {}, inputs[i], html("span", {}, option))),
  );
  return {
    element: html("div", { class: "pdm-row" }, html("span", { class: "pdm-name" }, label), group),
    show: (chosen) => inputs.forEach((input, i) => (input.checked = i === chosen)),
  };
}

/** A labelled drop-down list, for when the options are too many for a row. */
export function menu(label, options, onPick) {
  const select = html(
    "select",
    { "aria-label": label, onchange: () => onPick(select.selectedIndex) },
    options.map((option) => html("option", {}, option)),
  );
  return {
    element: html("label", { class: "pdm-menu" }, label, select),
    show: (chosen) => (select.selectedIndex = chosen),
  };
}

/** The line of buttons under an explorer, ending in a hint at what to try. */
export function toolbar(hint, ...items) {
  return html("div", { class: "pdm-toolbar" }, items, html("p", { class: "pdm-hint" }, hint));
}

/** One entry of a legend: a sample of the layer's style, and what it stands for. */
export function legendKey(style, text) {
  return html("span", { class: "pdm-key" }, html("i", { class: `pdm-key-${style}` }), text);
}

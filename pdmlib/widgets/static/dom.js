// Making elements, and small helpers that every view needs.

/** An HTML element. A child may be a thing with an `element`. Strings stay text, never markup. */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** An SVG element. */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child != null) element.append(child.element ?? child);
  return element;
}

/** Give an element and all inside it an accent colour. */
export function tinted(element, colour) {
  element.classList.add("pdm-tinted");
  element.style.setProperty("--pdm-colour", colour);
  return element;
}

export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** A number with a true minus sign, and none on a value that rounds to zero. */
export function fixed(value, digits) {
  return Number(value.toFixed(digits)).toFixed(digits).replace("-", "−");
}

const PATIENCE = 5000; // milliseconds
const SILENT =
  "The kernel has not answered. If it has stopped or restarted, choose Run > Run All Cells.";

/** Say in `element` when the kernel has not answered for a while: from `start` until `stop`. */
export function silenceAlarm(element) {
  let timer = null;
  return {
    start: () => (timer ??= setTimeout(() => (element.textContent = SILENT), PATIENCE)),
    stop() {
      clearTimeout(timer);
      timer = null;
      if (element.textContent === SILENT) element.textContent = "";
    },
  };
}

/** The step (right, down) that an arrow key asks for, or undefined for any other key. */
export function arrow(event) {
  const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  if (event.key in steps) event.preventDefault();
  return steps[event.key];
}

// Mounting an explorer of any kind. A notebook and the report both come through here.

import { classifierView } from "./classifier.js";
import { html } from "./dom.js";
import { labelView } from "./label.js";
import { pullView } from "./pull.js";
import { repairView } from "./repair.js";
import { searchView } from "./search.js";
import { sensitivityView } from "./sensitivity.js";
import { slidersView } from "./sliders.js";
import { bind } from "./traits.js";

const VIEWS = {
  modes: slidersView,
  generators: slidersView,
  label: labelView,
  pull: pullView,
  repair: repairView,
  search: searchView,
  classifier: classifierView,
  sensitivity: sensitivityView,
};

/** JupyterLab takes plain keys as commands: arrows leave the cell, and D twice deletes it. */
function keepFromHost(event) {
  const chord = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
  if (!chord && event.key !== "Escape") event.stopPropagation();
}

/** A control that is reached by Tab brings its pictures into sight with it, if all will fit. */
function keepInSight(explorer) {
  if (explorer.offsetHeight <= innerHeight) explorer.scrollIntoView({ block: "nearest" });
}

/** Draw the explorer that `model` describes inside `el`. Returns the function that undoes it. */
export function render({ model, el }) {
  const lifetime = new AbortController();
  const attributes = {
    class: "pdm-explorer",
    "data-kind": model.get("kind"),
    role: "group",
    "aria-label": model.get("alt"),
    onkeydown: keepFromHost,
    onkeyup: (event) => event.key === "Tab" && keepInSight(event.currentTarget),
  };
  el.append(html("div", attributes, VIEWS[model.get("kind")](bind(model, lifetime.signal))));
  return () => lifetime.abort();
}

export default { render };

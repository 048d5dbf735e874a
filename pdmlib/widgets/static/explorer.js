// Mounting an explorer of any kind. A notebook and the report both come through here.

import { classifierView } from "./classifier.js";
import { html } from "./dom.js";
import { pullView } from "./pull.js";
import { searchView } from "./search.js";
import { sensitivityView } from "./sensitivity.js";
import { slidersView } from "./sliders.js";
import { bind } from "./traits.js";

const VIEWS = {
  modes: slidersView,
  generators: slidersView,
  pull: pullView,
  search: searchView,
  classifier: classifierView,
  sensitivity: sensitivityView,
};

/** JupyterLab takes plain keys as commands: arrows leave the cell, and D twice deletes it. */
function keepFromHost(event) {
  const chord = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
  if (!chord && event.key !== "Escape") event.stopPropagation();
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
  };
  el.append(html("div", attributes, VIEWS[model.get("kind")](bind(model, lifetime.signal))));
  return () => lifetime.abort();
}

export default { render };

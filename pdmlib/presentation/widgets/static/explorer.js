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

/** Draw the explorer that `model` describes inside `el`. Returns the function that undoes it. */
export function render({ model, el }) {
  const lifetime = new AbortController();
  const attributes = {
    class: "pdm-explorer",
    "data-kind": model.get("kind"),
    role: "group",
    "aria-label": model.get("alt"),
    "data-lm-suppress-shortcuts": "true", // or JupyterLab takes the arrow keys and Enter
  };
  el.append(html("div", attributes, VIEWS[model.get("kind")](bind(model, lifetime.signal))));
  return () => lifetime.abort();
}

export default { render };

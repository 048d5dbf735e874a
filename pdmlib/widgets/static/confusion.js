// A confusion matrix whose cells are buttons. It is one tab stop; the arrow keys do the rest.

import { arrow, html } from "./dom.js";

export function confusionMatrix(state) {
  const { classes, cells, note } = state.get("scene").confusion;
  const { stored } = state.get("scene"); // with no kernel, a cell opens one stored image, if any
  const most = Math.max(...cells.map(([, , count]) => count));
  const buttons = new Map();
  const at = (row, column) => buttons.get(`${row},${column}`);

  /** Focus the next filled cell: along this row, or the nearest in the next row that has one. */
  function walk(event, row, column) {
    const [right, down] = arrow(event) ?? [0, 0];
    const ahead = cells.filter(([r, c]) =>
      down ? (r - row) * down > 0 : r === row && (c - column) * right > 0,
    );
    const distance = ([r, c]) => Math.abs(r - row) * classes.length + Math.abs(c - column);
    const [nearest] = ahead.sort((a, b) => distance(a) - distance(b));
    if (nearest) at(...nearest).focus();
  }

  for (const [row, column, count] of cells) {
    const cell = [classes[row], classes[column]];
    const description = `${cell[0]} taken for ${cell[1]}: ${count}`;
    const example = stored?.find((item) => item.cell.every((label, i) => label === cell[i]));
    const attributes = {
      type: "button",
      class: row === column ? null : "pdm-wrong",
      title: description,
      "aria-label": description,
      tabindex: buttons.size ? -1 : 0,
      "aria-disabled": stored && !example ? "true" : null,
      onclick() {
        if (!stored) state.set({ cell, page: 0, strokes: [] });
        else if (example) state.set({ index: example.index });
      },
      onkeydown: (event) => walk(event, row, column),
    };
    const element = html("button", attributes, `${count}`);
    element.style.setProperty("--pdm-share", `${20 + 35 * Math.sqrt(count / most)}%`);
    buttons.set(`${row},${column}`, element);
  }
  state.watch(["cell"], (cell) => {
    const chosen = cell && at(...cell.map((label) => classes.indexOf(label)));
    for (const element of buttons.values()) element.setAttribute("aria-pressed", element === chosen);
  });

  const invitation = `Click a ${stored ? "bold cell to see one" : "cell to see all"} of its images.`;
  const heading = (label, scope) => html("th", { scope, title: label }, html("span", {}, label));
  const rows = classes.map((label, row) =>
    html("tr", {}, heading(label, "row"), classes.map((_, c) => html("td", {}, at(row, c)))),
  );
  const top = html("tr", {}, html("td"), classes.map((label) => heading(label, "col")));
  const table = html("table", {}, top, rows);
  table.classList.toggle("pdm-long-names", classes.some((label) => label.length > 2));
  table.classList.toggle("pdm-stored", Boolean(stored));
  table.classList.toggle("pdm-dense", classes.length > 16);
  return html(
    "div",
    { class: "pdm-confusion" },
    html("div", { class: "pdm-title" }, "Confusion matrix", html("small", {}, `${note} ${invitation}`)),
    html("div", { class: "pdm-scroll" }, table),
  );
}

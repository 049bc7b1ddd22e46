// The table of effects. Its cells are links from the start, and their verdicts come row by row.

import { $, make } from "./dom.js";
import { setup } from "./state.js";

const { rows, columns } = setup.effects;
const link = (state, text) => make("a", { href: `#${new URLSearchParams(state)}` }, text);
const cells = rows.map((row) => columns.map((column) => link({ ...row.link, ...column.link }, "…")));

// Each row is asked for twice: the verdicts are quick, and the shares take longer.
const wanted = [false, true].flatMap((shares) => rows.map((_, row) => ({ row, shares })));

export const nextRow = () => wanted[0];

export function showRow(answered) {
  const { row, shares } = wanted.length > 1 ? wanted.shift() : wanted[0];
  for (const [column, { text, verdict, share }] of answered.entries()) {
    const cell = Object.assign(cells[row][column], { textContent: text, className: verdict });
    const percent = `${Math.round(100 * share)}%`;
    cell.style.setProperty("--share", percent);
    cell.classList.toggle("shaded", shares);
    cell.title = `${rows[row].title}, ${columns[column].title}: ${verdict}.`;
    if (shares) cell.title += ` Shown at ${percent} of the parameters tried.`;
  }
}

const head = columns.map(({ title }) => make("th", { scope: "col" }, title));
const body = rows.map((row, index) => {
  const name = make("th", { scope: "row" }, link(row.link, row.title));
  return make("tr", {}, name, ...cells[index].map((cell) => make("td", {}, cell)));
});
const thead = make("thead", {}, make("tr", {}, make("th"), ...head));
$("effects").append(make("table", {}, thead, make("tbody", {}, ...body)));

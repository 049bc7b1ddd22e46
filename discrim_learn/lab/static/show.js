// Puts the server's answers on the page. An answer has an entry for each study: one for each rule,
// or for NDL and LDL in the lesson.

import { $, make } from "./dom.js";
import { showRow } from "./effects.js";
import { offerOutcomes, setLastTrial } from "./form.js";
import { fileFits } from "./state.js";

const TOO_LARGE =
  "This file is too large for the address, so a reload or a link will ask for it again. " +
  "Save keeps it with the settings.";

const LEAST_PANEL = 170; // Pixels, with its share of the labels.

let marks = [];

export function show(part, answer) {
  if (part === "result") showSource(answer);
  if (answer.cells) showRow(answer.cells);
  if (answer.studies) SHOW[part](answer.studies, answer);
}

export function clear() {
  $("results").hidden = true;
  for (const section of document.querySelectorAll("[data-part], #source")) section.replaceChildren();
  showMessages([]);
}

const items = (notes) => [...notes].map((note) => make("li", {}, note));

// Notes on what the user has just done. They stay in view until the next edit.
export function notify(notes) {
  $("notices").replaceChildren(...items(notes));
  $("download-notes").replaceChildren();
}

export function noteDownload(notes) {
  $("download-notes").replaceChildren(...items(notes));
  if (notes.length) $("download-notes").scrollIntoView({ block: "nearest" });
}

export function showMessages(answers) {
  const problem = answers.find((answer) => answer.problem)?.problem;
  Object.assign($("problem"), { textContent: problem ?? "", hidden: !problem });
  // Notes that arrive after the figure go beneath it, so that it does not jump.
  const notesOf = (some) => some.flatMap((answer) => answer.notes ?? []);
  const early = answers.filter(({ part }) => part === "result" || part === "figure");
  const above = new Set([...notesOf(early), ...(fileFits() ? [] : [TOO_LARGE])]);
  const beneath = new Set(notesOf(answers).filter((note) => !above.has(note)));
  $("notes").replaceChildren(...items(above));
  $("later-notes").replaceChildren(...items(beneath));
}

// Two figures stand side by side, unless that would squeeze their groups' panels.
function abreast() {
  const { studies = 1, groups = 1 } = $("results").dataset;
  const panels = studies * (groups === "4" ? 2 : Math.min(groups, 3));
  return $("figures").clientWidth / panels < LEAST_PANEL ? 1 : Number(studies);
}

// The room for each figure. It depends on the window alone, so that a note redraws nothing.
export function figureSize(count = abreast()) {
  const within = (value, least, most) => Math.round(Math.min(most, Math.max(least, value)));
  return {
    width: within($("figures").clientWidth / count - 6 * (count - 1), 320, 2400),
    height: within(innerHeight * 0.47, 260, 800),
    percent: within(100 * devicePixelRatio, 100, 200),
  };
}

export function markTrial() {
  const trial = Number($("control-trial").nextElementSibling.value);
  for (const { mark, left, right, first, last } of marks) {
    mark.hidden = trial < first || trial > last;
    mark.style.left = `${100 * (left + ((right - left) * (trial - first)) / (last - first))}%`;
  }
}

function showSource({ source, schedule }) {
  const word = ([name, count]) => make("li", {}, make("b", {}, name), " ", count);
  const words = make("ul", { id: "words" }, ...(source?.words ?? []).map(word));
  const run = make("p", { id: "run" }, schedule);
  $("source").replaceChildren(make("p", { id: "read" }, source?.summary), words, " ", run);
  if (source) offerOutcomes(source.outcomes);
}

function fill(id, studies, content, { titled = studies.length > 1 } = {}) {
  const column = (study, index) => {
    const parts = content(study, index).filter(Boolean);
    return parts.length && make("div", {}, titled && make("h3", {}, study.title), ...parts);
  };
  $(id).replaceChildren(...studies.map(column).filter(Boolean));
}

// A cell is text, or a number as {text, size}, where size runs from -1 to 1.
function table(data, decorate = () => {}) {
  if (!data) return null;
  const cell = (value) => {
    if (typeof value === "string") return make("td", {}, value);
    const element = make("td", { className: "number" }, value.text);
    decorate(element, value.size);
    return element;
  };
  const isNumber = (index) => typeof data.rows[0]?.[index] === "object";
  const head = data.columns.map((name, i) => make("th", { className: isNumber(i) ? "number" : "" }, name));
  const rows = data.rows.map((row, index) =>
    make("tr", { className: data.current?.includes(index) ? "current" : "" }, ...row.map(cell)));
  const caption = data.caption && make("caption", {}, data.caption);
  return make("table", {}, caption, make("thead", {}, make("tr", {}, ...head)), make("tbody", {}, ...rows));
}

function bar(cell, size) {
  const element = make("div", { className: size < 0 ? "bar negative" : "bar" });
  element.style.width = `${100 * Math.abs(size)}%`;
  cell.append(element);
}

function shade(cell, size) {
  cell.style.background = `rgb(${size < 0 ? "0 114 178" : "213 94 0"} / ${0.55 * Math.abs(size)})`;
}

const picture = ({ png, width, height }, alt) =>
  make("img", { src: `data:image/png;base64,${png}`, width, height, alt });

function showFigures(studies) {
  marks = [];
  $("figures").classList.toggle("stacked", abreast() < studies.length);
  const figure = ({ figure, rule }) => {
    const frame = make("div", { className: "frame" }, picture(figure, "Learning curves"));
    for (const panel of figure.panels) {
      const mark = frame.appendChild(make("div", { className: "mark" }));
      Object.assign(mark.style, { top: `${100 * panel.top}%`, height: `${100 * panel.height}%` });
      marks.push({ mark, ...panel });
    }
    return [make("p", { className: "rule" }, rule), frame];
  };
  fill("figures", studies, figure, { titled: false });
  fill("scripts", studies, (study) => [make("pre", {}, study.script)], { titled: false });
  markTrial();
}

const SHOW = {
  result(studies, { trials, groups, views }) {
    if (!views) $("views").replaceChildren();
    $("results").hidden = false;
    Object.assign($("results").dataset, { studies: studies.length, groups });
    setLastTrial(trials);
    const verdict = ({ word, headline, reason }) =>
      make("p", { className: `verdict ${word}` }, make("b", {}, headline), " ", reason);
    fill("verdicts", studies, (study) => [study.verdict && verdict(study.verdict)], { titled: false });
    fill("tests", studies, (study) => [table(study.tests, bar)], { titled: false });
    fill("final", studies, (study) => [table(study.final)]);
    fill("downloads", studies, (study, index) => {
      const button = ([what, label]) => make("button", { name: what, value: index }, label);
      const buttons = Object.entries(study.downloads).map(button);
      return [make("div", { className: "buttons" }, ...buttons)];
    });
    if (studies.length > 1) $("downloads").append(make("button", { name: "both" }, "Both figures in one"));
  },
  figure: showFigures,
  band: showFigures,
  views(studies) {
    const shown = ([name, figure]) => picture(figure, `Figure of the ${name}`);
    fill("views", studies, (study) => Object.entries(study.views).map(shown));
  },
  step(studies) {
    markTrial();
    fill("step", studies, (study) => [table(study.step)]);
    fill("matrices", studies, (study) => (study.matrices ?? []).map((each) => table(each, shade)));
  },
  network(studies) {
    fill("network", studies, ({ figure }) => [figure && picture(figure, "The network on this trial")]);
  },
  diagnosis(studies) {
    const report = ({ notes, ...rest }) => [table(rest), ...notes.map((note) => make("p", {}, note))];
    fill("diagnosis", studies, (study) => study.reports.flatMap(report));
  },
};

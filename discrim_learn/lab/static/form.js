// The controls, built from their declarations. Typing flows one way, into the state: `fill` is
// called only when the whole state or the file is replaced, and no answer ever writes to a control.

import { $, make } from "./dom.js";
import { example, isActive, isEdited, setup, state } from "./state.js";

const built = [];

// `edit(changes, {dragged})` receives what the user does, and `tell(message)` what they should know.
export function build(edit, tell) {
  for (const control of setup.controls) {
    const set = (value, how) => edit({ [control.name]: value }, how);
    const { inputs, show } = KINDS[control.kind](control, set, { edit, tell });
    Object.assign(inputs[0], { id: `control-${control.name}`, autocomplete: "off" });
    const label = make("label", { htmlFor: inputs[0].id }, control.label);
    if (control.help) label.append(" ", make("small", {}, control.help));
    const row = make("div", { className: `control ${control.kind}` }, label, ...inputs);
    document.querySelector(`[data-place="${control.place}"]`).append(row);
    built.push({ control, row, show });
  }
}

export function fill() {
  $("example").value = state.example;
  for (const { control, show } of built) show(state[control.name]);
  arrange();
  for (const { control, row } of built) {
    if (!row.hidden && isEdited(control.name)) row.closest("details")?.setAttribute("open", "");
  }
}

// Show the controls that apply, and the example's story for as long as it is true.
export function arrange() {
  for (const { control, row } of built) row.hidden = !isActive(control);
  const { title, explanation, kind, about } = example();
  const replaced = about.some(isEdited);
  document.body.dataset.kind = kind;
  document.title = $("title").textContent = replaced ? `${title}, edited` : title;
  $("to-effects").hidden = kind !== "design";
  $("explanation").textContent = replaced ? "" : explanation;
  $("notation").hidden = kind !== "design" || (!replaced && about.length > 0);
}

// A trial is a whole number, so there a mark before three digits stands for thousands.
const onSlider = (name, text) =>
  (name === "trial" ? text.replace(/[.,'\s](?=\d{3})/g, "") : text).replace(",", ".").trim();

export function setLastTrial(last) {
  const slider = $("control-trial").nextElementSibling;
  slider.max = last;
  slider.value = onSlider("trial", state.trial);
}

export function offerOutcomes(outcomes) {
  const menu = $("control-outcomes").nextElementSibling;
  const options = outcomes.map((name) => new Option(name, name, false, name === menu.value));
  menu.replaceChildren(...options);
}

function box(tag, control, set, properties = {}) {
  const input = make(tag, { placeholder: control.placeholder, spellcheck: false, ...properties });
  input.oninput = () => set(input.value);
  return { inputs: [input], show: (value) => (input.value = value) };
}

// The edited controls that describe the last file. A file that a link or a reload asks for keeps them.
function settingsOfAnother(file) {
  const isAwaited = !state.file || (state.file === file.name && !state.file_data);
  const describesFile = ({ name, place }) => place === "reading" || name === "outcomes";
  return isAwaited ? [] : setup.controls.filter((control) => describesFile(control) && isEdited(control.name));
}

const KINDS = {
  text: (control, set) => box("input", control, set),
  area: (control, set) => box("textarea", control, set, { rows: 5 }),

  // A text box, because type="number" drops or misreads the decimal mark of another locale.
  // The slider only suggests a range.
  number(control, set) {
    const input = make("input", { placeholder: control.placeholder });
    const slider = make("input", { type: "range", ariaLabel: `${control.label}, slider` });
    Object.assign(slider, control.slider, { hidden: !control.slider });
    const follow = () => (slider.value = onSlider(control.name, input.value) || slider.min);
    input.oninput = () => (follow(), set(input.value));
    slider.oninput = () => set((input.value = slider.value), { dragged: true });
    return { inputs: [input, slider], show: (value) => ((input.value = value), follow()) };
  },

  choice(control, set) {
    const options = Object.entries(control.options).map(([value, text]) => new Option(text, value));
    const menu = make("select", { onchange: () => set(menu.value) }, ...options);
    return { inputs: [menu], show: (value) => (menu.value = value) };
  },

  tick(control, set) {
    const tick = make("input", { type: "checkbox" });
    tick.onchange = () => set(tick.checked ? "yes" : "no");
    return { inputs: [tick], show: (value) => (tick.checked = value === "yes") };
  },

  lines(control, set) {
    const { inputs: [area], show } = box("textarea", control, set, { rows: 2 });
    const menu = make("select", { ariaLabel: "Outcome to add" });
    // A button does the adding, because each arrow key in a menu counts as a choice.
    const add = make("button", {}, "Add");
    add.onclick = () => {
      if (!menu.value || area.value.split("\n").includes(menu.value)) return;
      set((area.value = `${area.value.trimEnd()}\n${menu.value}`.trimStart()));
    };
    return { inputs: [area, menu, add], show };
  },

  file(control, set, { edit, tell }) {
    const input = make("input", { type: "file" });
    const name = make("output");
    input.onchange = () => {
      const [file] = input.files;
      const most = setup.limits.upload;
      input.value = ""; // So that the same file can be chosen again once it has been corrected.
      if (file.size > most) return tell(`${file.name} was not read: the limit is ${most / 1e6} MB.`);
      const reader = new FileReader();
      reader.onerror = () => tell(`${file.name} could not be read. Choose it again.`);
      reader.onload = () => {
        const outdated = settingsOfAnother(file);
        const afresh = Object.fromEntries(outdated.map(({ name }) => [name, example().start[name]]));
        edit({ ...afresh, file: file.name, file_data: reader.result.split("base64,")[1] ?? "" });
        fill();
        const labels = outdated.map(({ label }) => `“${label}”`).join(", ");
        if (labels) tell(`What was set for the file before this one is reset: ${labels}.`);
      };
      reader.readAsDataURL(file);
    };
    return { inputs: [input, name], show: (value) => (name.value = value) };
  },
};

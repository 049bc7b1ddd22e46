// The state is the text of every control, by name. This reads and writes it as an address and as
// a saved file. The server checks the values, wherever they came from.

export const setup = await (await fetch("setup")).json();
export const examples = new Map(setup.examples.map((each) => [each.name, each]));
export const state = {};
export const example = () => examples.get(state.example);

const FORMAT = "discrim_learn lab 1";

export function isActive(control) {
  const values = { ...state, kind: example().kind };
  return Object.entries(control.when).every(([name, among]) => among.includes(values[name]));
}

export const isEdited = (name) => state[name] !== example().start[name];
export const fileFits = () => state.file_data.length * 0.75 <= setup.limits.file_in_address;

const known = (entries, start) => entries.filter(([name]) => name !== "example" && Object.hasOwn(start, name));

// Replace the state, and return a note on whatever could not be used.
export function adopt(entries) {
  const given = new Map(entries);
  const name = given.get("example") ?? setup.first;
  const start = (examples.get(name) ?? examples.get(setup.first)).start;
  const notes = examples.has(name) ? [] : [`There is no example “${name}”.`];
  Object.assign(state, start, Object.fromEntries(known([...given], start)));
  // The lab always writes these two, and leaves an optional box out only if that was empty. So its
  // links keep their meaning when an example comes to start with something in the box.
  if (given.has("seed") && given.has("trial")) {
    const optional = setup.controls.filter((control) => control.placeholder && isActive(control));
    for (const control of optional) state[control.name] = given.get(control.name) ?? "";
  }
  const unknown = [...given.keys()].filter((key) => !Object.hasOwn(start, key));
  if (unknown.length) notes.push(`Left out, as the lab has no such control: ${unknown.join(", ")}.`);
  return notes.map((note) => note.slice(0, 300));
}

// What is in view is written even where unchanged, so that a link outlives a change of defaults.
function entries({ whole }) {
  const inView = new Set(["example", ...setup.controls.filter(isActive).map((c) => c.name)]);
  return Object.entries(state)
    .filter(([name, value]) => isEdited(name) || (value && inView.has(name)))
    .filter(([name]) => whole || name !== "file_data" || fileFits());
}

export const toAddress = () => String(new URLSearchParams(entries({ whole: false })));

export function toFile() {
  if (example().kind === "file" && state.file && !state.file_data) {
    throw new Error(`Not saved, as the page does not hold ${state.file}. Choose it under “Event file”.`);
  }
  return JSON.stringify({ format: FORMAT, state: Object.fromEntries(entries({ whole: true })) }, null, 2);
}

export async function fromFile(file) {
  const text = file.size <= setup.limits.request ? await file.text() : "";
  const saved = await new Response(text).json().catch(() => null);
  const pairs = Object.entries(saved?.format === FORMAT ? (saved.state ?? {}) : {});
  if (!pairs.length || !pairs.every(([, value]) => ["string", "number"].includes(typeof value))) {
    throw new Error(`${file.name} was not opened: it is not a file that Save wrote.`);
  }
  return pairs.map(([name, value]) => [name, String(value)]);
}

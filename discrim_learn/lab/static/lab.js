// Starts the page, and says what each of the user's actions does.

import { $, download, make } from "./dom.js";
import { begin, draftOf, earlierWork, freshStart, fromHistory, keepEdit } from "./drafts.js";
import { arrange, build, fill } from "./form.js";
import { ask, refresh, settingsChanged } from "./requests.js";
import { clear, markTrial, noteDownload, notify } from "./show.js";
import { adopt, example, examples, fromFile, state, toFile } from "./state.js";

const PAUSE_MS = 200; // A run starts once typing has paused for this long.
const NOT_KEPT = "The browser's storage is full or switched off. Use Save to keep this work.";

let unkept = {}; // The changes that have yet to reach the address and the draft.
let dragging;

function keepChanges() {
  clearTimeout(dragging);
  if (!Object.keys(unkept).length) return;
  if (!keepEdit(unkept)) notify([NOT_KEPT]);
  unkept = {};
  listEarlierWork();
}

function edit(changes, { dragged = false } = {}) {
  Object.assign(state, changes);
  Object.assign(unkept, changes);
  notify([]);
  // Browsers limit how often the address may change, and a slider would exceed that.
  clearTimeout(dragging);
  if (dragged) dragging = setTimeout(keepChanges, PAUSE_MS);
  else keepChanges();
  arrange();
  if ("trial" in changes) {
    markTrial();
    refresh();
  } else {
    settingsChanged(PAUSE_MS);
  }
}

function load(work, { newPage = false } = {}) {
  unkept = {};
  const notes = adopt(work.entries);
  const isKept = begin(work, { newPage });
  fill();
  listEarlierWork();
  clear();
  $("effects").hidden = example().kind !== "table";
  notify(isKept ? notes : [...notes, NOT_KEPT]);
  settingsChanged(0);
}

// The present work stays a page of the history, so that Back returns to it.
function leaveFor(work) {
  keepChanges();
  load(work, { newPage: true });
}

function listEarlierWork() {
  const button = (work) => {
    const when = new Date(work.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const input = ["design", "words", "file"].map((name) => work.entries.get(name)).find(Boolean) ?? "";
    const properties = { title: input.slice(0, 500), onclick: () => leaveFor(work) };
    return make("button", properties, make("small", {}, when), make("br"), input.slice(0, 100));
  };
  const buttons = earlierWork().map(button);
  $("earlier").hidden = !buttons.length;
  $("earlier").firstChild.textContent = `Earlier work (${buttons.length})`;
  $("earlier").lastChild.replaceChildren(...buttons);
}

build(edit, (message) => notify([message]));

$("example").append(...[...examples].map(([name, { title }]) => new Option(title, name)));
$("example").onchange = () => leaveFor(draftOf($("example").value));
$("reset").onclick = () => leaveFor(freshStart());
$("save").onclick = () => {
  try {
    download(`${state.example}.lab.json`, toFile());
  } catch (error) {
    notify([error.message]);
  }
};
$("open").onclick = () => $("opened").click();
$("opened").onchange = async () => {
  const open = (entries) => leaveFor({ entries, record: null, asDraft: false });
  await fromFile($("opened").files[0]).then(open, (error) => notify([error.message]));
  $("opened").value = "";
};
$("fold").onclick = () => {
  const folded = document.body.classList.toggle("folded");
  $("fold").textContent = folded ? "Show controls" : "Hide controls";
  refresh();
};
$("downloads").onclick = async ({ target }) => {
  if (!target.matches("button")) return;
  target.ariaBusy = true;
  const answer = await ask("download", { what: target.name, study: target.value });
  target.ariaBusy = false;
  noteDownload([answer.problem, ...(answer.notes ?? [])].filter(Boolean));
  if (answer.name) download(answer.name, Uint8Array.from(atob(answer.data), (c) => c.charCodeAt(0)));
};
onresize = () => refresh(PAUSE_MS);
onpopstate = () => load(fromHistory()); // Following a link within the page counts too.
load(fromHistory());

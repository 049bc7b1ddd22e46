// Keeps the user's work: in the pages of the history, and as a draft of each example.
//
// - A link or an opened file is only looked at. It becomes the draft with its first edit.
// - Each tab has its own drafts, and takes the browser's latest for an example that is new to it.
// - A draft that other work takes the place of is kept as earlier work.
//
// All of them hold a record: the state as an address, with a key for a file that does not fit in one.

import { example, fileFits, state, toAddress } from "./state.js";

const STORAGES = ["sessionStorage", "localStorage"]; // The tab's, and the browser's.
const MOST_EARLIER = 20; // For each example.
const MOST_CHARACTERS = 1_000_000; // For each example's earlier work, but the latest always stays.

const largeFiles = new Map(); // By key. The browser's storage has no room for them.
let isDraft = false;
let continued = null; // The record that the state has grown from.

// Either storage may be full or switched off.
function read(storage, key) {
  try {
    return window[storage].getItem(key);
  } catch {
    return null;
  }
}

function write(storage, key, value) {
  try {
    window[storage].setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

const stored = (key) => read("sessionStorage", key) ?? read("localStorage", key);

function fileKey() {
  const [key] = [...largeFiles].find(([, data]) => data === state.file_data) ?? [crypto.randomUUID()];
  largeFiles.set(key, state.file_data);
  return key;
}

const toRecord = () => (fileFits() ? toAddress() : `${toAddress()}&file_key=${fileKey()}`);

function fromRecord(record, asDraft) {
  const entries = new URLSearchParams(record);
  const key = entries.get("file_key");
  entries.delete("file_key");
  if (largeFiles.has(key)) entries.set("file_data", largeFiles.get(key));
  return { entries, record, asDraft };
}

// Work to `begin` with: {entries, record, asDraft}.
export const draftOf = (name) => fromRecord(stored(name) ?? `example=${name}`, true);
export const freshStart = () => fromRecord(`example=${state.example}`, true);

export function fromHistory() {
  if (history.state?.record) return fromRecord(history.state.record, history.state.isDraft);
  const link = location.hash.slice(1);
  return link ? fromRecord(link, false) : fromRecord(stored("last") ?? "", true);
}

// The example's earlier work, the latest first, each with the `time` at which it was put aside.
export function earlierWork() {
  const present = toRecord();
  const others = earlierRecords().filter(({ record }) => record !== present);
  return others.map(({ record, time }) => ({ ...fromRecord(record, true), time }));
}

const earlierRecords = () => JSON.parse(read("localStorage", `earlier ${state.example}`) ?? "[]");

// Whether a record differs from its example in more than the trial in view.
function isWork(record) {
  const entries = [...new URLSearchParams(record)];
  return entries.some(([name, value]) => name !== "trial" && value !== example().start[name]);
}

function putAside(record, outgrown) {
  const others = earlierRecords().filter((each) => each.record !== record && each.record !== outgrown);
  const all = [{ record, time: Date.now() }, ...others];
  let kept = all.slice(0, MOST_EARLIER);
  while (kept.length > 1 && JSON.stringify(kept).length > MOST_CHARACTERS) kept = kept.slice(0, -1);
  return write("localStorage", `earlier ${state.example}`, JSON.stringify(kept));
}

// Each of these returns whether the browser has kept all that it should.

export function begin(work, { newPage }) {
  isDraft = work.asDraft;
  continued = work.record;
  // Merely returning to a draft must not displace what another tab has made of it since.
  const isReturn = work.record === read("sessionStorage", state.example);
  return keep({ newPage, storages: isReturn ? ["sessionStorage"] : STORAGES });
}

export function keepEdit(changes) {
  isDraft ||= Object.keys(changes).some((name) => name !== "trial");
  return keep({});
}

function keep({ newPage = false, storages = STORAGES }) {
  const record = toRecord();
  history[newPage ? "pushState" : "replaceState"]({ record, isDraft }, "", `#${toAddress()}`);
  if (!isDraft) return true;
  // Two tabs that are edited in turn put each other's draft aside. Only the latest of each stays,
  // or they would soon crowd out all other earlier work.
  const outgrown = read("sessionStorage", state.example) === continued ? continued : null;
  let isKept = true;
  for (const storage of storages) {
    const displaced = read(storage, state.example);
    const isOtherWork = displaced && displaced !== continued && displaced !== record && isWork(displaced);
    const isFree = !isOtherWork || putAside(displaced, outgrown);
    if (!isFree || !write(storage, state.example, record)) isKept = false;
  }
  for (const storage of STORAGES) write(storage, "last", record);
  continued = record;
  return isKept;
}

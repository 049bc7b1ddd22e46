// Keeps each part of the page up to date with the state, the quickest part first.

import { $ } from "./dom.js";
import { nextRow } from "./effects.js";
import { figureSize, show, showMessages } from "./show.js";
import { example, state } from "./state.js";

const TAB = crypto.randomUUID(); // The server sends a tab's requests to the worker that has its studies.
const RETRY_MS = 1500;
const NO_SERVER =
  "The lab does not answer. Run “discrim-learn lab” again; your work is in this page's address.";

// What each part depends on, beside the settings. The band is the figure again, with more on it.
const PARTS = {
  result: () => ({}),
  figure: () => figureSize(),
  views: () => figureSize(1),
  step: () => ({ trial: state.trial }),
  network: () => ({ trial: state.trial, ...figureSize(1) }),
  band: () => figureSize(),
  diagnosis: () => ({}),
  effects: nextRow,
};
const OPTIONAL = new Set(["views", "band", "effects"]); // These are wanted if the result says so.
const STATUS = { band: "Adding the expected band…", effects: "Filling in the table, then shading it…" };

const answers = new Map(); // For each part: the last answer, with the key of what was asked.
let edition = 0; // Counts the changes of the settings.
let pending = null;
let timer;

const keyOf = (part) => JSON.stringify([edition, PARTS[part]()]);
const isCurrent = (part) => answers.get(part)?.key === keyOf(part);
const isShown = (part) => isCurrent(part) && !answers.get(part).problem;

function nextPart() {
  if (example().kind === "table") return isCurrent("effects") ? undefined : "effects";
  if (isCurrent("result") && !isShown("result")) return undefined;
  const parts = Object.keys(PARTS).filter((part) => !OPTIONAL.has(part) || answers.get("result")?.[part]);
  return parts.find((part) => !isCurrent(part));
}

export async function ask(part, more, signal) {
  const body = JSON.stringify({ state, ...more });
  const headers = { "Content-Type": "application/json", "Lab-Tab": TAB };
  try {
    const response = await fetch(part, { method: "POST", headers, body, signal });
    return response.ok ? await response.json() : { problem: `Refused: ${response.statusText}.` };
  } catch {
    return { problem: NO_SERVER, retry: true };
  }
}

export function settingsChanged(delay) {
  edition += 1;
  refresh(delay);
}

// Hanging up on a request stops its run. A dragged trial slider lets the step in hand arrive.
export function refresh(delay = 0) {
  if (pending && (pending.edition !== edition || pending.part !== nextPart())) {
    pending.aborter.abort();
    pending = null;
  }
  markStale();
  clearTimeout(timer);
  timer = setTimeout(fetchNext, delay);
}

async function fetchNext() {
  const part = nextPart();
  if (pending || !part) return;
  const key = keyOf(part);
  const aborter = new AbortController();
  pending = { part, edition, aborter };
  const answer = await ask(part, PARTS[part](), aborter.signal);
  if (aborter.signal.aborted) return;
  pending = null;
  if (part === "result" || part === "effects") answers.clear();
  answers.set(part, { ...answer, part, key: answer.retry ? null : key });
  show(part, answer);
  showMessages([...answers.values()]);
  refresh(answer.retry ? RETRY_MS : 0);
}

function markStale() {
  for (const section of document.querySelectorAll("[data-part]")) {
    section.classList.toggle("stale", !isShown(section.dataset.part));
  }
  for (const button of $("downloads").querySelectorAll("button")) {
    button.disabled = !isShown("result");
  }
  const part = nextPart();
  document.body.ariaBusy = Boolean(part);
  $("status").textContent = part ? (STATUS[part] ?? "Working…") : "";
}

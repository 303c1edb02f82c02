// The list of sessions.

import { get } from "./api.js";
import { coalesce } from "./coalesce.js";
import { el, fill, setText } from "./dom.js";
import { day, firstLine, repository, stateNames, stateOf } from "./format.js";

const pageSize = 40;
const list = document.getElementById("sessions");
const note = document.getElementById("sessions-note");
const more = document.getElementById("more-sessions");

const rows = new Map(); // by id, so that a refresh keeps the focus
const tasks = new Map(); // by id: {text, entries}, where entries is the log's length when it was read
let limit = pageSize;
let selected;

export const refreshSessions = coalesce(200, async () => {
  try {
    const { sessions, damaged } = await get(`?limit=${limit}`);
    show(sessions);
    more.hidden = sessions.length < limit;
    setText(note, damaged ? `Cannot be read: ${damaged.join(", ")}` : sessions.length ? "" : "No sessions yet.");
    for (const status of sessions) if (await readTask(status)) paint(status);
  } catch (error) {
    setText(note, error.message);
  }
});

export function selectSession(id) {
  selected = id;
  for (const [rowID, row] of rows) row.firstChild.ariaCurrent = rowID === id ? "page" : null;
  refreshSessions();
}

// readTask finds a session's first message, which its status does not have.
async function readTask({ id, entries }) {
  const known = tasks.get(id);
  if (known?.text || known?.entries === entries) return false;
  const page = await get(`/${id}/messages?limit=6`).catch(() => null); // the next refresh tries again
  if (page) tasks.set(id, { text: firstLine(page.entries.find((e) => e.type === "user")?.text ?? ""), entries });
  return page !== null;
}

function show(sessions) {
  const ids = new Set(sessions.map((status) => status.id));
  for (const [id, row] of rows) {
    if (ids.has(id)) continue;
    row.remove();
    rows.delete(id);
  }
  const focused = document.activeElement;
  sessions.forEach((status, i) => {
    if (!rows.has(status.id)) rows.set(status.id, el("li", {}, el("a", { href: `#/${status.id}` })));
    if (list.children[i] !== rows.get(status.id)) list.insertBefore(rows.get(status.id), list.children[i] ?? null);
    paint(status);
  });
  if (list.contains(focused)) focused.focus({ preventScroll: true });
}

function paint(status) {
  const link = rows.get(status.id).firstChild;
  const state = stateOf(status);
  link.ariaCurrent = status.id === selected ? "page" : null;
  const parts = [
    el("span", { class: "task" }, tasks.get(status.id)?.text || `Session ${status.id.slice(0, 8)}`),
    el("span", { class: "state", "data-state": state }, stateNames[state]),
    el("span", { class: "note" }, `${repository(status.source)} · ${day(status.created)}`),
  ];
  if (!parts.every((part, i) => part.isEqualNode(link.children[i] ?? null))) fill(link, parts);
}

more.addEventListener("click", () => {
  limit += pageSize;
  refreshSessions();
});
const refreshIfSeen = () => document.hidden || refreshSessions();
document.addEventListener("visibilitychange", refreshIfSeen);
setInterval(refreshIfSeen, 5000);

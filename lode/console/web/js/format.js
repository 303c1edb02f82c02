// Turns values into words.

export const count = (n) => Math.round(n).toLocaleString("en");

export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(bytes: number) => string} */
export const kilobytes = (bytes) => `${count(Math.ceil(bytes / 1000))} kB`;

export const clip = (text, length) => (text.length > length ? text.slice(0, length - 1).toWellFormed() + "…" : text);

export const firstLine = (text) => clip(text.trimStart().split("\n", 1)[0], 200);

export const shortenHashes = (text) => text.replace(/\b([0-9a-f]{8})[0-9a-f]{24,56}\b/g, "$1");

export const clock = (ms) => new Date(ms).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });

export function day(ms) {
  const date = new Date(ms);
  if (date.toDateString() === new Date().toDateString()) return clock(ms);
  return date.toLocaleDateString([], { month: "short", day: "numeric" });
}

export const repository = ({ url }) => url?.split("/").findLast(Boolean)?.replace(/\.git$/, "") || "No repository";

// stateOf is a status's state, which also tells a failed run from a finished one.
export const stateOf = (status) => (status.state === "idle" && status.error ? "failed" : status.state);

export const stateNames = { opening: "Checking out", running: "Running", waiting: "Needs you", idle: "Idle", failed: "Failed" };

// parse returns undefined for what is not JSON. Lean's numbers have no bound,
// so those that a double would round keep their digits.
export function parse(text) {
  const exact = (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value;
  try {
    return JSON.parse(text, exact);
  } catch {
    return undefined;
  }
}

/** @type {(usd: number) => string} */
export const dollars = (usd) => usd.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: usd < 1 ? 4 : 2 });

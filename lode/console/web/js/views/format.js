// Turns values into words.

/** @import {Me, Status} from "../data/types.js" */

export const count = (/** @type {number} */ n) => Math.round(n).toLocaleString("en");

/** @type {(n: number, noun: string) => string} */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(bytes: number) => string} */
export const size = (bytes) => (bytes < 1e4 ? plural(bytes, "byte") : bytes < 1e7 ? `${count(bytes / 1e3)} kB` : `${count(bytes / 1e6)} MB`);

/** @type {(usd: number) => string} */
export const dollars = (usd) => usd.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: usd < 1 ? 4 : 2 });

/** @type {(text: string, length: number) => string} */
export const clip = (text, length) => (text.length > length ? text.slice(0, length - 1).toWellFormed() + "…" : text);

export const firstLine = (/** @type {string} */ text) => clip(text.trimStart().split("\n", 1)[0], 200);

export const shortenHashes = (/** @type {string} */ text) => text.replace(/\b([0-9a-f]{8})[0-9a-f]{24,56}\b/g, "$1");

const clock = new Intl.DateTimeFormat([], { hour: "numeric", minute: "2-digit" });
const calendar = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });

/** when is the time of day, or the date of another day. */
export const when = (/** @type {number} */ ms) => (new Date(ms).toDateString() === new Date().toDateString() ? clock : calendar).format(ms);

/** @type {(place: {file?: string, line?: number}) => string} */
export const placeOf = ({ file, line }) => [file, line].filter(Boolean).join(":");

/** @type {(status: Status) => string} */
export const repositoryOf = ({ source }) => source.url?.split("/").findLast(Boolean)?.replace(/\.git$/, "") || "No repository";

/** @type {(status: Status) => string} */
export const titleOf = ({ title, id }) => title || `Session ${id.slice(0, 8)}`;

/** @type {(me: Me, owner: string | null) => string | null} */
export const ownerName = ({ ownerNames = {} }, owner) => (owner && Object.hasOwn(ownerNames, owner) ? ownerNames[owner] : owner);

/** Each state and need has a name and a tone. */
const states = {
  opening: ["Checking out", "busy"],
  running: ["Running", "busy"],
  waiting: ["Waiting", "warn"],
  idle: ["Idle", ""],
  failed: ["Checkout failed", "bad"],
  question: ["Has a question", "warn"],
  approval: ["Needs approval", "warn"],
  review: ["Needs review", "warn"],
  refused: ["Publish refused", "bad"],
  budget: ["Out of budget", "warn"],
  interrupted: ["Interrupted", "warn"],
  failure: ["Failed", "bad"],
};

/** @param {Status} status */
export function stateOf({ state, needs, question }) {
  const [name, tone] = states[state === "failed" ? state : question?.question.tree ? "review" : (needs ?? state)];
  return { name, tone };
}

// Shows one entry of the log.

import { callView } from "./call.js";
import { el, fold } from "./dom.js";
import { clock, count, shortenHashes } from "./format.js";
import { action } from "./notice.js";
import { prose } from "./text.js";

// entryView returns an entry's element, its calls' views by id, and settle, which adds a reply's results.
export function entryView(entry, fork, images) {
  let last = entry.index; // a fork from a reply takes its results along
  const calls = (entry.calls ?? []).map((call) => callView(call, images));
  const tools = el(
    "div",
    { class: "entry-tools" },
    el("time", { datetime: new Date(entry.time).toISOString() }, clock(entry.time)),
    el("button", { type: "button", class: "quiet", "aria-label": `Fork at entry ${entry.index}`, click: action(() => fork(last)) }, "Fork"),
  );
  const element = el(
    "li",
    { class: "entry", "data-type": entry.type, "data-kind": entry.kind, "data-index": entry.index },
    el("div", { class: "content" }, content(entry), images.view(entry.images), calls.map((call) => call.element)),
    tools,
  );
  const settle = ({ index, results }) => {
    last = index;
    results.forEach((result, i) => calls[i]?.settle(result));
  };
  if (entry.results) settle(entry);
  return { element, settle, calls: new Map(calls.map((view, i) => [entry.calls[i].id, view])) };
}

function content(entry) {
  switch (entry.type) {
    case "user":
      return [el("span", { class: "offscreen" }, "You: "), el("p", { class: "said" }, entry.text)];
    case "assistant":
      return (entry.text || entry.commentary) && [el("span", { class: "offscreen" }, "Agent: "), prose(entry.text || entry.commentary)];
    case "task":
      return entry.text && [el("span", { class: "speaker" }, "Sub-agent"), prose(entry.text)];
    case "call":
      return null;
    case "compaction":
      return fold("call", `The conversation was summarised at ${count(entry.tokensBefore)} tokens`, () => prose(entry.summary));
    case "event":
      return event(entry);
    default:
      return el("p", { class: "event" }, entry.type);
  }
}

// Each has a name, a tone, and whether its detail says more than the name does.
const events = new Map([
  ["checkout_started", ["Checking out"]],
  ["checkout_ready", ["Checkout ready"]],
  ["checkout_failed", ["The checkout failed", "bad", true]],
  ["checkout_renewed", ["Checked out again", "", true]],
  ["run_started", ["Run started"]],
  ["run_finished", ["Finished", "good"]],
  ["branch_moved", ["The branch moved", "", true]],
  ["branch_unmerged", ["The branch was not merged", "warn", true]],
  ["verified", ["Verified", "good", true]],
  ["user_question", ["Asked you", "warn"]],
  ["host_refused", ["A host was refused", "warn", true]],
  ["images_dropped", ["Earlier images are no longer sent to the model"]],
  ["images_refused", ["Images left out", "warn", true]],
  ["aborted", ["Aborted", "warn"]],
  ["interrupted", ["Interrupted", "warn", true]],
  ["out_of_fuel", ["Out of steps", "warn", true]],
  ["out_of_budget", ["Out of budget", "warn", true]],
  ["error", ["Failed", "bad", true]],
]);

const unpublishedEndings = new Map([
  ["run_finished", ["Finished, with work unpublished", "warn", true]],
  ["aborted", ["Aborted, with work unpublished", "warn", true]],
]);

/** @param {string} answer */
const answered = (answer) => (/^no(:|$)/.test(answer) ? ["You declined", "warn", answer !== "no"] : ["You approved", "good", answer !== "yes"]);

function event({ kind, detail }) {
  const approval = kind === "approval" && answered(detail);
  const left = detail.includes(" unpublished: ") && unpublishedEndings.get(kind);
  const [name, tone, detailed] = approval || left || events.get(kind) || [kind.replaceAll("_", " "), "", true];
  return el("p", { class: "event" }, el("b", { class: tone }, name), detailed && el("span", { title: detail }, shortenHashes(detail)));
}

// Shows an event of the log.

import { h } from "../libraries.js";
import { subjectOf } from "./call.js";
import { clip, shortenHashes } from "./format.js";
import { revealed } from "./text.js";

/** @import {Entry} from "../data/types.js" */
/** @typedef {[name: string, tone?: string, detailed?: boolean]} Look detailed is whether the event's detail says more than the name does */

/** @type {Map<string, Look>} */
const looks = new Map([
  ["checkout_started", ["Checking out"]],
  ["checkout_ready", ["Checkout ready"]],
  ["checkout_failed", ["The checkout failed", "bad", true]],
  ["checkout_renewed", ["Checked out again", "", true]],
  ["run_finished", ["Finished", "good"]],
  ["branch_moved", ["The branch moved", "", true]],
  ["branch_unmerged", ["The branch was not merged", "warn", true]],
  ["verified", ["Verified", "good", true]],
  ["user_question", ["Asked", "warn"]],
  ["approval_void", ["The approval is void", "warn", true]],
  ["host_refused", ["A host was refused", "warn", true]],
  ["images_dropped", ["Earlier pictures are no longer sent to the model"]],
  ["images_refused", ["Pictures left out", "warn", true]],
  ["undone", ["Undone", "warn", true]],
  ["redone", ["Redone", "warn", true]],
  ["aborted", ["Aborted", "warn"]],
  ["interrupted", ["Interrupted", "warn", true]],
  ["out_of_fuel", ["Out of steps", "warn", true]],
  ["out_of_budget", ["Out of budget", "warn", true]],
  ["error", ["Failed", "bad", true]],
]);

/** @type {Map<string, Look>} */
const leavingWork = new Map([
  ["run_finished", ["Finished, with work unpublished", "warn", true]],
  ["aborted", ["Aborted, with work unpublished", "warn", true]],
]);

/** @param {Entry} entry */
export function eventView({ kind = "", detail = "", about }) {
  if (kind === "approval") return approval(detail, about);
  const [name, tone, detailed] = (detail.includes(" unpublished: ") && leavingWork.get(kind)) || looks.get(kind) || [kind.replaceAll("_", " "), "", true];
  return h("p", { class: "event" }, h("b", { class: tone }, name), detailed && h("span", null, revealed(shortenHashes(clip(detail, 5_000)))));
}

/**
 * The log does not say who answered, so neither does this.
 * @param {string} answer
 * @param {Entry["about"]} about which older logs lack
 */
function approval(answer, { tool, arguments: args = "", host, tree } = {}) {
  const [, declined, reason] = /^(no)(?::\s*(.*))?$/s.exec(answer) ?? [];
  const what = host ?? [tool, subjectOf(args) || clip(args, 200), tree && `(tree ${tree.slice(0, 8)})`].filter(Boolean).join(" ");
  const how = declined ? reason : answer === "session" ? "for this session" : answer !== "yes" && answer;
  return h("p", { class: "event approval" },
    h("b", { class: declined ? "warn" : "good" }, declined ? "Declined" : "Approved"),
    h("span", null, h("code", null, revealed(what)), what && how && " · ", how),
  );
}

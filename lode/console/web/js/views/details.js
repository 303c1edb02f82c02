// What a status says beside the log: the answer, the plan, jobs, the ledger, verification, cost and settings.

import { budgetParts } from "../data/settings.js";
import { h } from "../libraries.js";
import { count, dollars, ownerName, when } from "./format.js";
import { useUser } from "./hooks.js";
import { LedgerView } from "./ledger.js";
import { Long, pathName, revealed } from "./text.js";
import { hash, section } from "./widgets.js";

/** @import {ComponentChildren} from "preact" */
/** @import {Job, Status} from "../data/types.js" */

/** @param {{status: Status}} props */
export const Details = ({ status }) =>
  h("div", { class: "facts" },
    status.answer !== undefined && section("Answer", h("pre", { class: "answer" }, h(Long, { text: JSON.stringify(status.answer, null, 2), as: revealed }))),
    status.todos.length > 0 && plan(status),
    status.jobs?.length ? section("Jobs", h("ul", { class: "jobs" }, status.jobs.map(job))) : null,
    status.unpublished && section("Left unpublished", h("p", null, status.unpublished.map((path, i) => [i > 0 && ", ", pathName(path)]))),
    status.ledger && section("Ledger, as last judged", h(LedgerView, { ledger: status.ledger })),
    status.publication && section("Published", table({ Commit: hash(status.publication.commit), Branch: status.publication.branch, Note: status.publication.note })),
    verification(status),
    spending(status),
    h(Settings, { status }),
  );

/** @param {Record<string, ComponentChildren>} rows those with no value are left out */
const table = (rows) => h("dl", null, Object.entries(rows).map(([name, value]) => (value ? [h("dt", null, name), h("dd", null, value)] : null)));

/** @param {Status} status */
function plan({ todos }) {
  const done = todos.filter((todo) => todo.status === "completed").length;
  return section(["Plan", h("span", { class: "note" }, `${done} of ${todos.length}`)],
    h("ul", { class: "todos" },
      todos.map(({ content, status }) => h("li", { class: status }, h("span", { class: "mark", role: "img", "aria-label": status.replace("_", " ") }), content)),
    ),
  );
}

/** @param {Job} job */
const job = ({ id, command, state, exitCode, started }) =>
  h("li", null,
    h("code", null, revealed(command)),
    h("p", { class: exitCode ? "note bad" : "note" }, `Job ${id}, started ${when(started)}: ${state.replace("_", " ")}`, exitCode !== null && ` with code ${exitCode}`),
  );

/** @param {Status} status */
const verification = ({ verification: outcome }) =>
  outcome &&
  section(["Verification", h("span", { class: outcome.passed ? "good" : "bad" }, outcome.passed ? "Passed" : "Failed")],
    table({ Commit: hash(outcome.commit), Build: hash(outcome.build) }),
    outcome.failures.map((text) => h("p", { class: "failure" }, h(Long, { text }))),
  );

/** @type {(label: string, used: number, limit: number | undefined, show: (n: number) => string) => ComponentChildren} */
const meter = (label, used, limit, show) =>
  limit
    ? [table({ [label]: `${show(used)} of ${show(limit)}` }), h("progress", { "aria-label": label, value: used, max: limit })]
    : show(used) !== show(0) && table({ [label]: show(used) });

/** @param {Status} status */
const spending = ({ budget, spent, usage, context }) =>
  section(["Spent", Object.keys(budget).length === 0 && h("span", { class: "note" }, "No limit")],
    budgetParts.map(([part, label]) => meter(label, spent[part] ?? 0, budget[part], part === "usd" ? dollars : count)),
    meter("Tokens in", usage.input, 0, count),
    meter("Tokens out", usage.output, 0, count),
    meter("Cache read", usage.cacheRead, 0, count),
    meter("Cache written", usage.cacheWrite, 0, count),
    context && meter("Context", context.tokens, context.window, count),
  );

/** @param {{status: Status}} props */
const Settings = ({ status }) =>
  section("Session",
    table({
      Id: hash(status.id),
      Owner: ownerName(useUser().me, status.owner),
      Repository: status.source.url,
      Agent: status.agent,
      Model: status.model?.name,
      Goals: status.prove?.join(", "),
      Check: status.checkCommand && h("code", null, status.checkCommand),
      Head: hash(status.workspace.remoteHead),
      Sandbox: status.sandbox?.backend,
      "Asks before": status.approve.join(", "),
      Hosts: status.hosts && (status.hosts.join(", ") || "None"),
    }),
  );

// What a status says beside the log: the answer, todos, jobs, the ledger, verification, usage and settings.

import { budgetParts } from "./budget.js";
import { el } from "./dom.js";
import { clip, clock, count, dollars } from "./format.js";
import { revealed } from "./text.js";

export const facts = (status) => [
  status.error && section("Error", el("p", { class: "bad failure" }, status.error)),
  status.answer && section("Answer", el("pre", { class: "answer" }, revealed(JSON.stringify(status.answer, null, 2)))),
  status.todos.length > 0 && todos(status.todos),
  status.jobs?.length > 0 && section("Jobs", el("ul", { class: "jobs" }, status.jobs.map(job))),
  status.unpublished && unpublished(status.unpublished),
  status.ledger && ledger(status.ledger, status.publication),
  status.verification && verification(status.verification),
  settings(status),
  Object.values(status.usage).some(Boolean) && usage(status.usage),
  budget(status),
];

const section = (title, ...children) => el("section", {}, el("h2", {}, title), children);

const table = (rows) =>
  el("dl", {}, Object.entries(rows).map(([name, value]) => value && [el("dt", {}, name), el("dd", {}, value)]));

const hash = (id) => id && el("code", { title: id }, id.slice(0, 8));

function todos(list) {
  const done = list.filter((todo) => todo.status === "completed").length;
  const item = ({ content, status }) =>
    el("li", { "data-status": status }, el("span", { class: "mark", role: "img", "aria-label": status.replace("_", " ") }), content);
  return section(["Plan", el("span", {}, `${done} of ${list.length}`)], el("ul", { class: "todos" }, list.map(item)));
}

/** @param {{id: number, command: string, state: string, exitCode: number | null, started: number}} job */
const job = ({ id, command, state, exitCode, started }) =>
  el(
    "li",
    {},
    el("code", {}, revealed(clip(command, 200))),
    el("p", { class: exitCode ? "note bad" : "note" }, `Job ${id}, started ${clock(started)}: ${state.replace("_", " ")}`, exitCode != null && ` with code ${exitCode}`),
  );

/** @param {string[]} paths */
const unpublished = (paths) => section(["Unpublished", el("span", { class: "warn" }, "Not on the branch")], el("p", { class: "paths" }, paths.join(", ")));

/**
 * @typedef {{rule: string, detail: string, file?: string, line?: number, before?: string, after?: string}} Violation
 * @param {{level: string, summary: string, violations?: Violation[]}} judged
 * @param {{commit: string, branch: string, note?: string}} [publication]
 */
const ledger = ({ level, summary, violations = [] }, publication) =>
  section(
    "Ledger",
    el("p", { class: violations.length > 0 ? "ledger bad" : "ledger" }, summary),
    table({ Level: level, Commit: hash(publication?.commit), Branch: publication?.branch, Note: publication?.note }),
    violations.map((violation) => el("p", { class: "failure" }, violationText(violation))),
  );

/** @param {Violation} violation */
function violationText({ rule, detail, file, line, before, after }) {
  const place = file ? `${[file, line].filter(Boolean).join(":")}: ` : "";
  return [`${place}[${rule}] ${detail}`, before && `was: ${before}`, after && `now: ${after}`].filter(Boolean).join("\n");
}

const verification = ({ passed, commit, build, failures }) =>
  section(
    ["Verification", el("span", { class: passed ? "good" : "bad" }, passed ? "Passed" : "Failed")],
    table({ Commit: hash(commit), Build: hash(build) }),
    failures.map((failure) => el("p", { class: "failure" }, failure)),
  );

const usage = ({ input, output, cacheRead, cacheWrite }) =>
  section("Tokens", table({ Input: count(input), Output: count(output), "Cache read": count(cacheRead), "Cache write": count(cacheWrite) }));

function budget({ budget, spent }) {
  const part = ([name, label]) => {
    const [used, limit] = [spent[name] ?? 0, budget[name]];
    const show = name === "usd" ? dollars : count;
    if (!limit) return used > 0 && table({ [label]: show(used) });
    return [table({ [label]: `${show(used)} of ${show(limit)}` }), el("progress", { "aria-label": label, value: used, max: limit })];
  };
  return section(["Budget", Object.keys(budget).length === 0 && el("span", {}, "No limit")], Object.entries(budgetParts).map(part));
}

const settings = (status) =>
  section(
    "Session",
    table({
      Id: hash(status.id),
      Agent: status.agent,
      Model: status.model?.name,
      Check: status.checkCommand && el("code", {}, status.checkCommand),
      Head: hash(status.workspace.remoteHead),
      Sandbox: status.sandbox?.backend,
      "Asks before": status.approve.join(", "),
      Hosts: status.hosts && (status.hosts.join(", ") || "None"),
    }),
  );

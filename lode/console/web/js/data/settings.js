// A session's settings as a form holds them, and as the API takes them.

/** @import {Budget, Me, Status} from "./types.js" */

/** @typedef {Record<keyof Budget, string>} BudgetFields */

/**
 * Those that can be changed later.
 * @typedef {BudgetFields & {model: string, agent: string, prove: string, tools: string[] | null, hosts: string | null}} Settings null leaves a list as the server has it
 */

/** @typedef {Settings & {url: string, branch: string, path: string, approve: string, verify: string[]}} Creation */

/** @type {[keyof Budget, string][]} */
export const budgetParts = [["usd", "US dollars"], ["tokens", "Tokens"], ["seconds", "Seconds"], ["credits", "Credits"]];

/** @type {(me: Me) => Creation} */
export const newSession = (me) => ({
  url: "", branch: "main", path: "", approve: me.tools.includes("publish") ? "publish" : "", verify: [],
  model: "", agent: "", prove: "", tools: null, hosts: null, usd: "", tokens: "", seconds: "", credits: "",
});

const words = (/** @type {string} */ text) => text.match(/[^\s,]+/g) ?? [];

/** @type {(form: BudgetFields) => Budget} */
const budgetOf = (form) => Object.fromEntries(budgetParts.flatMap(([part]) => (form[part] ? [[part, Number(form[part])]] : [])));

/** @type {(status: Status) => Settings} */
export const settingsOf = ({ agent, prove = [], tools, hosts, budget }) => ({
  model: "",
  agent,
  prove: prove.join(", "),
  tools,
  hosts: hosts?.join(", ") ?? null,
  usd: String(budget.usd ?? ""),
  tokens: String(budget.tokens ?? ""),
  seconds: String(budget.seconds ?? ""),
  credits: String(budget.credits ?? ""),
});

/** @param {Creation} form */
export const creationOf = (form) => ({
  source: { url: form.url.trim(), branch: form.branch.trim(), path: form.path.trim() || undefined },
  model: form.model.trim() || undefined,
  agent: form.agent || undefined,
  tools: form.tools ?? undefined,
  hosts: form.hosts === null ? undefined : words(form.hosts),
  approve: words(form.approve),
  budget: budgetOf(form),
  prove: form.prove.trim() ? words(form.prove) : undefined,
  verify: form.verify.length > 0 ? Object.fromEntries(form.verify.map((name) => [name, true])) : undefined,
});

/**
 * changesOf has only what was edited, so that it undoes nobody else's change.
 * @param {Status} status
 * @param {Partial<Settings>} edits
 */
export const changesOf = (status, edits) => ({
  model: edits.model?.trim() || undefined,
  agent: edits.agent === status.agent ? undefined : edits.agent,
  prove: edits.prove === undefined ? undefined : words(edits.prove),
  tools: edits.tools?.filter((name) => status.tools.includes(name)),
  hosts: edits.hosts == null ? undefined : words(edits.hosts),
  budget: budgetParts.some(([part]) => part in edits) ? budgetOf({ ...settingsOf(status), ...edits }) : undefined,
});

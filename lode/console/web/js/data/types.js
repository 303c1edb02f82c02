// The API's JSON, as far as the page reads it. /openapi.json describes all of it.

/**
 * @typedef {object} Me
 * @property {string | null} owner
 * @property {boolean} admin
 * @property {Record<string, string>} [ownerNames]
 * @property {string[]} agents
 * @property {string[]} tools
 * @property {string[]} models
 * @property {string} defaultModel
 * @property {string[] | null} hosts null if they cannot be enforced
 */

/**
 * @typedef {object} Status
 * @property {string} id
 * @property {string} title
 * @property {string | null} owner
 * @property {number} updated
 * @property {"opening" | "failed" | "waiting" | "running" | "idle"} state
 * @property {Need | null} needs
 * @property {number} entries
 * @property {string | null} error
 * @property {Pending | null} question
 * @property {Queued[]} queue
 * @property {unknown} [answer]
 * @property {{content: string, status: string}[]} todos
 * @property {{input: number, output: number, cacheRead: number, cacheWrite: number}} usage
 * @property {{tokens: number, window: number}} [context]
 * @property {Budget} budget
 * @property {Budget} spent
 * @property {{url?: string, branch?: string, path?: string}} source
 * @property {{remoteHead: string}} workspace
 * @property {string[]} [unpublished]
 * @property {string} agent
 * @property {string[]} tools
 * @property {string[]} approve
 * @property {string[]} [prove]
 * @property {string[]} [hosts]
 * @property {{backend: string} | null} sandbox
 * @property {{name: string}} [model]
 * @property {string} [checkCommand]
 * @property {string | null} [lastBuild]
 * @property {Job[]} [jobs]
 * @property {Ledger} [ledger]
 * @property {{commit: string, branch: string, note?: string}} [publication]
 * @property {{passed: boolean, commit: string | null, build: string | null, failures: string[]} | null} [verification]
 */

/**
 * @typedef {"question" | "approval" | "refused" | "budget" | "interrupted" | "failure"} Need
 * @typedef {{tokens?: number, credits?: number, seconds?: number, usd?: number}} Budget
 * @typedef {{id: string, text: string, cut?: boolean, images?: Image[]}} Queued
 * @typedef {{id: number, command: string, state: string, exitCode: number | null, started: number}} Job
 * @typedef {{id: string, session?: string, tool?: string, command?: string, host?: string, edits?: boolean}} Grant
 * @typedef {{id: string, mediaType: string, width: number, height: number, size: number}} Image
 * @typedef {{id: string, name: string, arguments: string}} Call
 * @typedef {{id: string, name: string, content: string, isError: boolean, images?: Image[], diff?: string}} Result
 * @typedef {{stage: string, call: Call, task?: string, output?: string, result?: Result}} Progress
 * @typedef {{text?: string, reasoning?: string, retry?: {attempt: number, cause: string}}} Reply
 * @typedef {{session: Status, entries: Entry[], reply: Reply, calls: Progress[]}} Live
 * @typedef {{sessions: Status[], needing: number, next?: string, damaged?: string[]}} Found
 * @typedef {{id: string, question: Question}} Pending
 */

/**
 * @typedef {object} Question
 * @property {string} text
 * @property {string[]} options
 * @property {boolean} freeText
 * @property {Call} [call]
 * @property {string} [review]
 * @property {string} [tree] set if the call is a publish
 * @property {{path: string, diff: string}} [change]
 * @property {string[]} [always]
 * @property {boolean} [alwaysEdits]
 * @property {string} [host]
 */

/**
 * @typedef {object} Entry
 * @property {number} index
 * @property {string} type
 * @property {number} time
 * @property {string} [text]
 * @property {string} [key] of the message
 * @property {string} [origin] set if lode wrote the message
 * @property {{file?: string, line?: number, text: string}[]} [problems]
 * @property {string} [commentary]
 * @property {Image[]} [images]
 * @property {Call[]} [calls]
 * @property {Result[]} [results]
 * @property {Result[]} [ended] before a question, the results of the reply's calls so far
 * @property {string} [summary]
 * @property {number} [tokensBefore]
 * @property {string} [kind]
 * @property {string} [detail]
 * @property {{tool?: string, arguments?: string, host?: string, tree?: string}} [about]
 */

/**
 * @typedef {{type: "file" | "executable" | "symlink" | "submodule", size: number}} Side
 * @typedef {object} ChangedFile
 * @property {string} path
 * @property {string} [oldPath]
 * @property {"added" | "modified" | "deleted" | "renamed"} kind
 * @property {Side} [old]
 * @property {Side} [new]
 * @property {boolean} [binary]
 * @property {boolean} [large]
 * @property {boolean} [lineEndsOnly]
 * @property {number} added
 * @property {number} removed
 * @property {string} patch
 * @property {boolean} [cut]
 */

/**
 * @typedef {{tree: string, total: number, files: ChangedFile[]}} Changes
 * @typedef {Changes & {id: string, message: string, stale: boolean, gate?: "passed" | "needs_grant" | "unchecked", ledger?: Ledger}} Review
 * @typedef {{name?: string, file?: string, line?: number, before?: string, after?: string, through?: string[], kind?: string, rule?: string, detail?: string}} Claim
 * @typedef {"violations" | "changed" | "removed" | "redefined" | "opened" | "resting" | "assumed" | "ground" | "granted" | "proved" | "open"} ClaimList
 * @typedef {{level: string, summary: string, tests?: string[], notes?: string[]} & Partial<Record<ClaimList, Claim[]>>} Ledger
 */

export {};

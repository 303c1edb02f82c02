// Shows what a piece of work proved, changed and assumed.

import { h } from "../libraries.js";
import { count, placeOf } from "./format.js";
import { Long, revealed } from "./text.js";
import { Fold, Paged } from "./widgets.js";

/** @import {Claim, ClaimList, Ledger} from "../data/types.js" */

/** @type {[ClaimList, string, string][]} each list's title and tone, the most alarming first */
const lists = [
  ["violations", "Breaks a rule", "bad"],
  ["changed", "Statements changed", "warn"],
  ["removed", "Theorems removed", "warn"],
  ["redefined", "Meaning changed", "warn"],
  ["opened", "Newly open", "warn"],
  ["resting", "Rests on something unproved", "warn"],
  ["assumed", "Newly assumed", "warn"],
  ["ground", "Toolchain and dependencies", "warn"],
  ["granted", "Allowed by a person", "warn"],
  ["proved", "Proved", "good"],
  ["open", "Still open", ""],
];

/** @type {Partial<Record<ClaimList, string>>} what goes before a detail that was written for the agent */
const leads = { violations: "For the agent: ", granted: "The gate had said: " };

/** @param {{ledger: Ledger}} props */
export const LedgerView = ({ ledger }) =>
  h("div", { class: "ledger" },
    h("p", null, ledger.summary),
    ledger.notes?.filter((note) => !ledger.summary.includes(note)).map((note) => h("p", { class: "note" }, note)),
    lists.map(([name, title, tone]) => group(title, tone, ledger[name], leads[name], name === "violations" ? [] : ledger.violations)),
    group("Tests changed or removed", "warn", ledger.tests?.map((file) => ({ file }))),
  );

/**
 * A group stays folded if it would only repeat statements that are shown above it.
 * @param {string} title @param {string} tone @param {Claim[]} claims @param {string} lead @param {Claim[]} above
 */
function group(title, tone, claims = [], lead = "", above = []) {
  if (claims.length === 0) return null;
  const repeats = (/** @type {Claim} */ { name, before, after }) => before && above.some((other) => other.name === name && other.before === before && other.after === after);
  const draw = (/** @type {number} */ shown) => claims.slice(0, shown).map((item) => claim(item, lead));
  return h(Fold, {
    key: title,
    class: "claims",
    open: (tone === "bad" || tone === "warn") && !claims.every(repeats),
    summary: [h("b", { class: tone }, title), h("span", { class: "note" }, count(claims.length))],
    body: () => h(Paged, { class: "list", total: claims.length, first: 50, step: 200, noun: "item", draw }),
  });
}

/** @param {Claim} item @param {string} lead */
function claim(item, lead) {
  const { name, rule, kind, detail, through, before, after } = item;
  return h("div", { class: "claim" },
    h("p", { class: "tags" }, name && h("code", null, revealed(name)), (rule ?? kind) && h("span", { class: "tag" }, rule ?? kind), h("span", { class: "note" }, revealed(placeOf(item)))),
    detail && h("p", { class: "detail" }, h("span", { class: "note" }, lead), h(Long, { text: detail })),
    through && h("p", { class: "note" }, "Through ", revealed(through.join(", "))),
    (before || after) && h("div", { class: "beside" }, side("Before", "removed", before), side("After", "added", after)),
  );
}

/** @type {(title: string, className: string, text?: string) => import("preact").ComponentChildren} */
const side = (title, className, text) =>
  h("div", { class: className }, h("span", { class: "note" }, title), text ? h("pre", null, h(Long, { text, as: revealed })) : h("p", { class: "note" }, "Nothing"));

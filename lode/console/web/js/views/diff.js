// Shows the lines of a diff.

import { linesOf, lookAlikes } from "../data/diff.js";
import { h, useMemo } from "../libraries.js";
import { Long, revealed, spelledOut } from "./text.js";
import { Paged } from "./widgets.js";

/** @import {Line} from "../data/diff.js" */

const kinds = { "+": "added", "-": "removed", "@": "hunk", " ": undefined };
const linesAtOnce = 500;

/** @param {{patch: string, first?: number}} props */
export const Patch = ({ patch, first }) => useMemo(() => h(Lines, { lines: linesOf(patch), first }), [patch]);

/** @param {{lines: Line[], first?: number}} props */
export function Lines({ lines, first = linesAtOnce }) {
  const alike = useMemo(() => lookAlikes(lines), [lines]);
  const draw = (/** @type {number} */ shown) => lines.slice(0, shown).map((line) => row(line, alike.has(line) ? spelledOut : revealed));
  return h(Paged, { class: "diff", total: lines.length, first, step: linesAtOnce, noun: "line", draw });
}

/** @param {Line} line @param {typeof revealed} as */
const row = ({ sign, text, before, after }, as) =>
  h("div", { class: kinds[sign] },
    h("span", { class: "number" }, before),
    h("span", { class: "number" }, after),
    h("span", { class: "sign" }, sign !== "@" && sign),
    h("span", null, h(Long, { text: text.replace(/\r$/, ""), as }), text.endsWith("\r") && h("abbr", { title: "Carriage return" }, "CR")),
  );

// Shows a tool call: one line that unfolds to its arguments and result.

import { replacement } from "../data/diff.js";
import { parse } from "../data/json.js";
import { graphsOf } from "../data/lun.js";
import { h } from "../libraries.js";
import { Lines, Patch } from "./diff.js";
import { firstLine, shortenHashes } from "./format.js";
import { GraphFigure } from "./graph.js";
import { Images } from "./images.js";
import { Long, revealed } from "./text.js";
import { Fold } from "./widgets.js";

/** @import {Call, Result} from "../data/types.js" */

// The arguments that say most about a call, best first.
const telling = ["command", "pattern", "path", "name", "message", "prompt", "text"];

const stages = { waiting: "No result yet", asking: "Waits for approval", running: "Running", ok: "Done", error: "Failed" };

/** @param {{session: string, call: Call, result?: Result, output?: string, asking?: boolean}} props output is set while it runs */
export function CallView({ session, call, result, output, asking }) {
  const subject = subjectOf(call.arguments);
  const stage = result ? (result.isError ? "error" : "ok") : asking ? "asking" : output === undefined ? "waiting" : "running";
  const outcome = result ? (result.isError || !subject) && shortenHashes(firstLine(result.content)) : asking && stages.asking;
  const summary = [
    h("span", { class: "mark", role: "img", "aria-label": stages[stage] }),
    h("b", null, call.name),
    subject && h("span", { class: "subject" }, revealed(subject)),
    h("span", { class: "outcome" }, outcome),
  ];
  const body = () => [h(Arguments, { call }), result ? field(result.isError ? "error" : "result", result.content, String) : output && field("output", output)];
  return [
    h(Fold, { class: `call ${stage}`, summary, body }),
    !result && output?.trim() && h("pre", { class: "output" }, revealed(lastLines(output))),
    result?.diff && h("div", { class: "change" }, h(Patch, { patch: result.diff, first: 16 })),
    h(Images, { session, images: result?.images }),
    result && !result.isError && graphsOf(call, result).map((graph) => h(GraphFigure, { graph })),
  ];
}

/**
 * Of a line that was written over after a carriage return, as progress bars are, the last form counts.
 * @param {string} text
 */
const lastLines = (text) => text.trimEnd().split("\n").slice(-6).map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");

/**
 * subjectOf is the gist of a call's arguments, or "".
 * @param {string} text
 */
export function subjectOf(text) {
  const args = parse(text);
  if (Array.isArray(args?.todos)) {
    /** @type {({status?: unknown} | null)[]} */
    const todos = args.todos;
    return `${todos.filter((todo) => todo?.status === "completed").length} of ${todos.length} done`;
  }
  const subject = telling.map((name) => args?.[name]).find((value) => typeof value === "string")?.trim() ?? "";
  return firstLine(subject) + (subject.includes("\n") ? " …" : "");
}

/**
 * Arguments are shown decoded, as the tool reads them.
 * @param {{call: Call}} props
 */
export function Arguments({ call }) {
  const args = parse(call.arguments);
  if (!args || typeof args !== "object") return field("arguments", call.arguments);
  const { old, new: next, ...others } = args;
  const isEdit = call.name === "edit" && typeof old === "string" && typeof next === "string";
  return [
    Object.entries(isEdit ? others : args).map(([name, value]) => field(name, typeof value === "string" ? value : JSON.stringify(value))),
    isEdit && h(Lines, { lines: replacement(old, next) }),
  ];
}

/** @param {string} name @param {string} text */
const field = (name, text, as = revealed) => h("div", { class: "field" }, h("span", null, revealed(name)), h("pre", null, h(Long, { text, as })));

// Shows a tool call: one line that unfolds to its arguments and result.

import { changeView, replacement } from "./diff.js";
import { el, fill, fold } from "./dom.js";
import { firstLine, parse, shortenHashes } from "./format.js";
import { graphFigure } from "./graph.js";
import { graphsOf } from "./lun.js";
import { revealed } from "./text.js";

// The arguments that say most about a call, best first.
const telling = ["command", "pattern", "path", "name", "message", "prompt", "text"];

const outputLines = 6; // of a call that is running

// callView returns a call's element, with preview for its output so far and settle for its result.
export function callView(call, images) {
  const args = parse(call.arguments);
  const subject = subjectOf(args);
  const mark = el("span", { class: "mark", role: "img", "aria-label": "No result yet" });
  const outcome = el("span", { class: "outcome" });
  const output = el("div");
  const summary = [mark, el("b", {}, call.name), subject && el("span", { class: "subject" }, revealed(firstLine(subject))), outcome];
  const details = fold("call", summary, () => [argumentsView(call), output]);
  const below = el("div", { class: "below" }); // what is seen without unfolding
  const element = el("div", {}, details, below);
  let settled; // the result, as JSON
  let previewed;

  /** @param {string} text */
  function preview(text) {
    if (settled || text === previewed) return;
    previewed = text;
    details.dataset.started = "";
    mark.ariaLabel = "Running";
    fill(below, text.trim() && el("pre", { class: "output" }, revealed(lastLines(text))));
  }

  // A result comes when its call ends, and again in an entry.
  function settle(result) {
    if (settled === JSON.stringify(result)) return;
    settled = JSON.stringify(result);
    details.dataset.result = result.isError ? "error" : "ok";
    mark.ariaLabel = result.isError ? "Failed" : "Done";
    outcome.textContent = result.isError || !subject ? shortenHashes(firstLine(result.content)) : "";
    fill(output, field(result.isError ? "error" : "result", result.content));
    fill(below, result.diff && changeView(result.diff), images.view(result.images), graphsOf(call, result).map(graphFigure));
  }
  return { element, preview, settle };
}

/**
 * Of a line that was written over after a carriage return, as progress bars are, the last form counts.
 * @param {string} text
 */
const lastLines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .slice(-outputLines)
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n")
    .toWellFormed();

function subjectOf(args) {
  if (Array.isArray(args?.todos)) {
    return `${args.todos.filter((todo) => todo?.status === "completed").length} of ${args.todos.length} done`;
  }
  return telling.map((name) => args?.[name]).find((value) => typeof value === "string") ?? "";
}

// argumentsView shows each argument decoded, as the tool reads it.
export function argumentsView(call) {
  const args = parse(call.arguments);
  if (!args || typeof args !== "object") return field("arguments", call.arguments);
  const { old, new: next, ...others } = args;
  const isEdit = call.name === "edit" && typeof old === "string" && typeof next === "string";
  return [
    Object.entries(isEdit ? others : args).map(([name, value]) =>
      field(name, revealed(typeof value === "string" ? value : JSON.stringify(value))),
    ),
    isEdit && replacement(old, next),
  ];
}

const field = (name, text) => el("div", { class: "field" }, el("span", {}, name), el("pre", {}, text));

// Shows a tool call: one line that unfolds to its arguments and result.

import { replacement } from "./diff.js";
import { el, fill, fold } from "./dom.js";
import { firstLine, parse, shortenHashes } from "./format.js";
import { graphFigure } from "./graph.js";
import { graphsOf } from "./lun.js";
import { revealed } from "./text.js";

// The arguments that say most about a call, best first.
const telling = ["command", "pattern", "path", "name", "message", "prompt", "text"];

export function callView(call, result) {
  const args = parse(call.arguments);
  const subject = subjectOf(args);
  const mark = el("span", { class: "mark", role: "img", "aria-label": "No result yet" });
  const outcome = el("span", { class: "outcome" });
  const output = el("div");
  const summary = [mark, el("b", {}, call.name), subject && el("span", { class: "subject" }, revealed(firstLine(subject))), outcome];
  const details = fold("call", summary, () => [argumentsView(call), output]);
  const element = el("div", {}, details);

  function settle(result) {
    details.dataset.result = result.isError ? "error" : "ok";
    mark.ariaLabel = result.isError ? "Failed" : "Done";
    if (result.isError || !subject) outcome.textContent = shortenHashes(firstLine(result.content));
    fill(output, field(result.isError ? "error" : "result", result.content));
    element.append(...graphsOf(call, result).map(graphFigure));
  }
  if (result) settle(result);
  return { element, settle };
}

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

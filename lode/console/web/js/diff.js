// Shows unified diffs in colour.

import { el, fold } from "./dom.js";
import { clip, count, plural } from "./format.js";
import { revealed } from "./text.js";

const linesAtOnce = 2000;
const linesOfAChange = 16;
const kinds = { "+": "added", "-": "removed", "@": "hunk" };

export function diffView(text) {
  const files = parseDiff(text);
  if (files.length === 0) return el("p", { class: "empty" }, text.trim() || "There are no unpublished changes.");
  let room = linesAtOnce;
  return [
    el("p", { class: "note" }, `${plural(files.length, "file")} changed, not yet published`),
    files.map((file) => {
      const tally = (sign) => count(file.lines.filter((line) => line.sign === sign).length);
      const summary = [
        el("b", {}, revealed(file.name)),
        el("span", { class: "note" }, file.notes.join(", ")),
        el("span", { class: "good" }, `+${tally("+")}`),
        el("span", { class: "bad" }, `−${tally("-")}`),
      ];
      const open = file.lines.length <= room;
      if (open) room -= file.lines.length;
      return fold("file", summary, () => linesView(file.lines), open);
    }),
  ];
}

/**
 * changeView shows the start of what a call changed. Its diff need not have git's headers.
 * @param {string} text
 */
export function changeView(text) {
  const files = parseDiff(text.startsWith("diff --git ") ? text : `diff --git \n${text}`);
  const lines = files.flatMap((file) => (files.length > 1 ? [{ sign: "@", text: file.name }, ...file.lines] : file.lines));
  return el("div", { class: "change" }, lines.length > 0 ? linesView(lines, linesOfAChange) : el("pre", {}, revealed(clip(text, 2000))));
}

// replacement shows what an edit took out, and what it put in.
export function replacement(old, next) {
  const lines = (sign, text) => (text ? text.split("\n").map((line) => ({ sign, text: line })) : []);
  return linesView([...lines("-", old), ...lines("+", next)]);
}

function linesView(lines, most = linesAtOnce) {
  const view = el("div", { class: "diff" }, lines.slice(0, most).map(lineView));
  if (lines.length > most) {
    const click = (event) => event.target.replaceWith(linesView(lines.slice(most)));
    view.append(el("button", { type: "button", click }, `Show more (${plural(lines.length - most, "line")})`));
  }
  return view;
}

const lineView = ({ sign, text, before, after }) =>
  el(
    "div",
    { class: kinds[sign] },
    el("span", { class: "number" }, before),
    el("span", { class: "number" }, after),
    el("span", { class: "sign" }, sign !== "@" && sign),
    el("span", {}, revealed(text.replace(/\r$/, ""))),
  );

function parseDiff(text) {
  const files = [];
  let file, before, after;
  for (const line of text.split("\n")) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (line.startsWith("diff --git ")) {
      // Unless it is renamed, which a later line says, the two names are as long as each other.
      const names = line.slice("diff --git ".length);
      files.push((file = { name: unquote(names.slice(Math.ceil(names.length / 2))).slice(2), notes: [], lines: [] }));
    } else if (!file || !line) {
      continue;
    } else if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      file.lines.push({ sign: "@", text: line });
    } else if (file.lines.length === 0) {
      readHeader(file, line);
    } else if ("+- ".includes(line[0])) {
      const sign = line[0];
      file.lines.push({ sign, text: line.slice(1), before: sign !== "+" && before++, after: sign !== "-" && after++ });
    } else {
      file.lines.push({ sign: "@", text: line });
    }
  }
  return files;
}

function readHeader(file, line) {
  const [, side, name] = /^rename (from|to) (.*)/s.exec(line) ?? [];
  if (side === "to") file.name = unquote(name);
  if (side === "from") file.notes.push(`was ${unquote(name)}`);
  const note = /^(new|deleted)(?= file)|^new mode \d+|^Binary/.exec(line);
  if (note) file.notes.push(note[0].toLowerCase());
}

// unquote undoes git's quoting of a name: C escapes, with bytes in octal.
function unquote(name) {
  if (!name.startsWith('"')) return name;
  const escapes = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
  return name.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal, letter) => {
    if (!octal) return escapes[letter] ?? letter;
    return new TextDecoder().decode(Uint8Array.from(octal.slice(1).split("\\"), (digits) => parseInt(digits, 8)));
  });
}

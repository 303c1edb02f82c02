// Reads unified diffs.

/** @typedef {{sign: "+" | "-" | " " | "@", text: string, before?: number, after?: number}} Line */

/**
 * linesOf numbers the lines of a patch. Any other line, such as a hunk's header, has the sign "@".
 * @type {(patch: string) => Line[]}
 */
export function linesOf(patch) {
  /** @type {Line[]} */
  const lines = [];
  let [before, after, inHunk] = [0, 0, false];
  for (const line of patch.split("\n")) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const sign = line[0];
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    else if (line.startsWith("diff --git ")) inHunk = false;

    if (inHunk && (sign === "+" || sign === "-" || sign === " ")) {
      lines.push({ sign, text: line.slice(1), before: sign === "+" ? undefined : before++, after: sign === "-" ? undefined : after++ });
    } else if (line && !/^(---|\+\+\+|index) /.test(line)) {
      lines.push({ sign: "@", text: line });
    }
  }
  return lines;
}

/**
 * replacement is what an edit takes out, and what it puts in.
 * @type {(old: string, next: string) => Line[]}
 */
export function replacement(old, next) {
  /** @type {(sign: Line["sign"], text: string) => Line[]} */
  const lines = (sign, text) => (text ? text.split("\n").map((line) => ({ sign, text: line })) : []);
  return [...lines("-", old), ...lines("+", next)];
}

/**
 * lookAlikes are the changed lines that differ from one on the other side only in blanks, or in how accents are composed.
 * @type {(lines: Line[]) => Set<Line>}
 */
export function lookAlikes(lines) {
  const changed = lines.filter(({ sign }) => sign === "+" || sign === "-");
  const groups = Map.groupBy(changed, ({ text }) => text.normalize().replace(/\s/g, "")).values();
  /** @type {(group: Line[], sign: Line["sign"]) => Set<string>} a carriage return is marked anyway */
  const texts = (group, sign) => new Set(group.filter((line) => line.sign === sign).map(({ text }) => text.replace(/\r$/, "")));
  return new Set([...groups].flatMap((group) => {
    const [removed, added] = [texts(group, "-"), texts(group, "+")];
    return removed.size > 0 && added.size > 0 && new Set([...removed, ...added]).size > 1 ? group : [];
  }));
}

// Shows text that others wrote.

import { el } from "./dom.js";

// prose shows the Markdown that helps most in a reply: code, emphasis, headings
// and lists. Links, images and HTML stay as they were written.
export function prose(text) {
  const blocks = [];
  let code = null;
  let list = null;
  for (const line of text.split(/\r?\n/)) {
    const [, indent, marker, rest] = /^( *)(#{1,6} |[-*] |\d{1,9}\. |)(.*)$/s.exec(line);
    if (!marker && rest.startsWith("```")) {
      code = code ? null : el("pre");
      if (code) blocks.push(code);
      list = null;
    } else if (code) {
      code.append(line + "\n");
    } else if (marker.startsWith("#")) {
      blocks.push(el("p", {}, el("strong", {}, inline(rest))));
      list = null;
    } else if (marker) {
      if (!list) blocks.push((list = el("ul")));
      const value = parseInt(marker);
      list.append(el("li", { value: value >= 0 && value, class: indent && "nested" }, inline(rest)));
    } else if (rest) {
      blocks.push(el("p", {}, inline(line)));
      list = null;
    }
  }
  return el("div", { class: "prose" }, blocks);
}

const inline = (text) =>
  text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, i) => {
    if (i % 2 === 0) return part;
    return part.startsWith("`") ? el("code", {}, part.slice(1, -1)) : el("strong", {}, part.slice(2, -2));
  });

// revealed marks the characters that have no shape, or that reorder their
// neighbours, so that code cannot look like other code.
export const revealed = (text) =>
  text.split(/((?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u).map((part, i) => {
    if (i % 2 === 0) return part;
    return el("mark", {}, "U+" + part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0"));
  });

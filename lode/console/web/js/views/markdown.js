// Shows Markdown. The parser's tokens become elements, so no text is ever read as HTML.

import { parse } from "../data/markdown.js";
import { h, useMemo } from "../libraries.js";
import { Long, revealed } from "./text.js";

/** @import {MarkedToken, Token, Tokens} from "marked" */
/** @import {ComponentChildren} from "preact" */

/** @param {{text: string}} props */
export const Markdown = ({ text }) =>
  useMemo(() => {
    const tokens = parse(text);
    return h("div", { class: "prose" }, tokens ? draw(tokens) : h("p", null, h(Long, { text })));
  }, [text]);

/** @type {(tokens: Token[]) => ComponentChildren[]} */
const draw = (tokens) => tokens.map((token, i) => (isCode(token, tokens[i - 1]) ? token.raw : element(/** @type {MarkedToken} */ (token))));

/**
 * isCode reports whether what Markdown takes for emphasis is more likely code, as in 2*3*4 and __init__.py.
 * @type {(token: Token, previous?: Token) => boolean}
 */
const isCode = ({ type, raw }, previous) => (type === "em" || type === "strong") && (raw.startsWith("__") || /[\w)\]]$/.test(previous?.raw.slice(-1) ?? ""));

/** @type {(token: MarkedToken) => ComponentChildren} */
function element(token) {
  switch (token.type) {
    case "space":
      return null;
    case "def": // it may be a footnote, or a line that only looks like a link's address
      return h("p", null, token.raw.trim());
    case "text":
      return token.tokens ? draw(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "paragraph":
      return h("p", null, draw(token.tokens));
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, draw(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, draw(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "codespan":
      return h("code", null, revealed(token.text));
    case "code":
      return h("pre", null, revealed(token.text));
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.ordered ? Number(token.start) : undefined }, token.items.map((item) => h("li", null, draw(item.tokens))));
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "link":
      return link(token);
    default:
      return token.raw; // HTML and images among others
  }
}

/** @param {Tokens.Table} token */
function table({ header, rows, raw }) {
  const cellsIn = (/** @type {string} */ line) => line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/).length;
  if (raw.split("\n").some((line) => cellsIn(line) > header.length)) return h("pre", null, raw.trim()); // the parser drops the extra cells
  /** @type {(tag: string, cells: Tokens.TableCell[]) => ComponentChildren} */
  const row = (tag, cells) => h("tr", null, cells.map((cell) => h(tag, { class: cell.align ?? undefined }, draw(cell.tokens))));
  return h("div", { class: "table" }, h("table", null, h("thead", null, row("th", header)), h("tbody", null, rows.map((cells) => row("td", cells)))));
}

/**
 * A link names its host unless its words begin with that, since they could claim any.
 * @param {Tokens.Link} token
 */
function link({ href, text, tokens, raw }) {
  const url = URL.parse(href);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return raw;
  const named = `${text}/`.startsWith(`${url.origin}/`);
  return [h("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, draw(tokens)), !named && h("span", { class: "note" }, ` (${url.host})`)];
}

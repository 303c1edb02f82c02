// Shows Markdown. The parser's tokens become elements, so no text is ever read as HTML.

import { h, lexer, useMemo } from "../libraries.js";
import { Long, revealed } from "./text.js";

/** @import {MarkedToken, Token, Tokens} from "marked" */
/** @import {ComponentChildren} from "preact" */

const longest = 50_000; // characters; some texts take the parser quadratic time

/** @param {{text: string}} props */
export const Markdown = ({ text }) => useMemo(() => h("div", { class: "prose" }, formatted(text) ?? h("p", null, h(Long, { text }))), [text]);

/** @param {string} text */
function formatted(text) {
  try {
    return text.length > longest ? undefined : draw(lexer(text));
  } catch {
    return undefined; // it nests too deeply
  }
}

/** @type {(tokens: Token[]) => ComponentChildren[]} */
const draw = (tokens) => tokens.map((token) => element(/** @type {MarkedToken} */ (token)));

/** @type {(token: MarkedToken) => ComponentChildren} */
function element(token) {
  switch (token.type) {
    case "space":
    case "def":
      return null;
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
function table({ header, rows }) {
  /** @type {(tag: string, cells: Tokens.TableCell[]) => ComponentChildren} */
  const row = (tag, cells) => h("tr", null, cells.map((cell) => h(tag, { class: cell.align ?? undefined }, draw(cell.tokens))));
  return h("div", { class: "table" }, h("table", null, h("thead", null, row("th", header)), h("tbody", null, rows.map((cells) => row("td", cells)))));
}

/**
 * A link names its host unless it is its own address, since its words could claim any.
 * @param {Tokens.Link} token
 */
function link({ href, text, tokens, raw }) {
  const url = URL.parse(href);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return raw;
  return [h("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, draw(tokens)), text !== href && h("span", { class: "note" }, ` (${url.host})`)];
}

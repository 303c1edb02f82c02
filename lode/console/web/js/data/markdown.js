// Parses Markdown within bounds. A few lines could otherwise take the parser minutes, or make millions of cells.

import { Lexer } from "../libraries.js";

/** @import {Token} from "marked" */

const maxCharacters = 50_000;
const maxDepth = 16;
const maxPieces = 5_000; // paragraphs, items and cells

class BoundedLexer extends Lexer {
  #depth = 0;
  #pieces = 0;

  /** @override @param {string} text @param {Token[]} [tokens] */
  inline(text, tokens) {
    if (++this.#pieces > maxPieces) throw new RangeError("too many pieces");
    return super.inline(text, tokens);
  }

  /** @override @param {string} text @param {Token[]} [tokens] */
  inlineTokens(text, tokens) {
    return this.#deeper(() => super.inlineTokens(text, tokens));
  }

  /** @override @param {string} text @param {Token[]} [tokens] @param {boolean} [clipped] @returns {any} the list that it was given */
  blockTokens(text, tokens, clipped) {
    return this.#deeper(() => super.blockTokens(text, tokens, clipped));
  }

  /** @param {() => Token[]} lex */
  #deeper(lex) {
    if (++this.#depth > maxDepth) throw new RangeError("too deep");
    const tokens = lex();
    this.#depth--;
    return tokens;
  }
}

/**
 * parse returns undefined for a text that is beyond the bounds.
 * @type {(text: string) => Token[] | undefined}
 */
export function parse(text) {
  try {
    return text.length > maxCharacters ? undefined : new BoundedLexer().lex(text);
  } catch {
    return undefined;
  }
}

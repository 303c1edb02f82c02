// Shows text that others wrote, as it is.

import { h, useState } from "../libraries.js";
import { plural } from "./format.js";
import { Button } from "./widgets.js";

/** @import {ComponentChildren} from "preact" */

/** @type {Record<string, string | undefined>} */
const blanks = { " ": "·", "\t": "→" };
const maxMarks = 40; // in one text; an element for each of thousands would freeze the tab

/** @type {(character: string) => string} */
const symbolOf = (character) => blanks[character] ?? "U+" + character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");

/** @type {(characters: RegExp) => (text: string) => ComponentChildren} the pattern captures one */
const marking = (characters) => (text) => {
  const parts = text.split(characters);
  if (parts.length > 2 * maxMarks) return parts.map((part, i) => (i % 2 === 0 ? part : (blanks[part] ?? `<${symbolOf(part)}>`))).join("");
  return parts.map((part, i) => (i % 2 === 0 ? part : blanks[part] ? h("span", { class: "blank" }, symbolOf(part)) : h("mark", null, symbolOf(part))));
};

/** revealed marks the characters that have no shape, pass for a space or reorder their neighbours, so that code cannot look like other code. */
export const revealed = marking(/((?![ \t\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u);

/** spelledOut also marks ordinary blanks, and accents that are characters of their own. */
export const spelledOut = marking(/([\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\p{Script=Inherited}])/u);

/**
 * pathName spells out a path that has any blank but one space inside a name.
 * @param {string} path
 */
export const pathName = (path) => (/[^\S ]|(^|[ /]) | (\/|$)/.test(path) ? spelledOut(path) : revealed(path));

/**
 * Long shows a text piece by piece, since megabytes of it would freeze the tab.
 * @param {{text: string, as?: typeof revealed}} props
 */
export function Long({ text, as = String }) {
  const piece = 20_000;
  const [shown, setShown] = useState(piece);
  return [
    as(text.slice(0, shown).toWellFormed()),
    text.length > shown && h(Button, { class: "more", action: () => setShown(shown + piece) }, `Show more (${plural(text.length - shown, "character")})`),
  ];
}

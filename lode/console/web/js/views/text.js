// Shows text that others wrote, as it is.

import { h, useState } from "../libraries.js";
import { plural } from "./format.js";
import { Button } from "./widgets.js";

/**
 * revealed marks the characters that have no shape, or that reorder their neighbours, so that code cannot look like other code.
 * @param {string} text
 */
export const revealed = (text) =>
  text
    .split(/((?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u)
    .map((part, i) => (i % 2 === 0 ? part : h("mark", null, "U+" + part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0"))));

/**
 * Long shows a text piece by piece, since megabytes of it would freeze the tab.
 * @param {{text: string, code?: boolean}} props code is revealed
 */
export function Long({ text, code }) {
  const piece = 20_000;
  const [shown, setShown] = useState(piece);
  const start = text.slice(0, shown).toWellFormed();
  return [
    code ? revealed(start) : start,
    text.length > shown && h(Button, { class: "more", action: () => setShown(shown + piece) }, `Show more (${plural(text.length - shown, "character")})`),
  ];
}

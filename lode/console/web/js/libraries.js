// The libraries in ../lib, with their types. Their ES modules import each other by
// bare names, which would take an inline import map, so the page loads their plain scripts.

/** @typedef {{preact: typeof import("preact"), preactHooks: typeof import("preact/hooks"), marked: typeof import("marked")}} Libraries */
const { preact, preactHooks, marked } = /** @type {Libraries} */ (/** @type {unknown} */ (globalThis));

export const { createContext, h, render } = preact;
export const { useContext, useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } = preactHooks;
export const { Lexer } = marked;

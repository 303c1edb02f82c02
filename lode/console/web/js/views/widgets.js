// Small controls that many views use.

import { h, useLayoutEffect, useRef, useState } from "../libraries.js";
import { plural, stateOf, when } from "./format.js";

/** @import {ComponentChildren} from "preact" */
/** @import {Polled} from "../data/poll.js" */
/** @import {Status} from "../data/types.js" */

/**
 * A Button that is off keeps the focus, which a disabled one would lose. With no action it submits its form.
 * @param {{action?: () => void, off?: boolean, class?: string, label?: string, children?: ComponentChildren}} props
 */
export function Button({ action, off, class: className, label, children }) {
  const onClick = (/** @type {MouseEvent} */ event) => (off ? event.preventDefault() : action?.());
  return h("button", { type: action ? "button" : "submit", class: className, "aria-label": label, "aria-disabled": Boolean(off), onClick }, children);
}

/** @type {(submit: () => void) => (event: Event) => void} */
export const submitting = (submit) => (event) => {
  event.preventDefault();
  submit();
};

/**
 * A Fold's body is built when it is open. Whether it is open is the reader's choice from then on.
 * @param {{class: string, summary: ComponentChildren, body: () => ComponentChildren, open?: boolean}} props
 */
export function Fold({ class: className, summary, body, open: atFirst = false }) {
  const [open, setOpen] = useState(atFirst);
  const onToggle = (/** @type {{currentTarget: HTMLDetailsElement}} */ event) => setOpen(event.currentTarget.open);
  return h("details", { class: className, open, onToggle }, h("summary", null, summary), open && h("div", { class: "body" }, body()));
}

/**
 * Paged shows the first of many things, and more on request. The focus then goes to the first that is new.
 * @param {{class: string, total: number, first: number, step: number, noun: string, draw: (shown: number) => ComponentChildren}} props
 */
export function Paged({ class: className, total, first, step, noun, draw }) {
  const [shown, setShown] = useState(first);
  const list = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    const next = shown > first && list.current?.children[shown - step];
    if (!(next instanceof HTMLElement)) return;
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  }, [shown]);
  return [
    h("div", { class: className, ref: list }, draw(shown)),
    total > shown && h(Button, { class: "more", action: () => setShown(shown + step) }, `Show more (${plural(total - shown, noun)})`),
  ];
}

/**
 * Scrolled is a box that says when it has more than it shows. A phone draws no scroll bar, and a command can go on after blank lines.
 * @param {{class: string, children?: ComponentChildren}} props
 */
export function Scrolled({ class: className, children }) {
  const box = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [more, setMore] = useState(false);
  const measure = () => box.current && setMore(box.current.scrollHeight - box.current.scrollTop - box.current.clientHeight > 8);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    for (const element of box.current ? [box.current, ...box.current.children] : []) observer.observe(element);
    return () => observer.disconnect();
  }, [children]);
  return h("div", { class: "scrolled" },
    h("div", { class: className, ref: box, tabIndex: 0, onScroll: measure }, children),
    more && h("span", { class: "tag" }, "More below"),
  );
}

/** @typedef {{title: string, note: string, verb: string, danger?: boolean, act: () => void}} Confirmation */

/** @param {Confirmation & {close: () => void}} props */
export function Confirm({ title, note, verb, danger, act, close }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // The browser's close event can come late, when the reader has already asked for another dialog.
  const onClose = () => dialog.current && close();
  const cancel = () => {
    dialog.current?.close();
    close();
  };
  const confirm = () => {
    cancel();
    act();
  };
  return h("dialog", { ref: dialog, "aria-label": title, onClose },
    h("h2", null, title),
    h("p", { class: "note" }, note),
    h("div", { class: "actions" }, h(Button, { action: cancel }, "Cancel"), h(Button, { class: danger ? "danger" : "primary", action: confirm }, verb)),
  );
}

/**
 * A State that is not known to be current says so, in place of its colour.
 * @param {{status: Status, known: boolean}} props
 */
export function State({ status, known }) {
  const { name, tone } = stateOf(status);
  return h("span", { class: `state ${known ? tone : "unknown"}` }, known ? name : `Last seen: ${name.toLowerCase()}`);
}

/**
 * Trouble says why something may be out of date, for as long as that is so.
 * @param {{polled: Polled<unknown>}} props
 */
export function Trouble({ polled: { error, value, asOf } }) {
  if (!error) return null;
  return h("p", { class: "trouble", role: "alert" },
    error.message,
    !error.refused && " Trying again.",
    !error.refused && value !== undefined && ` What you see is from ${when(asOf)}.`,
  );
}

/** @type {(id: string | null | undefined) => ComponentChildren} */
export const hash = (id) => id && h("code", { title: id }, id.slice(0, 8));

/** @type {(title: ComponentChildren, ...children: ComponentChildren[]) => ComponentChildren} */
export const section = (title, ...children) => h("section", null, h("h2", null, title), ...children);

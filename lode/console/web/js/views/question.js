// What a session waits to be told: an answer, or whether a call may run or reach a host.

import * as orders from "../data/orders.js";
import { h } from "../libraries.js";
import { Arguments } from "./call.js";
import { Patch } from "./diff.js";
import { isOnItsWay, useForm, useSettled } from "./hooks.js";
import { Markdown } from "./markdown.js";
import { Long, pathName, revealed } from "./text.js";
import { Button, Fold, Scrolled, submitting } from "./widgets.js";

/** @import {ComponentChildren} from "preact" */
/** @import {Call, Pending} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */
/** @typedef {{session: Session, pending: Pending}} Asked */

/**
 * A Question can be answered only beside what it is about: a publish in its review, and any other below the log. Elsewhere it leads there.
 * @param {Asked & {view: string, show: (view: string) => void}} props
 */
export function Question({ view, show, ...asked }) {
  const { call, host, tree } = asked.pending.question;
  /** @type {(title: string, label: string, to: string) => ComponentChildren} */
  const pointer = (title, label, to) => h("div", { class: "actions" }, h("h2", null, title), h(Button, { class: "primary", action: () => show(to) }, label));
  const body =
    tree ? pointer("It wants to publish", "Open the review", "review")
    : view !== "log" ? pointer("It waits for you", "See why", "log")
    : call ? approval(asked, call)
    : host ? connection(asked, host)
    : question(asked);
  return h("section", { class: "card question", "aria-label": "Question" }, body);
}

/** @param {Asked} asked */
function question(asked) {
  const { text, options } = asked.pending.question;
  return [
    h("h2", null, "The agent asks"),
    h(Scrolled, { class: "asked" }, h(Markdown, { text })),
    options.length > 0 && h("div", { class: "actions" }, options.map((answer) => h(Choice, { ...asked, answer }, answer))),
  ];
}

/** @param {Asked} asked @param {Call} call */
function approval(asked, call) {
  const { review, change, always, alwaysEdits } = asked.pending.question;
  const exact = () => h("pre", { class: "exact" }, h(Long, { text: call.arguments, as: revealed }));
  const prefixes = always?.map((prefix, i) => [i > 0 && ", ", h("code", null, revealed(prefix), " …")]);
  return [
    h("h2", null, "Run ", h("code", null, call.name), change && [" on ", h("code", null, pathName(change.path))], "?"),
    h(Scrolled, { class: "asked arguments" },
      change?.diff ? h(Patch, { patch: change.diff }) : h(Arguments, { call }),
      review && h("pre", { class: "exact" }, h(Long, { text: review, as: revealed })),
      h(Fold, { class: "aside", summary: "The call's exact text", body: exact }),
    ),
    h("div", { class: "actions" },
      h(Decline, asked),
      prefixes && h(Choice, { ...asked, answer: "always" }, "Always allow ", prefixes, " in this project"),
      !prefixes && alwaysEdits && h(Choice, { ...asked, answer: "always" }, "Allow all edits in this session"),
      h(Choice, { ...asked, answer: "yes", class: "primary" }, "Approve"),
    ),
  ];
}

/** @param {Asked} asked @param {string} host */
const connection = (asked, host) => [
  h("h2", null, "Let a command reach ", h("code", null, revealed(host)), "?"),
  h(Scrolled, { class: "asked" }, asked.pending.question.text),
  h("div", { class: "actions" },
    h(Decline, asked),
    h(Choice, { ...asked, answer: "always" }, "Always in this project"),
    h(Choice, { ...asked, answer: "session" }, "For this session"),
    h(Choice, { ...asked, answer: "once", class: "primary" }, "Once"),
  ),
];

/**
 * A Choice can be made once, and only of a question that is known to be open and has been in view for a moment.
 * @param {Asked & {answer: string, class?: string, off?: boolean, children?: ComponentChildren}} props
 */
export function Choice({ session, pending: { id, question }, answer, off, ...button }) {
  const open = useSettled(id) && session.current && !isOnItsWay(session, "answer", id);
  const label = question.call || question.host ? "Your approval" : `Your answer “${answer}”`;
  return h(Button, { ...button, off: off || !open, action: () => session.place(orders.answer(session.id, id, answer, label)) });
}

/**
 * A reason is for the question that was open when it was begun. It declines no other until the reader says so.
 * @param {Asked} props
 */
export function Decline({ session, pending: { id } }) {
  const name = `reason:${session.id}`;
  const [{ reason, answers }, edit] = useForm(name, { reason: "", answers: id });
  const misplaced = reason !== "" && answers !== id;
  const sending = isOnItsWay(session, "answer", id);
  const off = !useSettled(id) || sending || misplaced;
  const decline = () => off || session.place(orders.decline(session.id, id, reason.trim(), name));
  const label = "Reason to decline";
  const onInput = (/** @type {{currentTarget: HTMLInputElement}} */ event) => edit({ reason: event.currentTarget.value, answers: reason ? answers : id });
  return [
    misplaced && h("p", { class: "trouble", role: "alert" }, "You wrote this reason for an earlier question. ", h(Button, { action: () => edit({ answers: id }) }, "Use it for this one")),
    h("form", { class: "decline", onSubmit: submitting(decline) },
      h("input", { "aria-label": label, placeholder: label, autocomplete: "off", readOnly: sending, value: reason, onInput }),
      h(Button, { off }, "Decline"),
    ),
  ];
}

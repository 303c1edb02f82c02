// Where the reader writes: a message, an answer or an approval.

import { Attachments } from "./attachments.js";
import { argumentsView } from "./call.js";
import { el, fill, setText } from "./dom.js";
import { clip, plural } from "./format.js";
import { action, announce } from "./notice.js";
import { prose, revealed } from "./text.js";

/**
 * @typedef {{name: string, arguments: string}} Call
 * @typedef {{id: string, question: {text: string, options: string[], call?: Call, review?: string, always?: string[], host?: string}}} Pending
 */

const modes = {
  message: { label: "Send a message", verb: "Send" },
  steer: { label: "Steer the run", verb: "Steer" },
  answer: { label: "Write an answer", verb: "Answer" },
};

export class Dock {
  pending = null;
  early = false; // the text was begun before the question came, and so is not meant for it

  constructor(root, order) {
    this.root = root;
    this.order = order;
    this.card = root.querySelector(".question");
    this.card.tabIndex = -1;
    this.form = root.querySelector(".composer");
    this.field = this.form.elements.text;
    this.attachments = new Attachments(root, this.field);
    this.form.addEventListener("submit", action(() => this.submit()));
    this.field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.form.requestSubmit();
    });
    this.field.addEventListener("input", () => (this.early &&= this.field.value !== ""));
    this.setMode(modes.message);
  }

  show({ state, question: pending, queued }) {
    const hadFocus = this.root.contains(document.activeElement);
    const changed = pending?.id !== this.pending?.id;
    this.pending = pending;
    this.form.hidden = state === "failed" || pending?.question.freeText === false;
    this.form.querySelector(".attach").hidden = Boolean(pending); // an answer has only text
    this.setMode(pending ? modes.answer : state === "running" ? modes.steer : modes.message);
    setText(this.root.querySelector(".queued"), queued ? `${plural(queued, "message")} queued for the next step.` : "");
    if (!changed) return;
    this.early = Boolean(pending) && this.field.value !== "";
    this.card.hidden = !pending;
    fill(this.card, pending && this.cardFor(pending));
    if (pending) announce(clip(pending.question.text, 300));
    if (hadFocus) this.focus();
  }

  // The focus never lands on a choice: a key meant for a message would make it.
  focus() {
    (this.form.hidden ? this.card : this.field).focus();
  }

  setMode({ label, verb }) {
    this.field.ariaLabel = this.field.placeholder = label;
    setText(this.form.querySelector(".primary"), verb);
  }

  async submit() {
    const text = this.field.value;
    if (this.early) {
      this.early = false;
      throw new Error("You began this before the question came. Send it again to answer with it.");
    }
    if (this.pending) await this.order("answer", { id: this.pending.id, answer: text });
    else await this.attachments.send((images) => this.order("messages", { text, images }));
    if (this.field.value.startsWith(text)) this.field.value = this.field.value.slice(text.length);
    this.early &&= this.field.value !== "";
  }

  /** @param {Pending} pending */
  cardFor(pending) {
    if (pending.question.call) return this.approval(pending);
    return pending.question.host ? this.host(pending) : this.question(pending);
  }

  question({ id, question }) {
    return [
      el("h2", {}, "The agent asks"),
      el("div", { class: "asked" }, prose(question.text)),
      el("div", { class: "actions" }, question.options.map((option) => this.choice(id, option, option))),
    ];
  }

  /** @param {Pending} pending */
  approval({ id, question: { call, review, always } }) {
    const prefixes = always?.map((prefix, i) => [i > 0 && ", ", el("code", {}, revealed(prefix), " …")]);
    return [
      el("h2", {}, "Run ", el("code", {}, call.name), " with exactly these arguments?"),
      el(
        "div",
        { class: "asked arguments", tabindex: 0 },
        call.arguments.includes("\\") && el("div", { class: "decoded" }, argumentsView(call)), // escapes are hard to read
        el("pre", { class: "exact" }, revealed(call.arguments)),
        review && el("pre", { class: "exact review" }, review),
      ),
      el(
        "div",
        { class: "actions" },
        this.decline(id),
        prefixes && this.choice(id, "always", ["Always allow ", prefixes, " in this project"]),
        this.choice(id, "yes", "Approve", "primary"),
      ),
    ];
  }

  /** @param {Pending} pending */
  host({ id, question: { text, host } }) {
    return [
      el("h2", {}, "Let a command reach ", el("code", {}, host), "?"),
      el("p", { class: "asked" }, text),
      el(
        "div",
        { class: "actions" },
        this.decline(id),
        this.choice(id, "always", "Always in this project"),
        this.choice(id, "session", "For this session"),
        this.choice(id, "once", "Once", "primary"),
      ),
    ];
  }

  /** @param {string} id */
  decline(id) {
    const label = "Reason to decline (optional)";
    const reason = el("input", { "aria-label": label, placeholder: label, autocomplete: "off" });
    const answer = () => (reason.value.trim() ? `no: ${reason.value.trim()}` : "no");
    const click = (/** @type {MouseEvent} */ event) => event.detail > 1 && event.preventDefault(); // as in choice
    const submit = action(() => this.order("answer", { id, answer: answer() }));
    return el("form", { class: "decline", submit }, reason, el("button", { click }, "Decline"));
  }

  // A double click's second half could meet the next question.
  choice(id, answer, label, className) {
    const click = action((event) => event.detail > 1 || this.order("answer", { id, answer }));
    return el("button", { type: "button", class: className, click }, label);
  }
}

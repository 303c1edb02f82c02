// Where the reader writes a message or an answer.

import { isBlank } from "../data/drafts.js";
import * as orders from "../data/orders.js";
import { isBusy } from "../data/session.js";
import { h, useRef } from "../libraries.js";
import { isOnItsWay, useDraft } from "./hooks.js";
import { useAttaching } from "./images.js";
import { Button, submitting } from "./widgets.js";

/** @import {Session} from "./hooks.js" */

/**
 * Text is for what was open when it was begun: one question, or none. Once that has changed, it goes nowhere until the reader says so.
 * @param {{session: Session}} props
 */
export function Composer({ session }) {
  const { id, status, place } = session;
  const draft = useDraft(id);
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const attaching = useAttaching(draft, () => field.current?.focus());
  const message = draft.value;
  const pending = status.question && !isOnItsWay(session, "answer", status.question.id) ? status.question : undefined;
  const takesText = status.state !== "failed" && (!pending || pending.question.freeText);
  if (!takesText && isBlank(message)) return null;

  const misplaced = message.text !== "" && message.answers !== pending?.id;
  const off = !takesText || misplaced || !message.text.trim();
  const [label, verb] = pending ? ["Write an answer", "Answer"] : isBusy(status) ? ["Steer the run", "Steer"] : ["Send a message", "Send"];
  const send = () => {
    if (off) return;
    place(pending ? orders.answer(id, pending.id, message.text, "Your answer", { ...message, pictures: [] }) : orders.say(id, message));
    draft.edit({ text: "", pictures: pending ? message.pictures : [] }); // an answer takes none
  };
  const redirect = () => {
    draft.edit({ answers: pending?.id });
    field.current?.focus();
  };
  const onInput = (/** @type {{currentTarget: HTMLTextAreaElement}} */ event) =>
    draft.edit({ text: event.currentTarget.value, answers: message.text ? message.answers : pending?.id });
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submitting(send)(event);
  };

  return [
    !takesText && h("p", { class: "note" }, "This draft is kept, but the session takes no message now."),
    takesText && misplaced && h("p", { class: "trouble", role: "alert" },
      message.answers ? "The question that you were answering is no longer open. " : "You began this before the question came. ",
      h(Button, { action: redirect }, pending ? "Use it as the answer" : "Use it as a message"),
    ),
    attaching.list,
    h("form", { class: "composer", onSubmit: submitting(send) },
      h("textarea", { ref: field, rows: 1, "aria-label": label, placeholder: label, value: message.text, onInput, onKeyDown, onPaste: attaching.onPaste }),
      !pending && attaching.button,
      h(Button, { class: "primary", off }, verb),
    ),
  ];
}

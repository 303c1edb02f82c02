// What the reader has asked for and the agent has not seen yet: orders on their way, refused ones, and queued messages.

import { Draft } from "../data/drafts.js";
import * as orders from "../data/orders.js";
import { h } from "../libraries.js";
import { plural } from "./format.js";
import { isOnItsWay, useUser } from "./hooks.js";
import { Long } from "./text.js";
import { Button } from "./widgets.js";

/** @import {Order} from "../data/outbox.js" */
/** @import {Queued} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */

/** @type {(text: string, pictures?: unknown[]) => import("preact").ComponentChildren} */
const words = (text, pictures = []) =>
  h("p", { class: "words" }, h(Long, { text }), pictures.length > 0 && h("span", { class: "note" }, ` (${plural(pictures.length, "picture")})`));

/** @param {{order: Order}} props */
export function OrderView({ order }) {
  const { outbox, saved } = useUser();
  const { label, message, reason, trouble, refusal, delivered, key, form } = order;
  // What was typed goes back to its draft. It keeps its key if it may have arrived, so that sending it again is safe.
  const takeBack = () => {
    const draft = new Draft(saved, order.session);
    const retry = refusal ? undefined : key;
    if (message && form) draft.edit({ key: retry });
    else if (message) draft.restore({ ...message, key: retry });
    outbox.remove(order);
  };
  const typed = !form && message;
  return h("div", { class: refusal ? "unsent refused" : "unsent", role: refusal ? "alert" : "status" },
    h("div", null,
      typed && words(typed.text, typed.pictures),
      refusal && reason && words(reason),
      h("p", { class: "note" },
        refusal ? refusal
        : delivered ? `${label} has arrived.`
        : trouble ? `${label} is not confirmed, and may or may not have arrived. ${trouble} Trying again.`
        : `${label} is on its way…`,
      ),
    ),
    (refusal || trouble) && h(Button, { action: takeBack }, !refusal ? "Stop trying" : typed ? "Edit" : "Close"),
  );
}

/** @param {{session: Session, queued: Queued}} props */
export function QueuedView({ session, queued: { id, text, cut, images } }) {
  const withdraw = () => session.place(orders.withdraw(session.id, id));
  return h("div", { class: "unsent queued" },
    h("div", null, words(cut ? `${text}…` : text, images), h("p", { class: "note" }, "Queued for the agent's next step")),
    h(Button, { action: withdraw, off: isOnItsWay(session, "withdraw", id) }, "Withdraw"),
  );
}

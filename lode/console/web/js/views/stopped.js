// Why a session has stopped short, and the way on.

import { Draft } from "../data/drafts.js";
import * as orders from "../data/orders.js";
import { newSession, settingsOf } from "../data/settings.js";
import { h } from "../libraries.js";
import { stateOf } from "./format.js";
import { isOnItsWay, useForm, useUser } from "./hooks.js";
import { Long } from "./text.js";
import { Button, Scrolled } from "./widgets.js";

/** @import {Entry} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */

/** @param {{session: Session, entries: Entry[], show: (view: string) => void}} props */
export function Stopped({ session, entries, show }) {
  const { id, status, current, place } = session;
  const ending = entries.findLast((entry) => entry.type === "event" && entry.kind !== "model_changed");
  const raised = !status.needs && !status.error && ending?.kind === "out_of_budget";
  if (status.state !== "failed" && !(status.state === "idle" && (status.needs || raised))) return null;

  const goOn = () => place(orders.say(id, { text: "Go on.", pictures: [] }));
  const way =
    status.state === "failed" ? h(StartAgain, { session, task: entries.find((entry) => entry.type === "user") })
    : status.needs === "budget" ? h(Button, { class: "primary", action: () => show("settings") }, "Raise the budget")
    : status.needs === "refused" ? h(Button, { action: () => show("changes") }, "See the changes")
    : h(Button, { class: "primary", action: goOn, off: isOnItsWay(session, "message") }, "Go on");
  const why = status.needs === "refused" ? status.ledger?.violations?.map(({ detail }) => detail).join("\n") : (status.error ?? ending?.detail);
  return h("section", { class: "card stopped" },
    h("div", { class: "actions" },
      h("h2", null, raised ? "The budget has been raised" : stateOf(status).name),
      status.needs && h(Button, { action: () => place(orders.dismiss(id)), off: !current || isOnItsWay(session, "dismiss") }, "Dismiss"),
      way,
    ),
    !raised && why && h(Scrolled, { class: "asked" }, h(Long, { text: why })),
  );
}

/**
 * StartAgain fills in the form for a new session as this one was asked for.
 * @param {{session: Session, task?: Entry}} props
 */
function StartAgain({ session: { id, status }, task }) {
  const user = useUser();
  const [form, edit] = useForm("start", newSession(user.me));
  const fillIn = async () => {
    const { url = "", branch = "", path = "" } = status.source;
    const tools = user.me.tools.every((name) => status.tools.includes(name)) ? null : status.tools;
    // A status does not say how the model was asked for, so the form's stays.
    edit({ ...settingsOf(status), url, branch, path, tools, model: form.model, approve: status.approve.join(", ") });
    const draft = new Draft(user.saved, "");
    location.hash = "#/new";
    if (!task?.text || draft.value.text === task.text) return;
    draft.restore({ text: task.text, pictures: [] });
    for (const [i, image] of (task.images ?? []).entries()) {
      const file = await user.blob(`sessions/${id}/images/${image.id}`, {});
      await draft.attach([new File([file], `Picture ${i + 1}`, { type: image.mediaType })]);
    }
  };
  return h(Button, { class: "primary", action: fillIn }, "Edit and start again");
}

// Narrows or switches what a session has, and revokes its grants.

import * as orders from "../data/orders.js";
import { changesOf, settingsOf } from "../data/settings.js";
import { h, useEffect, useMemo } from "../libraries.js";
import { SettingsFields } from "./fields.js";
import { isOnItsWay, useForm, usePoll, useUser } from "./hooks.js";
import { revealed } from "./text.js";
import { Button, section, submitting, Trouble } from "./widgets.js";

/** @import {Source} from "../data/poll.js" */
/** @import {Grant} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */

/** @param {{session: Session}} props */
export function SettingsForm({ session }) {
  const { id, status, place } = session;
  const { saved } = useUser();
  const name = `settings:${id}`;
  const [form, edit, edits] = useForm(name, settingsOf(status));
  const changes = changesOf(status, edits);
  const sending = isOnItsWay(session, "settings");
  const goals = status.checkCommand === undefined; // a session that has one is not Lean's
  const obstacle =
    changes.budget && Object.keys(changes.budget).length === 0 ? "Give at least one limit: a budget can be changed, but not removed."
    : edits.hosts === null && status.hosts ? "The limit on hosts can be narrowed, but not removed."
    : "";
  const off = sending || Boolean(obstacle) || Object.values(changes).every((value) => value === undefined);

  return h("form", { class: "form", onSubmit: submitting(() => off || place(orders.change(id, changes, name))) },
    h("p", { class: "note" }, "Tools and hosts can only be narrowed, and that is for good. The rest can be switched: the budget at any time, and the others between runs."),
    changes.prove?.length ? h("p", { class: "note" }, "With goals, all of the session's work is judged strictly from then on.") : null,
    h("fieldset", { class: "form", disabled: sending }, h(SettingsFields, { form, edit, tools: status.tools, model: status.model?.name ?? "", goals })),
    obstacle && h("p", { class: "trouble", role: "alert" }, obstacle),
    h("div", { class: "actions" },
      Object.keys(edits).length > 0 && h(Button, { action: () => saved.put(name, undefined), off: sending }, "Discard"),
      h(Button, { class: "primary", off }, "Apply"),
    ),
  );
}

/** @param {{session: Session}} props */
export function Grants({ session }) {
  const user = useUser();
  const [polled, refresh] = usePoll(useMemo(() => {
    /** @type {Source<{grants: Grant[]}>} */
    const source = { load: (signal) => user.json(`sessions/${session.id}/grants`, { signal }), pause: () => 5_000 };
    return source;
  }, []));
  useEffect(refresh, [session.orders.length]);

  const item = (/** @type {Grant} */ grant) => {
    const what = grant.host ?? grant.command ?? "All edits";
    const revoke = () => session.place(orders.revoke(session.id, grant.id));
    return h("li", { key: grant.id },
      h("div", null, h("code", null, revealed(what)), h("p", { class: "note" }, `${grant.host ? "Host" : (grant.tool ?? "Files")}, in this ${grant.session ? "session" : "project"}`)),
      h(Button, { label: `Revoke ${what}`, action: revoke, off: isOnItsWay(session, "revoke", grant.id) }, "Revoke"),
    );
  };
  const grants = polled.value?.grants;
  return section("Grants",
    session.current && h(Trouble, { polled }),
    grants?.length === 0 ? h("p", { class: "note" }, "Nothing has been allowed for good.") : h("ul", { class: "grants" }, grants?.map(item)),
  );
}

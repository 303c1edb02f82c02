// The list of sessions, in which those that need a person come first.

import { inbox } from "../data/inbox.js";
import { h, useLayoutEffect, useMemo, useState } from "../libraries.js";
import { choiceField, textField } from "./fields.js";
import { count, dollars, ownerName, plural, repositoryOf, titleOf, when } from "./format.js";
import { useOrders, usePoll, useUser } from "./hooks.js";
import { Button, Fold, State, submitting, Trouble } from "./widgets.js";

/** @import {Filter} from "../data/inbox.js" */
/** @import {Status} from "../data/types.js" */

const pageOfSessions = 50;
const noFilter = { q: "", state: "", repo: "", owner: "" };
const states = [
  ["", "Any"], ["needs", "Needs a person"], ["question", "Has a question"], ["approval", "Needs approval or review"], ["refused", "Publish refused"],
  ["budget", "Out of budget"], ["interrupted", "Interrupted"], ["failure", "Failed"], ["running,opening", "Running"], ["idle", "Idle"],
];

/** @param {{selected?: string, open?: Status}} props open is the status of the selected session, whose change is news for the list too */
export function Inbox({ selected, open }) {
  const user = useUser();
  const [filter, setFilter] = useState(noFilter);
  const [wanted, setWanted] = useState(pageOfSessions);
  const [polled, refresh] = usePoll(useMemo(() => inbox(user, filter, wanted), [filter, wanted]));
  const { value: found, error } = polled;
  useLayoutEffect(refresh, [open]);
  useLayoutEffect(() => user.outbox.subscribe(refresh), []);

  const badge = error && !error.refused ? "(?) " : found?.needing ? `(${found.needing}) ` : "";
  useLayoutEffect(() => {
    document.title = `${badge}${open ? `${titleOf(open)} · ` : ""}lode`;
    return () => void (document.title = "lode");
  }, [badge, open]);

  const narrow = (/** @type {Partial<Filter>} */ change) => {
    setFilter({ ...filter, ...change });
    setWanted(pageOfSessions);
  };
  const filtered = Object.values(filter).some(Boolean);
  const sessions = error?.refused ? [] : (found?.sessions ?? []);
  const rows = (/** @type {Status[]} */ some) => some.map((status) => h(Row, { key: status.id, status, selected: status.id === selected, known: !error }));
  const [needing, others] = [sessions.filter((status) => status.needs), sessions.filter((status) => !status.needs)];
  return [
    h(Search, { filter, narrow }),
    h(Trouble, { polled }),
    h("div", { class: polled.current ? "sessions" : "sessions stale" },
      h("ul", null, [
        needing.length > 0 && h("li", { key: "needing", class: "group warn" }, "Needs you", !filtered && h("span", { class: "count" }, count(found?.needing ?? 0))),
        ...rows(needing),
        needing.length > 0 && others.length > 0 && h("li", { key: "others", class: "group" }, "Others"),
        ...rows(others),
      ]),
      polled.current && sessions.length === 0 && h("p", { class: "empty" }, filtered ? "No session matches." : "No sessions yet."),
      found?.damaged && h("p", { class: "note bad" }, `${plural(found.damaged.length, "session")} cannot be read.`),
      found?.next && h(Button, { class: "more", action: () => setWanted(wanted + pageOfSessions) }, "More sessions"),
    ),
  ];
}

/** @param {{filter: Filter, narrow: (change: Partial<Filter>) => void}} props */
function Search({ filter, narrow }) {
  const { me } = useUser();
  const set = [filter.state, filter.repo, filter.owner].filter(Boolean).length;
  const onInput = (/** @type {{currentTarget: HTMLInputElement}} */ event) => narrow({ q: event.currentTarget.value });
  const body = () => [
    choiceField("State", filter.state, (state) => narrow({ state }), states),
    textField("In repository", filter.repo, (repo) => narrow({ repo }), { placeholder: "Any part of its address" }),
    me.admin && textField("Owner", filter.owner, (owner) => narrow({ owner }), { placeholder: "Anyone" }),
  ];
  return h("form", { role: "search", onSubmit: submitting(() => {}) },
    h("input", { type: "search", "aria-label": "Search tasks", placeholder: "Search tasks", value: filter.q, onInput }),
    h(Fold, { class: "aside", summary: set ? `Filters (${set} set)` : "Filters", body }),
  );
}

/** @param {{status: Status, selected: boolean, known: boolean}} props */
function Row({ status, selected, known }) {
  const { me, saved } = useUser();
  const order = useOrders().find(({ session }) => session === status.id);
  const unsent = order ? (order.refusal ? "Not taken" : "Sending") : saved.value.has(`draft:${status.id}`) && "Draft";
  const facts = [repositoryOf(status), status.owner !== me.owner && ownerName(me, status.owner), status.spent.usd && dollars(status.spent.usd), when(status.updated)];
  return h("li", null,
    h("a", { href: `#/${status.id}`, "aria-current": selected ? "page" : undefined },
      h("span", { class: "task" }, titleOf(status)),
      h("span", { class: "about" }, h(State, { status, known }), unsent && !selected && h("span", { class: "tag" }, unsent), h("span", { class: "note" }, facts.filter(Boolean).join(" · "))),
    ),
  );
}

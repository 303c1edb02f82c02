// A session's page.

import { latestGraphs } from "../data/lun.js";
import * as orders from "../data/orders.js";
import { firstOf, isBusy, itemsOf, session as sessionSource } from "../data/session.js";
import { h, useLayoutEffect, useMemo, useRef, useState } from "../libraries.js";
import { ChangesPane } from "./changes.js";
import { Composer } from "./composer.js";
import { Details } from "./details.js";
import { clip, dollars, repositoryOf, stateOf, titleOf } from "./format.js";
import { GraphFigure } from "./graph.js";
import { isOnItsWay, useDraft, useOrders, usePoll, useStore, useUser } from "./hooks.js";
import { Log } from "./log.js";
import { Question } from "./question.js";
import { ReviewPane } from "./review.js";
import { Grants, SettingsForm } from "./settings.js";
import { Stopped } from "./stopped.js";
import { OrderView, QueuedView } from "./unsent.js";
import { Button, Confirm, State, Trouble } from "./widgets.js";

/** @import {ComponentChildren} from "preact" */
/** @import {Live, Status} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */
/** @import {Confirmation} from "./widgets.js" */

/** @param {{id: string, seen: (status?: Status) => void}} props seen is told of the status while that is current */
export function SessionPage({ id, seen }) {
  const user = useUser();
  const from = useRef(Infinity);
  const [polled, refresh] = usePoll(useMemo(() => sessionSource(user, id, () => from.current), []));
  const { value: live, current, asOf, error } = polled;
  const fetchFrom = (/** @type {number} */ index) => {
    from.current = index;
    refresh();
  };
  useLayoutEffect(() => seen(current ? live?.session : undefined), [current, live?.session.state, live?.session.needs, live?.session.title]);

  // An order is shown until a status that was asked for after its delivery takes its place.
  const deliveries = useStore(user.outbox);
  useLayoutEffect(() => user.outbox.subscribe(refresh), []);
  const justDelivered = deliveries.filter(({ at }) => at > asOf).map(({ order }) => order);
  const placed = [...justDelivered, ...useOrders()].filter((order) => order.session === id);

  if (!live || error?.refused) return h(Absent, { id, polled });
  const session = { id, status: live.session, current, orders: placed, place: user.outbox.place.bind(user.outbox) };
  return h(Page, { session, live, fetchFrom, trouble: h(Trouble, { polled }) });
}

/**
 * Absent stands for a session that is not there, or not yet. What was typed for it can still be read.
 * @param {{id: string, polled: import("../data/poll.js").Polled<Live>}} props
 */
function Absent({ id, polled }) {
  const draft = useDraft(id);
  const gone = polled.error?.status === 404;
  return h("div", { class: "absent form" },
    h("a", { href: "#/" }, "All sessions"),
    gone ? h("h1", null, "There is no such session.") : polled.error ? h(Trouble, { polled }) : h("p", { class: "note" }, "Loading…"),
    useOrders().map((order) => order.session === id && h(OrderView, { key: order.key, order })),
    gone && draft.value.text && h("div", { class: "unsent" }, h("p", { class: "words" }, draft.value.text), h(Button, { action: () => draft.clear() }, "Discard")),
  );
}

/** @param {{session: Session, live: Live, fetchFrom: (index: number) => void, trouble: ComponentChildren}} props */
function Page({ session, live, fetchFrom, trouble }) {
  const { id, status, current, place } = session;
  const items = useMemo(() => itemsOf(live.entries), [live.entries]);
  const graphs = useMemo(() => latestGraphs(items), [items]);
  const [confirmation, confirm] = useState(/** @type {Confirmation | undefined} */ (undefined));
  const review = status.question?.question.tree ? status.question : undefined;
  const [view, setView] = useView(review?.id);
  const show = (/** @type {string} */ next) => {
    if (next === "graphs") fetchFrom(0); // the latest of one may be anywhere in the log
    setView(next);
  };
  const fork = (/** @type {number} */ at) =>
    confirm({ title: "Fork the session here?", note: "The copy has the conversation and the files as they were at this point.", verb: "Make a fork", act: () => place(orders.fork(id, at)) });

  /** @type {(name: string, ...children: ComponentChildren[]) => ComponentChildren} */
  const pane = (name, ...children) => h("div", { key: name, class: `pane ${name}${view === name ? " shown" : ""}` }, ...children);
  /** @type {(label: string, ...children: ComponentChildren[]) => ComponentChildren} */
  const scroller = (label, ...children) => h("div", { class: "scroller", tabIndex: 0, role: "region", "aria-label": label }, ...children);
  const views = [review && "Review", "Log", "Changes", (graphs.length > 0 || status.lastBuild) && "Graphs", "Details", "Settings"];

  return h("div", { class: current ? "session" : "session unknown" },
    h(Header, { session, confirm }),
    h("nav", { class: "views", "aria-label": "Views" },
      views.map((name) => name && h("button", { key: name, type: "button", class: name.toLowerCase(), "aria-pressed": view === name.toLowerCase(), onClick: () => show(name.toLowerCase()) }, name)),
    ),
    h("div", { class: "banner" }, trouble),
    review && pane("review", h(ReviewPane, { key: review.id, session, pending: review, shown: view === "review" })),
    pane("log", h(Log, { session, live, items, fetchFrom, fork })),
    pane("changes", scroller("Changes", h(ChangesPane, { session, shown: view === "changes" }))),
    view === "graphs" && pane("graphs", scroller("Graphs",
      graphs.map((graph) => h(GraphFigure, { key: graph.name, graph })),
      firstOf(live.entries) > 0 ? h("p", { class: "note" }, "Looking through the earlier entries…") : graphs.length === 0 && h("p", { class: "note" }, "The log has no graph."),
    )),
    view === "settings" && pane("settings", scroller("Settings", h("div", { class: "column form" }, h(SettingsForm, { session }), h(Grants, { session })))),
    h(Dock, { session, live, view, show }),
    pane("details", scroller("Details", h(Details, { status }))),
    h("p", { class: "offscreen", role: "status" }, current && announcement(live)),
    confirmation && h(Confirm, { ...confirmation, close: () => confirm(undefined) }),
  );
}

/**
 * announcement is what a screen reader is told: the state, with the question or the last reply.
 * @param {Live} live
 */
function announcement({ session: status, entries }) {
  const question = status.question?.question;
  const words = isBusy(status) || question?.tree ? "" : (question?.text ?? entries.findLast(({ type }) => type === "assistant")?.text);
  return `${stateOf(status).name}. ${clip(words ?? "", 300)}`;
}

/**
 * A review takes the log's place when it comes, unless the reader is writing. If the focus goes with it, it starts again at the top.
 * @param {string} [review] its id
 * @returns {[string, (view: string) => void]}
 */
function useView(review) {
  const [view, setView] = useState(review ? "review" : "log");
  useLayoutEffect(() => {
    const writing = document.activeElement instanceof HTMLTextAreaElement && document.activeElement.value !== "";
    if (review && view === "log" && !writing) setView("review");
    if (review || view !== "review") return;
    setView("log");
    if (document.activeElement === document.body) document.querySelector("main")?.focus();
  }, [review]);
  return [view, setView];
}

/** @param {{session: Session, confirm: (confirmation: Confirmation) => void}} props */
function Header({ session, confirm }) {
  const { id, status, current, place } = session;
  const remove = () =>
    confirm({ title: "Delete this session?", note: "Its log and unpublished changes are lost for good. Published commits stay.", verb: "Delete for good", danger: true, act: () => place(orders.remove(id)) });
  const facts = [repositoryOf(status), status.source.branch, status.source.path, status.spent.usd && dollars(status.spent.usd)];
  return h("header", null,
    h("a", { class: "back", href: "#/", "aria-label": "Sessions" }),
    h("div", { class: "heading" },
      h("h1", { title: titleOf(status) }, titleOf(status)),
      h("p", { class: "note" }, h(State, { status, known: current }), h("span", null, facts.filter(Boolean).join(" · "))),
    ),
    isBusy(status) || status.question
      ? h(Button, { key: "abort", action: () => place(orders.abort(id)), off: isOnItsWay(session, "abort") }, "Abort")
      : h(Button, { key: "delete", class: "quiet", action: remove }, "Delete"),
  );
}

/**
 * The Dock has all that passes between the reader and the agent. Beside a review it has only what went wrong, to leave that the room.
 * @param {{session: Session, live: Live, view: string, show: (view: string) => void}} props
 */
function Dock({ session, live, view, show }) {
  const { question, queue } = session.status;
  const arrived = (/** @type {string} */ key) => queue.some(({ id }) => id === key) || live.entries.some((entry) => entry.key === key);
  const unsent = session.orders.filter(({ key }, i, all) => !arrived(key) && all.findIndex((order) => order.key === key) === i);
  return h("footer", { class: "dock" },
    h("div", { class: "outgoing" },
      queue.map((queued) => h(QueuedView, { key: queued.id, session, queued })),
      unsent.map((order) => h(OrderView, { key: order.key, order })),
    ),
    view !== "review" && [
      question && h(Question, { key: question.id, session, pending: question, view, show }),
      h(Stopped, { session, entries: live.entries, show }),
      h(Composer, { session }),
    ],
  );
}

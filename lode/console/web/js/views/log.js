// The log, with what is ahead of it. Only its end is in the page, until the reader asks for more.

import { firstOf, isBusy, pageOfEntries } from "../data/session.js";
import { h, useLayoutEffect, useRef, useState } from "../libraries.js";
import { CallView } from "./call.js";
import { EntryView } from "./entry.js";
import { count } from "./format.js";
import { Markdown } from "./markdown.js";
import { Button } from "./widgets.js";

/** @import {Item} from "../data/session.js" */
/** @import {Live, Reply} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */

const itemsAtFirst = 200;

/** @param {{session: Session, live: Live, items: Item[], fetchFrom: (index: number) => void, fork: (at: number) => void}} props */
export function Log({ session: { id, status, current }, live, items, fetchFrom, fork }) {
  // While it is null, the log follows the run.
  const [from, setFrom] = useState(/** @type {number | null} */ (null));
  const worthShowing = items.filter(({ entry }) => entry.kind !== "run_started" && (entry.type !== "task" || entry.text));
  const shown = from === null ? worthShowing.slice(-itemsAtFirst) : worthShowing.filter(({ entry }) => entry.index >= from);
  const first = shown[0]?.entry.index ?? 0;
  const scroller = useScrolling(from === null, first, (following) => setFrom(following ? null : (from ?? first)));

  const showEarlier = () => {
    const index = Math.max(0, first - pageOfEntries);
    setFrom(index);
    fetchFrom(index);
    scroller.ref.current?.focus({ preventScroll: true });
  };
  const goToEnd = () => {
    setFrom(null);
    scroller.ref.current?.focus();
  };
  const asked = status.question?.question.call?.id;
  const ownCalls = items.findLast((item) => item.open)?.entry.calls ?? [];
  const otherCalls = live.calls.filter(({ task, call, result }) => !result && (task || !ownCalls.some((own) => own.id === call.id)));

  return h("div", { class: "scroller", tabIndex: 0, role: "region", "aria-label": "Log", ...scroller },
    h("div", { class: "column" },
      (shown.length < worthShowing.length || firstOf(live.entries) > 0) && h(Button, { class: "earlier", action: showEarlier }, `Show earlier entries (${count(first)})`),
      h("ol", { class: "entries" }, shown.map((item) => h(EntryView, { key: item.entry.index, session: id, item, fork, ...(item.open && { live: live.calls, asked }) }))),
      otherCalls.map(({ task, call, output = "" }) => h("div", { key: `${task} ${call.id}`, class: "nested" }, h(CallView, { session: id, call, output }))),
      h("div", { class: "writing" }, writing(live.reply), current && isBusy(status) && h("span", { class: "pulse" })),
    ),
    from !== null && h(Button, { class: "latest", action: goToEnd }, "Go to the latest"),
  );
}

/** @param {Reply} reply */
const writing = ({ text, reasoning, retry }) => [
  retry && h("p", { class: "note" }, `The model's server is being asked again: ${retry.cause}`),
  text ? h(Markdown, { text }) : reasoning && h("p", { class: "reasoning" }, reasoning.slice(-600).toWellFormed()),
];

/**
 * useScrolling keeps the end in view while following, and the reader's place when entries are added above it.
 * The reader stops following by scrolling up or by unfolding something, and starts again at the end.
 * @param {boolean} following
 * @param {number} first the index of the first entry in the page
 * @param {(following: boolean) => void} setFollowing
 */
function useScrolling(following, first, setFollowing) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const top = useRef(0);
  const belowTop = ref.current && !following ? ref.current.scrollHeight - ref.current.scrollTop : 0; // before this drawing

  useLayoutEffect(() => {
    if (ref.current && belowTop) ref.current.scrollTop = ref.current.scrollHeight - belowTop;
  }, [first]);

  const keepUp = () => {
    if (!ref.current || !following) return;
    ref.current.scrollTop = ref.current.scrollHeight;
    top.current = ref.current.scrollTop;
  };
  useLayoutEffect(keepUp);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(keepUp); // as when the dock grows
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, [following]);

  const onScroll = (/** @type {{currentTarget: HTMLElement}} */ { currentTarget: pane }) => {
    const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
    if (atEnd || pane.scrollTop < top.current) setFollowing(atEnd);
    top.current = pane.scrollTop;
  };
  const onClickCapture = (/** @type {Event} */ { target }) => {
    if (target instanceof Element && target.closest("details:not([open]) > summary, .more")) setFollowing(false);
  };
  return { ref, onScroll, onClickCapture };
}

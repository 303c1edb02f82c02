// Shows one entry of the log.

import { h, useMemo } from "../libraries.js";
import { CallView } from "./call.js";
import { eventView } from "./event.js";
import { count, placeOf, when } from "./format.js";
import { Images } from "./images.js";
import { Markdown } from "./markdown.js";
import { Long } from "./text.js";
import { Button, Fold } from "./widgets.js";

/** @import {Item} from "../data/session.js" */
/** @import {Call, Entry, Progress} from "../data/types.js" */

/**
 * An entry is drawn again only when it has news. Live and asked are given only to the reply whose calls are under way.
 * @param {{session: string, item: Item, live?: Progress[], asked?: string, fork: (at: number) => void}} props
 */
export function EntryView({ session, item: { entry, results, last }, live, asked, fork }) {
  /** @type {(call: Call, i: number) => import("preact").ComponentChildren} */
  const callView = (call, i) => {
    const progress = live?.find((known) => !known.task && known.call.id === call.id);
    return h(CallView, { session, call, result: results?.[i] ?? progress?.result, output: progress && (progress.output ?? ""), asking: call.id === asked });
  };
  return useMemo(
    () =>
      h("li", { class: "entry", "data-type": entry.type, "data-kind": entry.kind },
        h("div", { class: "content" }, content(entry), h(Images, { session, images: entry.images }), entry.calls?.map(callView)),
        h("div", { class: "margin", title: when(entry.time) },
          h("time", { dateTime: new Date(entry.time).toISOString() }, when(entry.time)),
          h(Button, { class: "quiet", label: `Fork at entry ${entry.index}`, action: () => fork(last) }, "Fork"),
        ),
      ),
    [entry, results, last, live, asked],
  );
}

/** @param {Entry} entry */
function content(entry) {
  const text = entry.text || entry.commentary || "";
  switch (entry.type) {
    case "user":
      return entry.origin ? feedback(entry) : [h("span", { class: "offscreen" }, "User: "), h("p", { class: "said" }, h(Long, { text }))];
    case "assistant":
      return text && [h("span", { class: "offscreen" }, "Agent: "), h(Markdown, { text })];
    case "task":
      return text && [h("span", { class: "speaker" }, "Sub-agent"), h(Markdown, { text })];
    case "call":
      return null;
    case "compaction":
      return h(Fold, { class: "aside", summary: `The conversation was summarised at ${count(entry.tokensBefore ?? 0)} tokens`, body: () => h(Markdown, { text: entry.summary ?? "" }) });
    case "event":
      return eventView(entry);
    default:
      return h("p", { class: "event" }, entry.type);
  }
}

/**
 * feedback is what lode itself told the model.
 * @param {Entry} entry
 */
function feedback({ text = "", problems }) {
  const whole = () => h("pre", null, h(Long, { text }));
  return h("div", { class: problems ? "feedback failure" : "feedback" },
    h("span", { class: "speaker" }, problems ? "Verification failed" : "lode told the agent"),
    problems?.map((problem) => h("p", null, problem.file && h("code", null, placeOf(problem), " "), h(Long, { text: problem.text }))),
    problems ? h(Fold, { class: "aside", summary: "What lode told the agent", body: whole }) : whole(),
  );
}

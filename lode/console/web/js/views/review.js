// The approval of a publish. It shows the very tree that a yes would publish, or else offers no yes.

import * as orders from "../data/orders.js";
import { timeouts } from "../data/request.js";
import { h, useMemo, useRef } from "../libraries.js";
import { Files } from "./files.js";
import { plural, repositoryOf } from "./format.js";
import { isOnItsWay, usePoll, useSettled, useUser } from "./hooks.js";
import { LedgerView } from "./ledger.js";
import { Choice, Decline } from "./question.js";
import { Long, revealed } from "./text.js";
import { Button, hash, section, Trouble } from "./widgets.js";

/** @import {Source} from "../data/poll.js" */
/** @import {Pending, Review} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */

const gates = {
  passed: ["good", "The gate passed"],
  needs_grant: ["bad", "The gate refuses this. Approving allows what breaks a rule below."],
  unchecked: ["warn", "Not checked. If the session has a check, it runs after you approve."],
};

/** @param {{session: Session, pending: Pending, shown: boolean}} props */
export function ReviewPane({ session, pending, shown }) {
  const user = useUser();
  const route = `sessions/${session.id}/review`;
  const [polled] = usePoll(useMemo(() => {
    /** @type {Source<Review>} */
    const source = { load: (signal) => user.json(route, { signal, timeout: timeouts.slow }), pause: () => 10_000 };
    return shown ? source : undefined;
  }, [shown]));
  const review = polled.value?.id === pending.id ? polled.value : undefined;
  const fresh = session.current && polled.current;
  const approvable = useSettled(review?.tree) && fresh && review?.stale === false && review.tree === pending.question.tree;
  const decision = useRef(/** @type {HTMLElement | null} */ (null));

  return [
    h("div", { class: "scroller", tabIndex: 0, role: "region", "aria-label": "What would be published" },
      h("div", { class: "wide" },
        h(Button, { class: "skip", action: () => decision.current?.focus() }, "Go to the decision"),
        session.current && h(Trouble, { polled }),
        !review ? !polled.error && h("p", { class: "note" }, "Loading…")
        : review.stale ? h(Void, { session, pending })
        : h("div", { class: fresh ? "proposal" : "proposal stale" }, proposal(session, review, route)),
      ),
    ),
    h("section", { class: "decision", ref: decision, tabIndex: -1, "aria-label": "Decision" },
      review && !review.stale && caveat(review, fresh),
      h("div", { class: "actions" },
        h(Decline, { session, pending }),
        !review?.stale && h(Choice, { session, pending, answer: "yes", class: "primary", off: !approvable }, "Approve and publish"),
      ),
    ),
  ];
}

/** @param {Session} session @param {Review} review @param {string} route */
function proposal({ status }, review, route) {
  const [tone, verdict] = gates[review.gate ?? "unchecked"];
  const [subject] = review.message.split("\n", 1);
  const body = review.message.slice(subject.length).trim();
  const { branch, url } = status.source;
  return [
    h("header", null,
      h("p", { class: "note" }, "Tree ", hash(review.tree), url && [", for ", h("code", null, branch), " of ", h("code", { title: url }, repositoryOf(status))]),
      h("p", { class: "message" }, h("b", null, h(Long, { text: subject, as: revealed })), body && h(Long, { text: body, as: revealed })),
      h("p", { class: `gate ${tone}` }, verdict),
    ),
    review.ledger && section("Ledger", h(LedgerView, { ledger: review.ledger })),
    section(plural(review.total, "file"), h(Files, { changes: review, route })),
  ];
}

/** @param {Review} review @param {boolean} fresh */
function caveat({ files, total }, fresh) {
  if (!fresh) return h("p", { class: "note warn" }, "This may be out of date, so it cannot be approved yet.");
  const unseen = total - files.filter((file) => !file.cut && !file.large && !file.binary).length;
  return unseen > 0 && h("p", { class: "note warn" }, `Binary or cut short: ${plural(unseen, "file")}.`);
}

/** @param {{session: Session, pending: Pending}} props */
const Void = ({ session, pending }) =>
  h("div", { class: "card", role: "alert" },
    h("h2", null, "The files have changed since this was asked"),
    h("p", null, "The approval is void. The work can be judged again as it is now."),
    h("div", { class: "actions" },
      h(Button, { class: "primary", off: isOnItsWay(session, "renew", pending.id), action: () => session.place(orders.renew(session.id, pending.id)) }, "Review it again"),
    ),
  );

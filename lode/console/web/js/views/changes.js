// What a session has not published.

import * as orders from "../data/orders.js";
import { timeouts } from "../data/request.js";
import { h, useEffect, useMemo, useRef } from "../libraries.js";
import { Files } from "./files.js";
import { plural } from "./format.js";
import { isOnItsWay, usePoll, useUser } from "./hooks.js";
import { Button, Trouble } from "./widgets.js";

/** @import {Source} from "../data/poll.js" */
/** @import {Changes} from "../data/types.js" */
/** @import {Session} from "./hooks.js" */

/**
 * A diff costs the server some work, so it is asked for only while it is shown.
 * @param {{session: Session, shown: boolean}} props
 */
export function ChangesPane({ session, shown }) {
  const { id, status, current, place } = session;
  const user = useUser();
  const route = `sessions/${id}/changes`;
  const entries = useRef(0);
  entries.current = status.entries;
  const [polled, refresh] = usePoll(useMemo(() => {
    /** @type {Source<Changes & {entries: number}>} */
    const source = {
      load: async (signal) => ({ entries: entries.current, ...(await user.json(route, { signal, timeout: timeouts.slow })) }),
      pause: (changes) => (changes.entries === entries.current ? 10_000 : 1_000),
    };
    return shown ? source : undefined;
  }, [shown]));
  const behind = polled.value?.entries !== status.entries;
  useEffect(() => void (behind && polled.current && refresh()), [behind, current]);

  const changes = polled.error?.refused ? undefined : polled.value;
  const fresh = current && polled.current && !behind;
  const off = !current || isOnItsWay(session, "move");
  const tally = changes?.total ? `${plural(changes.total, "file")} changed, not yet published` : "There are no unpublished changes.";
  return h("div", { class: "wide" },
    h("div", { class: "actions" },
      h("p", { class: "tally note" }, fresh ? tally : changes ? "This may be out of date." : polled.error ? "" : "Loading…"),
      status.state === "idle" && [
        h(Button, { off, action: () => place(orders.move(id, "undo")) }, "Undo the last run"),
        h(Button, { off, action: () => place(orders.move(id, "redo")) }, "Redo"),
      ],
    ),
    (current || polled.error?.refused) && h(Trouble, { polled }),
    changes && h("div", { class: fresh ? undefined : "stale" }, h(Files, { changes, route })),
  );
}

// The whole page: the list of sessions, and what the address names, which is #/new or #/{session id}.

import { nameOf } from "../data/user.js";
import { h, useErrorBoundary, useLayoutEffect, useRef, useState } from "../libraries.js";
import { useOrders, UserContext, useStore, useUser } from "./hooks.js";
import { Inbox } from "./inbox.js";
import { SessionPage } from "./session.js";
import { SignIn, SignOut } from "./signin.js";
import { StartPage } from "./start.js";
import { ThemeButton } from "./theme.js";
import { Button } from "./widgets.js";

/** @import {Account} from "../data/account.js" */
/** @import {Status} from "../data/types.js" */

const icon = new URL("../../icon.svg", import.meta.url).href;

const sessionIn = (/** @type {string} */ hash) => /^#\/(\w{32})$/.exec(hash)?.[1];

/** @param {{account: Account}} props */
export function App({ account }) {
  const { user, needsToken, problem } = useStore(account);
  const [fault] = useErrorBoundary(reportError); // or the page would freeze, and look current
  if (fault) return h("p", { class: "alone trouble", role: "alert" }, `The console has failed (${fault}). Reload it: your drafts are kept.`);
  if (user) return h(UserContext.Provider, { key: nameOf(user.me), value: user }, h(Frame, { account }));
  if (needsToken) return h(SignIn, { account });
  return h("p", { class: "alone note", role: "status" }, problem ?? "", " Connecting…");
}

/** @param {{account: Account}} props */
function Frame({ account }) {
  const user = useUser();
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  const hash = useAddress(() => main.current?.focus());
  const id = sessionIn(hash);
  const [seen, setSeen] = useState(/** @type {Status | undefined} */ (undefined));

  return h("div", { class: id || hash === "#/new" ? "frame" : "frame home" },
    h("nav", { class: "sidebar", ref: list, "aria-label": "Sessions" },
      h(Button, { class: "skip", action: () => main.current?.focus() }, "Skip the list of sessions"),
      h("header", null,
        h("a", { class: "brand", href: "#/" }, h("img", { src: icon, alt: "", width: 22, height: 22 }), "lode"),
        h("a", { class: "button", href: "#/new" }, "New session"),
      ),
      h(Inbox, { selected: id, open: seen?.id === id ? seen : undefined }),
      h("footer", null, h(ThemeButton, null), user.hasToken && h(SignOut, { account })),
    ),
    h(Notices, { selected: id ?? (hash === "#/new" ? "" : undefined) }),
    h("main", { ref: main, tabIndex: -1 },
      id && h(Button, { class: "skip", action: () => list.current?.querySelector(/** @type {"a"} */ (".sessions a"))?.focus() }, "Go to the first session of the list"),
      id ? h(SessionPage, { key: id, id, seen: setSeen }) : h(StartPage, null),
    ),
  );
}

/**
 * useAddress returns the address. It leads on to a session that an order has made, and
 * away from one that it has deleted, unless the reader has gone elsewhere meanwhile.
 * @param {() => void} moved
 */
function useAddress(moved) {
  const { outbox } = useUser();
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => {
      setHash(location.hash);
      setTimeout(moved); // once the new page is shown
    };
    addEventListener("hashchange", follow);
    const unsubscribe = outbox.subscribe((deliveries) => {
      const { order, reply } = deliveries[deliveries.length - 1];
      if (order.session !== (sessionIn(location.hash) ?? "")) return;
      if (order.kind === "start" || order.kind === "fork") location.hash = `#/${reply.id}`;
      if (order.kind === "delete") location.hash = "#/";
    });
    return () => {
      removeEventListener("hashchange", follow);
      unsubscribe();
    };
  }, []);
  return hash;
}

/**
 * Notices tell of what would otherwise be lost unseen.
 * @param {{selected?: string}} props the session that is shown, or "" for the form
 */
function Notices({ selected }) {
  const { saved } = useUser();
  const refused = useOrders().find((order) => order.refusal && order.session !== selected);
  return h("div", { class: "notices" },
    refused && h("p", { class: "trouble", role: "alert" }, refused.refusal, " · ", h("a", { href: `#/${refused.session || "new"}` }, "Go there")),
    saved.unsaved.size > 0 && h("p", { class: "trouble", role: "alert" }, "The browser has no room to keep what you typed. It is lost if you leave before it is sent."),
  );
}

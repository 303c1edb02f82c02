// Asks for the token, and lets the user leave.

import { asRequestError } from "../data/request.js";
import { holdsAnything } from "../data/saved.js";
import { h, useLayoutEffect, useRef, useState } from "../libraries.js";
import { textField } from "./fields.js";
import { ownerName } from "./format.js";
import { useUser } from "./hooks.js";
import { Button, Confirm, submitting } from "./widgets.js";

/** @import {Account} from "../data/account.js" */

/** @param {{account: Account}} props */
export function SignIn({ account }) {
  const [token, setToken] = useState("");
  const [problem, setProblem] = useState(account.value.problem);
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  useLayoutEffect(() => form.current?.querySelector("input")?.focus(), []);
  const signIn = async () => {
    setProblem("");
    try {
      await account.signIn(token.trim());
    } catch (thrown) {
      const { status, message } = asRequestError(thrown);
      setProblem(status === 401 ? "The server refused that token." : message);
    }
  };
  return h("form", { class: "alone form", ref: form, onSubmit: submitting(signIn) },
    h("h1", null, "Sign in to lode"),
    h("p", { class: "note" }, "The token is kept until you sign out or close the console's last tab."),
    textField("Token", token, setToken, { type: "password", autocomplete: "off", required: true, pattern: "[ -~]+", title: "Only ASCII characters" }),
    problem && h("p", { class: "trouble", role: "alert" }, problem),
    h(Button, { class: "primary" }, "Sign in"),
    holdsAnything() && h("p", { class: "note" },
      "This browser keeps what was typed and not sent, for when the same user signs in. ",
      h(Button, { action: () => account.signOut() }, "Remove it"),
    ),
  );
}

/** @param {{account: Account}} props */
export function SignOut({ account }) {
  const { me, saved } = useUser();
  const [asking, setAsking] = useState(false);
  const act = () => account.signOut();
  const leave = () => ([...saved.value.keys()].some((name) => name !== "start") ? setAsking(true) : act());
  return [
    h(Button, { class: "quiet", action: leave }, "Sign out", me.owner && ` ${ownerName(me, me.owner)}`),
    asking && h(Confirm, { title: "Sign out?", note: "Your drafts, and what has not been sent yet, are removed.", verb: "Remove them and sign out", danger: true, act, close: () => setAsking(false) }),
  ];
}

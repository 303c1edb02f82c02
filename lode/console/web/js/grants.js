// The commands and hosts that a session needs no approval for.

import { el } from "./dom.js";
import { action } from "./notice.js";
import { revealed } from "./text.js";

/**
 * @typedef {{id: string, session?: string, tool?: string, command?: string, host?: string}} Grant
 * @param {Grant[]} grants
 * @param {(id: string) => Promise<void>} revoke
 */
export function grantsView(grants, revoke) {
  /** @param {Grant} grant */
  const item = ({ id, session, tool, command, host }) =>
    el(
      "li",
      {},
      el("div", {}, el("code", {}, revealed(host ?? command)), el("p", { class: "note" }, `${tool ?? "Host"}, in this ${session ? "session" : "project"}`)),
      el("button", { type: "button", class: "quiet", "aria-label": `Revoke ${host ?? command}`, click: action(() => revoke(id)) }, "Revoke"),
    );
  return grants.length > 0 && el("section", {}, el("h2", {}, "Grants"), el("ul", {}, grants.map(item)));
}

// All that the page can ask the server to change, as requests for the outbox.

/** @import {Message} from "./drafts.js" */
/** @import {Request} from "./outbox.js" */

/** @type {(kind: Request["kind"], session: string, label: string, route: string, body: object) => Request} */
const post = (kind, session, label, route, body) => ({ kind, session, label, method: "POST", path: `sessions/${session}/${route}`, body });

/** @type {(message: Message, settings: object, form: string) => Request} */
export const start = (message, settings, form) => ({
  kind: "start",
  session: "",
  label: "The new session",
  method: "POST",
  path: "sessions",
  body: { ...settings, message: message.text.trim() ? message.text : undefined, background: true, attended: true },
  message,
  form,
});

/** @type {(session: string, message: Message) => Request} */
export const say = (session, message) => ({ ...post("message", session, "Your message", "messages", { text: message.text }), message });

/** @type {(session: string, question: string, answer: string, label: string, message?: Message) => Request} */
export const answer = (session, id, answer, label, message) => ({ ...post("answer", session, label, "answer", { id, answer }), target: id, message });

/** @type {(session: string, question: string, reason: string, form: string) => Request} */
export const decline = (session, id, reason, form) => ({ ...answer(session, id, reason ? `no: ${reason}` : "no", "The decision to decline"), reason, form });

/** @type {(session: string, question: string) => Request} */
export const renew = (session, id) => ({ ...post("renew", session, "The request for a new review", "review", { id }), target: id });

/** @type {(session: string, changes: object, form: string) => Request} */
export const change = (session, changes, form) => ({
  ...post("settings", session, "The change of settings", "messages", { ...changes, controlOnly: true, text: "New settings." }),
  form,
});

/** @type {(session: string) => Request} */
export const abort = (session) => post("abort", session, "The abort", "abort", {});

/** @type {(session: string) => Request} */
export const dismiss = (session) => post("dismiss", session, "The dismissal", "dismiss", {});

/** @type {(session: string, way: "undo" | "redo") => Request} */
export const move = (session, way) => post("move", session, `The ${way}`, way, {});

/** @type {(session: string, at: number) => Request} */
export const fork = (session, at) => ({ ...post("fork", session, "The fork", "fork", { at }), target: String(at) });

/** @type {(session: string, id: string) => Request} */
export const withdraw = (session, id) => ({ kind: "withdraw", session, label: "The withdrawal", method: "DELETE", path: `sessions/${session}/queue/${id}`, target: id });

/** @type {(session: string, id: string) => Request} */
export const revoke = (session, id) => ({ kind: "revoke", session, label: "The revocation", method: "DELETE", path: `sessions/${session}/grants/${id}`, target: id });

/** @type {(session: string) => Request} */
export const remove = (session) => ({ kind: "delete", session, label: "The deletion", method: "DELETE", path: `sessions/${session}` });

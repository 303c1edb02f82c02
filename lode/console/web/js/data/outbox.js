// Delivers what a user asks of the server. An order is saved before it is sent, and is
// repeated under one retry key, also after a reload, until the server takes or refuses it.

import { newKey } from "./key.js";
import { dropPictures, upload } from "./pictures.js";
import { asRequestError, timeouts } from "./request.js";
import { Store } from "./store.js";

/** @import {Message} from "./drafts.js" */
/** @import {Options} from "./request.js" */
/** @import {Saved} from "./saved.js" */

/**
 * @typedef {object} Request
 * @property {"start" | "message" | "answer" | "renew" | "settings" | "withdraw" | "revoke" | "abort" | "dismiss" | "move" | "fork" | "delete"} kind
 * @property {string} session empty for a start
 * @property {string} label what it is, for the user
 * @property {"POST" | "DELETE"} method
 * @property {string} path
 * @property {object} [body] without the key and the pictures
 * @property {string} [target] the id of the question, queued message or grant that it is about
 * @property {Message} [message] what the user wrote for it
 * @property {string} [reason] what the user wrote to decline, which a refusal shows since its field may be gone
 * @property {string} [form] the name of what is saved only until it is delivered
 */

/**
 * @typedef {object} Course
 * @property {string} key
 * @property {number} placed
 * @property {string} [trouble] why the last attempt failed
 * @property {string} [refusal] a sentence on why there will be no other
 * @property {boolean} [delivered]
 */

/**
 * @typedef {Request & Course} Order
 * @typedef {{order: Order, at: number, reply: {id?: string}}} Delivery
 */

const retryPauses = [500, 1_000, 2_000, 4_000];
const takeover = 15_000; // milliseconds after which a tab helps with another's order, since that one may be closed
const perishable = ["abort", "dismiss", "move"]; // they might later meet another run than was meant
const shelfLife = 120_000;

/** @extends {Store<Delivery[]>} the latest that this tab has made */
export class Outbox extends Store {
  #saved;
  #call;
  #closed;

  /** @type {Map<string, AbortController>} by key, the orders that this tab is sending */
  #sending = new Map();

  /**
   * @param {Saved} saved
   * @param {(path: string, options: Options) => Promise<{id?: string}>} call
   * @param {AbortSignal} closed
   */
  constructor(saved, call, closed) {
    super([]);
    this.#saved = saved;
    this.#call = call;
    this.#closed = closed;
    const resume = () => {
      if (closed.aborted) return;
      for (const order of this.orders) void this.#deliver(order);
      setTimeout(resume, takeover);
    };
    resume();
  }

  /** The orders that are on their way or were refused, the oldest first. */
  get orders() {
    const orders = [...this.#saved.value].flatMap(([name, order]) => (name.startsWith("order:") ? [/** @type {Order} */ (order)] : []));
    return orders.sort((a, b) => a.placed - b.placed);
  }

  /** @param {Request} request */
  place(request) {
    const alike = this.orders.filter(({ kind, session }) => kind === request.kind && session === request.session);
    if (request.kind !== "message" && alike.some(({ target, refusal }) => target === request.target && !refusal)) return; // a second click
    // An earlier refusal is old news, unless it holds the only copy of what was typed.
    for (const order of alike) if (order.refusal && (order.form || !order.message)) this.remove(order);
    const placed = Math.max(Date.now(), (this.orders.at(-1)?.placed ?? 0) + 1); // in order, even if the clock is set back
    const order = { ...request, key: request.message?.key ?? newKey(), placed };
    this.#note(order, {});
    void this.#deliver(order);
  }

  /**
   * remove ends the attempts. An order that was not refused may have arrived all the same.
   * @param {Order} order
   */
  remove({ key }) {
    this.#sending.get(key)?.abort();
    this.#sending.delete(key);
    this.#saved.put(`order:${key}`, undefined);
  }

  /** @param {Order} order */
  async #deliver(order) {
    if (this.#sending.has(order.key)) return;
    const stop = new AbortController();
    this.#sending.set(order.key, stop);
    const signal = AbortSignal.any([stop.signal, this.#closed]);
    for (let failures = 0; !signal.aborted && this.#isOpen(order); ) {
      if (perishable.includes(order.kind) && Date.now() - order.placed > shelfLife) {
        this.#note(order, { refusal: `${order.label} could not be confirmed in time, and is no longer tried.` });
      } else if (!this.#hasToWait(order)) {
        try {
          this.#finish(order, await this.#send(order, signal, failures));
          break;
        } catch (thrown) {
          const { refused, message } = asRequestError(thrown);
          if (signal.aborted || !this.#isOpen(order)) break;
          this.#note(order, refused ? { refusal: `${order.label} was not taken: ${message}` } : { trouble: message });
          failures++;
        }
      }
      await new Promise((resolve) => setTimeout(resolve, retryPauses[Math.min(Math.max(failures - 1, 0), retryPauses.length - 1)]));
    }
    if (!stop.signal.aborted) this.#sending.delete(order.key);
  }

  /** @param {Order} order @param {Partial<Course>} news */
  #note(order, news) {
    this.#saved.put(`order:${order.key}`, { ...order, ...news });
  }

  /** @param {Order} order */
  #isOpen({ key }) {
    return this.orders.some((order) => order.key === key && !order.refusal);
  }

  /**
   * A message waits for the earlier messages, answers and settings of its session.
   * @param {Order} order
   */
  #hasToWait({ kind, session, placed }) {
    const ahead = (/** @type {Order} */ other) =>
      other.session === session && other.placed < placed && !other.refusal && ["message", "answer", "settings"].includes(other.kind);
    return kind === "message" && this.orders.some(ahead);
  }

  /** @param {Order} order @param {AbortSignal} signal @param {number} failures */
  async #send({ kind, key, method, path, body, message }, signal, failures) {
    const images = message?.pictures.length ? await Promise.all(message.pictures.map(upload)) : undefined;
    const keyed = body && { ...body, images, [path.endsWith("/messages") ? "messageKey" : "requestKey"]: key };
    // Giving up cancels the server's work, so each attempt leaves it more time.
    const timeout = (kind === "fork" || kind === "move" ? timeouts.slow : timeouts.quick) * Math.min(1 + failures, 4);
    try {
      return await this.#call(path, { method, body: keyed, signal, timeout });
    } catch (thrown) {
      if (method === "DELETE" && asRequestError(thrown).status === 404) return {}; // an earlier attempt arrived
      throw thrown;
    }
  }

  /** @param {Order} order @param {Delivery["reply"]} reply */
  #finish(order, reply) {
    this.set([...this.value.slice(-20), { order: { ...order, trouble: undefined, delivered: true }, reply, at: Date.now() }]);
    if (order.form) this.#saved.put(order.form, undefined);
    this.remove(order);
    void dropPictures(order.message?.pictures ?? []);
  }
}

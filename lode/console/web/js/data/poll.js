// Keeps something from the server up to date, and knows when it no longer is. A browser has six
// connections for all its tabs, so the page asks again and again, and never holds one open.

import { asRequestError, silence } from "./request.js";
import { Store } from "./store.js";

/** @import {RequestError} from "./request.js" */

const overdue = 10_000; // milliseconds after which an answer that has not come is missed
const expiry = 20_000; // the age at which a value is doubted, as it is when the computer wakes
const hiddenPause = 5_000;
const retryPauses = [250, 1_000, 2_000, 3_000];

/**
 * @template T
 * @typedef {object} Polled
 * @property {T} [value] the latest that the server gave
 * @property {number} asOf when it was asked for
 * @property {boolean} current whether it can be taken for the present
 * @property {RequestError} [error] why it cannot, unless the next answer is merely on its way
 */

/**
 * @template T
 * @typedef {object} Source
 * @property {(signal: AbortSignal, previous?: T) => Promise<T>} load
 * @property {(value: T) => number} pause milliseconds until the next load
 * @property {boolean} [whileHidden] go on in a tab that is not shown
 */

/**
 * @template T
 * @extends {Store<Polled<T>>}
 */
export class Poll extends Store {
  #wanted = false;
  #wake = () => {};

  constructor() {
    super({ asOf: 0, current: false });
  }

  /** refresh has a load begin as soon as the one in progress, if any, has ended. */
  refresh = () => {
    this.#wanted = true;
    this.#wake();
  };

  /**
   * @param {Source<T>} source
   * @returns {() => void} a function that stops the polling
   */
  start(source) {
    const stopping = new AbortController();
    const { signal } = stopping;
    for (const event of ["online", "focus", "visibilitychange"]) addEventListener(event, this.refresh, { signal });
    void this.#run(source, signal);
    return () => {
      stopping.abort();
      this.#wake();
      this.#doubt();
    };
  }

  /** @param {Source<T>} source @param {AbortSignal} signal */
  async #run({ load, pause, whileHidden }, signal) {
    for (let failures = 0; !signal.aborted; ) {
      this.#wanted = false;
      const asOf = Date.now();
      if (!document.hidden && asOf - this.value.asOf > expiry) this.#doubt(this.value.error);
      const alarm = setTimeout(() => signal.aborted || this.#doubt(silence()), overdue);
      let wait;
      try {
        const value = await load(signal, this.value.value);
        if (signal.aborted) return;
        this.set({ value, asOf, current: true });
        [failures, wait] = [0, pause(value)];
      } catch (thrown) {
        if (signal.aborted) return;
        const error = asRequestError(thrown);
        // One quick failure, as on a connection that a proxy has just closed, is not worth a warning.
        if (failures > 0 || error.refused || Date.now() - asOf > 2_000) this.#doubt(error);
        wait = error.refused ? overdue : retryPauses[Math.min(failures++, retryPauses.length - 1)];
      } finally {
        clearTimeout(alarm);
      }
      if (!this.#wanted) await this.#sleep(document.hidden ? Math.max(wait, hiddenPause) : wait);
      while (document.hidden && !whileHidden && !signal.aborted) await this.#sleep(expiry);
    }
  }

  /** @param {RequestError} [error] */
  #doubt(error) {
    this.set({ ...this.value, current: false, error });
  }

  /** @param {number} ms @returns {Promise<void>} */
  #sleep(ms) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

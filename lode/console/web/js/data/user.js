import { Outbox } from "./outbox.js";
import { asRequestError, decode, request } from "./request.js";
import { Saved } from "./saved.js";

/** @import {Options} from "./request.js" */
/** @import {Me} from "./types.js" */

export const nameOf = (/** @type {Me} */ me) => JSON.stringify([me.owner, me.admin]);

/** A User holds all that belongs to whoever is signed in. None of it is used again after close. */
export class User {
  #closing = new AbortController();
  #token;
  #rejected;

  /**
   * @param {Me} me
   * @param {string | undefined} token
   * @param {() => void} rejected is called if the server no longer takes the token
   */
  constructor(me, token, rejected) {
    this.me = me;
    this.hasToken = Boolean(token);
    this.#token = token;
    this.#rejected = rejected;
    this.saved = new Saved(me.owner ?? "", this.#closing.signal);
    this.outbox = new Outbox(this.saved, (path, options) => this.json(path, options), this.#closing.signal);
  }

  /** @param {string} path @param {Options} options */
  async blob(path, options) {
    try {
      return await request(path, { ...options, token: this.#token });
    } catch (thrown) {
      if (asRequestError(thrown).status === 401 && !this.#closing.signal.aborted) this.#rejected();
      throw thrown;
    }
  }

  /** @param {string} path @param {Options} options */
  async json(path, options) {
    return decode(await this.blob(path, options));
  }

  close() {
    this.#closing.abort();
  }
}

// What a user has typed and the server does not have yet. It is in the browser's storage, which all their tabs share.

import { parse } from "./json.js";
import { clearPictures } from "./pictures.js";
import { apiURL } from "./request.js";
import { Store } from "./store.js";

/** Servers under two paths of one origin share the storage. */
export const scope = `lode:${apiURL.pathname}:`;

const keysFrom = (/** @type {string} */ prefix) => Object.keys(localStorage).filter((key) => key.startsWith(prefix));

/** Whether anyone has left something here. */
export const holdsAnything = () => keysFrom(`${scope}saved:`).length > 0;

/** forgetEveryone removes all that was saved. */
export function forgetEveryone() {
  for (const key of keysFrom(scope)) localStorage.removeItem(key);
  void clearPictures();
}

/** @extends {Store<ReadonlyMap<string, unknown>>} */
export class Saved extends Store {
  #prefix;
  #closed;

  /** @type {Set<string>} the names that the storage had no room for, which last until the page is left */
  unsaved = new Set();

  /**
   * What another user left behind is removed.
   * @param {string} user
   * @param {AbortSignal} closed
   */
  constructor(user, closed) {
    const prefix = `${scope}saved:${encodeURIComponent(user)}:`;
    const others = keysFrom(`${scope}saved:`).filter((key) => !key.startsWith(prefix));
    for (const key of others) localStorage.removeItem(key);
    if (others.length > 0) void clearPictures();

    super(new Map(keysFrom(prefix).map((key) => [key.slice(prefix.length), parse(localStorage.getItem(key) ?? "")])));
    this.#prefix = prefix;
    this.#closed = closed;
    const follow = (/** @type {StorageEvent} */ { key }) => {
      if (key?.startsWith(prefix)) this.#keep(key.slice(prefix.length), parse(localStorage.getItem(key) ?? ""));
    };
    addEventListener("storage", follow, { signal: closed });
  }

  /**
   * @param {string} name
   * @param {unknown} value undefined removes it
   */
  put(name, value) {
    if (this.#closed.aborted) return;
    this.unsaved.delete(name);
    try {
      if (value === undefined) localStorage.removeItem(this.#prefix + name);
      else localStorage.setItem(this.#prefix + name, JSON.stringify(value));
    } catch {
      this.unsaved.add(name);
    }
    this.#keep(name, value);
  }

  /** @param {string} name @param {unknown} value */
  #keep(name, value) {
    const next = new Map(this.value);
    if (value === undefined) next.delete(name);
    else next.set(name, value);
    this.set(next);
  }
}

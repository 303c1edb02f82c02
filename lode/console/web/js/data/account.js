// Who is signed in, in all of a browser's tabs at once.
//
// The token is only in each tab's session storage, and a tab that lacks it asks the others.
// Local storage has a random mark for the present sign-in, and a token with another mark is void.

import { parse } from "./json.js";
import { newKey } from "./key.js";
import { Poll } from "./poll.js";
import { decode, request } from "./request.js";
import { forgetEveryone, scope } from "./saved.js";
import { Store } from "./store.js";
import { nameOf, User } from "./user.js";

/** @import {Polled} from "./poll.js" */
/** @import {Me} from "./types.js" */
/** @typedef {{token: string, mark: string}} Credential */
/** @typedef {{user?: User, needsToken?: boolean, problem?: string}} Standing */

const storageKey = `${scope}sign-in`;
const currentMark = () => localStorage.getItem(storageKey);

/** @type {(token?: string, signal?: AbortSignal) => Promise<Me>} */
const whoIs = async (token, signal) => decode(await request("me", { token, signal }));

/** @extends {Store<Standing>} */
export class Account extends Store {
  #tabs = new BroadcastChannel(scope);
  #mark = currentMark();
  #disconnect = () => {};

  constructor() {
    super({});
    this.#tabs.onmessage = ({ data }) => this.#hear(data);
    for (const event of ["storage", "pageshow", "visibilitychange"]) {
      addEventListener(event, () => this.#mark === currentMark() || this.#connect());
    }
    this.#connect();
  }

  /**
   * signIn fails if the server does not take the token.
   * @param {string} token
   */
  async signIn(token) {
    await whoIs(token);
    const mark = newKey();
    sessionStorage.setItem(storageKey, JSON.stringify({ token, mark }));
    localStorage.setItem(storageKey, mark);
    this.#connect();
  }

  /** signOut also removes what was typed. */
  signOut() {
    this.#leave(forgetEveryone);
  }

  /** What was typed outlasts a token, which may only have expired. It goes if someone else signs in. */
  #rejected = () => this.#leave(() => localStorage.removeItem(storageKey), "The server no longer takes your token.");

  /** @param {() => void} forget @param {string} [problem] */
  #leave(forget, problem) {
    this.#close();
    if (this.#mark === currentMark()) forget(); // or it is someone else's by now
    this.#connect(problem);
  }

  /** @returns {Credential | undefined} */
  get #credential() {
    const credential = parse(sessionStorage.getItem(storageKey) ?? "");
    return credential?.mark === currentMark() ? credential : undefined;
  }

  /** @param {Credential | "wanted"} message */
  #hear(message) {
    if (message === "wanted") {
      if (this.#credential) this.#tabs.postMessage(this.#credential);
    } else if (!this.#credential && message.mark === currentMark()) {
      sessionStorage.setItem(storageKey, JSON.stringify(message));
      this.#connect();
    }
  }

  /** @param {string} [problem] */
  #connect(problem) {
    this.#close();
    this.set({ problem });
    this.#mark = currentMark();
    const token = this.#credential?.token;
    if (!token) {
      sessionStorage.removeItem(storageKey);
      this.#tabs.postMessage("wanted");
    }
    // It goes on asking, since a login in front of the server can change the user unseen.
    /** @type {Poll<Me>} */
    const poll = new Poll();
    const unsubscribe = poll.subscribe((polled) => this.#take(polled, token, problem));
    const stop = poll.start({ load: (signal) => whoIs(token, signal), pause: () => 10_000, whileHidden: true });
    this.#disconnect = () => {
      unsubscribe();
      stop();
    };
  }

  /** @param {Polled<Me>} polled @param {string} [token] @param {string} [problem] */
  #take({ value: me, current, error }, token, problem) {
    const { user } = this.value;
    if (error?.status === 401) {
      this.#disconnect();
      if (user || token) this.#rejected();
      else this.set({ needsToken: true, problem });
    } else if (!me || !current) {
      if (!user && error) this.set({ problem: error.message });
    } else if (!user) {
      this.set({ user: new User(me, token, this.#rejected) });
    } else if (nameOf(user.me) !== nameOf(me)) {
      this.#connect();
    } else {
      user.me = me;
    }
  }

  #close() {
    this.#disconnect();
    if (!this.value.user) return;
    this.value.user.close();
    history.replaceState(null, "", "#/");
  }
}

// The list of sessions.

/** @import {Source} from "./poll.js" */
/** @import {Found, Status} from "./types.js" */
/** @import {User} from "./user.js" */
/** @typedef {{q: string, state: string, repo: string, owner: string}} Filter */

const longestPage = 500;

/**
 * inbox is the first so many sessions that pass a filter.
 * @type {(user: User, filter: Filter, wanted: number) => Source<Found>}
 */
export const inbox = (user, filter, wanted) => ({
  async load(signal) {
    /** @type {Map<string, Status>} a session that changes between two pages can be in both */
    const sessions = new Map();
    for (let cursor = ""; ; ) {
      const limit = String(Math.min(wanted - sessions.size, longestPage));
      /** @type {Found} */
      const page = await user.json(`sessions?${new URLSearchParams({ ...filter, limit, cursor })}`, { signal });
      for (const status of page.sessions) sessions.set(status.id, status);
      if (!page.next || sessions.size >= wanted) return { ...page, sessions: [...sessions.values()] };
      cursor = page.next;
    }
  },
  pause: () => 3_000,
  whileHidden: true, // for the count in the tab's title
});

// One session: its status, the end of its log, and what is ahead of the log.

/** @import {Source} from "./poll.js" */
/** @import {Entry, Live, Result, Status} from "./types.js" */
/** @import {User} from "./user.js" */

export const pageOfEntries = 400;

export const isBusy = (/** @type {Status} */ { state }) => state === "opening" || state === "running";

/** firstOf is the index at which the entries that were fetched begin. */
export const firstOf = (/** @type {Entry[]} */ entries) => entries[0]?.index ?? 0;

/**
 * session keeps the entries that it has fetched, and fetches earlier ones back to the index that from returns.
 * @type {(user: User, id: string, from: () => number) => Source<Live>}
 */
export const session = (user, id, from) => ({
  async load(signal, previous) {
    const had = previous?.entries ?? [];
    const after = firstOf(had) + had.length;
    /** @type {Live} */
    const live = await user.json(`sessions/${id}/live?after=${after}&last=${pageOfEntries}`, { signal });
    let entries = had;
    if (live.entries.length > 0) entries = firstOf(live.entries) === after ? [...had, ...live.entries] : live.entries;

    const end = firstOf(entries);
    if (from() < end) {
      const start = Math.max(0, end - pageOfEntries);
      const earlier = await user.json(`sessions/${id}/messages?after=${start}&limit=${end - start}`, { signal });
      entries = [...earlier.entries, ...entries];
    }
    return { ...live, entries };
  },
  pause: (live) => (from() < firstOf(live.entries) ? 0 : isBusy(live.session) ? 400 : 1_500),
  whileHidden: true,
});

/**
 * An Item is an entry with the results of its calls, as far as the log has them.
 * @typedef {object} Item
 * @property {Entry} entry
 * @property {(Result | undefined)[]} [results] in the order of the calls
 * @property {number} last the index of the last entry that belongs to it
 * @property {boolean} [open] whether more results are to come
 */

/** @type {(entries: Entry[]) => Item[]} */
export function itemsOf(entries) {
  /** @type {Item[]} */
  const items = [];
  /** @type {Item | undefined} */
  let reply;
  for (const entry of entries) {
    const { type, index, results, ended } = entry;
    if (type === "tool_results") {
      if (reply) Object.assign(reply, { results, last: index, open: false });
      continue;
    }
    if (ended && reply?.open) {
      const earlier = reply.results;
      reply.results = reply.entry.calls?.map((call, i) => earlier?.[i] ?? ended.find(({ id }) => id === call.id));
    }
    const item = { entry, last: index, results, open: type === "assistant" && Boolean(entry.calls?.length) };
    if (type === "assistant") reply = item;
    items.push(item);
  }
  return items;
}

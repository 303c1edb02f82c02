// How views read the data layer.

import { Draft } from "../data/drafts.js";
import { Poll } from "../data/poll.js";
import { createContext, useContext, useLayoutEffect, useMemo, useState } from "../libraries.js";

/** @import {Order, Request} from "../data/outbox.js" */
/** @import {Polled, Source} from "../data/poll.js" */
/** @import {Store} from "../data/store.js" */
/** @import {Status} from "../data/types.js" */
/** @import {User} from "../data/user.js" */

/**
 * What all the parts of a session's page know.
 * @typedef {object} Session
 * @property {string} id
 * @property {Status} status
 * @property {boolean} current whether the status can be taken for the present
 * @property {Order[]} orders those that the status does not reflect yet
 * @property {(request: Request) => void} place
 */

export const UserContext = createContext(/** @type {User} */ ({}));
export const useUser = () => useContext(UserContext);

/**
 * @template T
 * @param {Store<T>} store
 */
export function useStore(store) {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => {
    setSeen(store.value);
    return store.subscribe(setSeen);
  }, [store]);
  return store.value;
}

/**
 * usePoll polls while there is a source, which must be memoized. The last value outlasts its source, but is not current.
 * @template T
 * @param {Source<T> | undefined} source
 * @returns {[Polled<T>, () => void]} and a function that refreshes it
 */
export function usePoll(source) {
  const poll = useMemo(() => /** @type {Poll<T>} */ (new Poll()), []);
  useLayoutEffect(() => source && poll.start(source), [source]);
  return [useStore(poll), poll.refresh];
}

/**
 * useForm is state that outlasts the page. Only the fields that were edited are saved.
 * @template {object} T
 * @param {string} name
 * @param {T} defaults
 * @returns {[T, (change: Partial<T>) => void, Partial<T>]} the fields, a function that edits them, and the edits
 */
export function useForm(name, defaults) {
  const { saved } = useUser();
  useStore(saved);
  const edits = () => /** @type {Partial<T>} */ (saved.value.get(name) ?? {});
  return [{ ...defaults, ...edits() }, (change) => saved.put(name, { ...edits(), ...change }), edits()];
}

/** @param {string} session */
export function useDraft(session) {
  const { saved } = useUser();
  useStore(saved);
  return useMemo(() => new Draft(saved, session), [session]);
}

export function useOrders() {
  const { saved, outbox } = useUser();
  useStore(saved);
  return outbox.orders;
}

/**
 * isOnItsWay reports whether such an order has been given, and not refused.
 * @type {(session: Session, kind: Order["kind"], target?: string) => boolean}
 */
export const isOnItsWay = ({ orders }, kind, target) => orders.some((order) => order.kind === kind && order.target === target && !order.refusal);

/**
 * useSettled is false for a moment after value changes, so that a click meant for the old thing cannot meet the new.
 * @param {unknown} value
 */
export function useSettled(value) {
  const [settled, setSettled] = useState(/** @type {unknown} */ (null));
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(value), 600);
    return () => clearTimeout(timer);
  }, [value]);
  return settled === value;
}

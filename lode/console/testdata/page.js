// Runs in each tab before the console does, and gives the tests a clock and a few helpers.
(() => {
  // The page's clock stands still unless a test moves it, so that a slow machine changes nothing, and a tab that nobody waits for costs nothing.
  // Its pauses end while a test waits for the tab. Its timeouts, which are all 5 s or more, end only when a test lets that much time pass.
  const { setTimeout: realSet, clearTimeout: realClear } = window;
  /** @typedef {{now: number, timers: Map<number, {due: number, fire: () => void}>}} Clock */
  /** @type {Clock[]} */
  const [pauses, timeouts] = [{ now: 0, timers: new Map() }, { now: 0, timers: new Map() }];
  let [date, lastID] = [Date.now(), 0];
  Date.now = () => ++date + timeouts.now;

  /** @param {Clock} clock @param {number} ms */
  function advance(clock, ms) {
    clock.now += ms;
    for (const [id, { due, fire }] of [...clock.timers]) if (due <= clock.now && clock.timers.delete(id)) fire();
    return true;
  }

  /**
   * all returns only what is displayed.
   * @param {string} selector
   */
  const all = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility({ visibilityProperty: true }));

  /** @param {Element & {labels?: NodeList}} element */
  const nameOf = (element) => (element.ariaLabel ?? (element.labels?.[0] ?? element).textContent ?? "").trim();

  /**
   * control returns the one with that name, or else the first whose name starts so.
   * @param {string} label
   */
  function control(label) {
    const controls = all(document.querySelector("dialog[open]") ? "dialog button" : "a, button, input, select, textarea, summary");
    return controls.find((element) => nameOf(element) === label) ?? controls.find((element) => nameOf(element).startsWith(label));
  }

  /** @type {Element | undefined} */
  let aimedAt;
  let landed = false;
  const referee = (/** @type {MouseEvent} */ click) => {
    if (!aimedAt || !click.isTrusted || landed) return;
    landed = aimedAt.contains(/** @type {Node} */ (click.target)) && aimedAt.ariaDisabled !== "true";
    if (landed) return;
    click.preventDefault();
    click.stopPropagation();
  };
  addEventListener("click", referee, true);

  Object.assign(window, {
    all,
    control,
    nameOf,

    /** @param {() => void} fire */
    setTimeout(fire, ms = 0) {
      if (ms < 200) return realSet(fire, ms);
      const clock = ms < 5_000 ? pauses : timeouts;
      clock.timers.set(--lastID, { due: clock.now + ms, fire });
      return lastID;
    },

    /** @param {number} id */
    clearTimeout: (id) => pauses.timers.delete(id) || timeouts.timers.delete(id) || realClear(id),

    passPauses: (/** @type {number} */ ms) => advance(pauses, ms),
    passTime: (/** @type {number} */ ms) => advance(timeouts, ms),

    /**
     * aim returns the middle of a control. A click that then misses it, or finds it off, has no effect.
     * @param {string} label
     */
    aim(label) {
      [aimedAt, landed] = [control(label), false];
      if (!aimedAt || aimedAt.ariaDisabled === "true") throw new Error("it is missing or off");
      aimedAt.scrollIntoView({ block: "nearest" });
      const { x, y, width, height } = aimedAt.getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2 };
    },

    hasLanded() {
      aimedAt = undefined;
      return landed;
    },
  });
})();

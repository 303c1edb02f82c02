// Runs in each tab before the console does, and gives the tests a clock and a few helpers.
(() => {
  // The page's timeouts, which are all 5 s or more, end only when a test lets that much time pass. Its pauses are shortened.
  const { setTimeout: realSet, clearTimeout: realClear } = window;
  const realNow = Date.now;
  /** @type {Map<number, {due: number, fire: () => void}>} */
  const timeouts = new Map();
  let [passed, lastID, haste] = [0, 0, 3];
  Date.now = () => realNow() + passed;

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
      if (ms < 5_000) return realSet(fire, ms / haste);
      timeouts.set(--lastID, { due: passed + ms, fire });
      return lastID;
    },

    /** @param {number} id */
    clearTimeout: (id) => timeouts.delete(id) || realClear(id),

    keepRealPace: () => Boolean((haste = 1)),

    /** @param {number} ms */
    passTime(ms) {
      passed += ms;
      for (const [id, { due, fire }] of [...timeouts]) if (due <= passed && timeouts.delete(id)) fire();
      return true;
    },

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

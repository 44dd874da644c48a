// Runs in the page before its own scripts. Time then stands still until a check moves it, and
// chance is seeded, so that a check takes moments and fails the same way twice.

{
  const FRAME_MS = 1000 / 60;
  /** Longer jumps are not painted, which is most of what a frame costs. */
  const LONGEST_PAINTED_MS = 1000;
  const realFrame = requestAnimationFrame.bind(window);
  const page = /** @type {any} */ (window);
  const epoch = Date.now();
  let [now, issued, seed, isPainting] = [0, 0, 1, true];
  /** @type {Map<number, FrameRequestCallback>} */
  const frames = new Map();
  /** @type {Map<number, { due: number, period: number | null, call: () => void }>} */
  const timers = new Map();

  const timer =
    (/** @type {boolean} */ repeats) =>
    (/** @type {Function} */ callback, delay = 0, /** @type {unknown[]} */ ...rest) => {
      const ms = Math.max(1, Number(delay) || 0);
      timers.set(++issued, {
        due: now + ms,
        period: repeats ? ms : null,
        call: () => callback(...rest),
      });
      return issued;
    };
  [page.setTimeout, page.setInterval] = [timer(false), timer(true)];
  page.clearTimeout = page.clearInterval = (/** @type {number} */ id) => timers.delete(id);
  page.requestAnimationFrame = (/** @type {FrameRequestCallback} */ callback) => {
    frames.set(++issued, callback);
    return issued;
  };
  page.cancelAnimationFrame = (/** @type {number} */ id) => frames.delete(id);
  performance.now = () => now;
  Date.now = () => epoch + Math.floor(now);
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  if (location.protocol === "https:")
    [localStorage, sessionStorage].forEach((storage) => storage.clear());

  // These never throw for bad numbers. Those that do, such as gradients and arcs, still run.
  for (const name of ["fill", "stroke", "fillRect", "strokeRect", "fillText", "strokeText"]) {
    const context = /** @type {any} */ (CanvasRenderingContext2D.prototype);
    const paint = context[name];
    context[name] = function (/** @type {unknown[]} */ ...rest) {
      if (isPainting || !this.canvas.isConnected) paint.apply(this, rest);
    };
  }

  /** @param {() => void} call */
  const guarded = (call) => {
    try {
      call();
    } catch (error) {
      reportError(error);
    }
  };

  const tick = () => {
    now += FRAME_MS;
    for (const [id, own] of [...timers]) {
      while (timers.has(id) && own.due <= now) {
        if (own.period === null) timers.delete(id);
        own.due += own.period ?? 0;
        guarded(own.call);
      }
    }
    for (const [id, callback] of [...frames]) if (frames.delete(id)) guarded(() => callback(now));
  };

  page.__forge = {
    /**
     * @param {number} ms
     * @param {() => unknown} isEnough Asked every tenth of a second.
     */
    async advance(ms, isEnough = () => false) {
      isPainting = ms <= LONGEST_PAINTED_MS;
      for (let frame = 1; frame * FRAME_MS <= ms; frame++) {
        tick();
        // Lets the game's promises go on.
        await null;
        if (frame % 6 === 0 && isEnough()) break;
      }
      isPainting = true;
    },
    /** Waits until the browser has delivered what it holds, such as the click of a tap. */
    settle: () => new Promise((done) => realFrame(() => realFrame(done))),
  };
}

// This script runs in the page under test (a web page that a model wrote) before the page's own
// scripts. It stops the page's clock until a check advances it, and it seeds `Math.random`. This
// makes the checks fast and repeatable.

{
  const FRAME_MS = 1000 / 60;
  /** Canvas drawing is slow, so it is skipped during an `advance` by more than this time. */
  const MAX_PAINTED_MS = 1000;
  const realFrame = requestAnimationFrame.bind(window);
  const page = /** @type {any} */ (window);
  const epoch = Date.now();
  let [now, lastId, seed, isPainting] = [0, 0, 1, true];
  /** @type {Map<number, FrameRequestCallback>} */
  const frames = new Map();
  /** @type {Map<number, { due: number, period: number | null, call: () => void }>} */
  const timers = new Map();

  const timer =
    (/** @type {boolean} */ repeats) =>
    (/** @type {Function} */ callback, delay = 0, /** @type {unknown[]} */ ...rest) => {
      const ms = Math.max(1, Number(delay) || 0);
      timers.set(++lastId, {
        due: now + ms,
        period: repeats ? ms : null,
        call: () => callback(...rest),
      });
      return lastId;
    };
  [page.setTimeout, page.setInterval] = [timer(false), timer(true)];
  page.clearTimeout = page.clearInterval = (/** @type {number} */ id) => timers.delete(id);
  page.requestAnimationFrame = (/** @type {FrameRequestCallback} */ callback) => {
    frames.set(++lastId, callback);
    return lastId;
  };
  page.cancelAnimationFrame = (/** @type {number} */ id) => frames.delete(id);
  performance.now = () => now;
  Date.now = () => epoch + Math.floor(now);
  // This is the MINSTD random number generator.
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  // Data saved by an earlier check is cleared. This script also runs in blank pages, so the
  // condition selects the page under test, which alone is served over https.
  if (location.protocol === "https:")
    [localStorage, sessionStorage].forEach((storage) => storage.clear());

  // The slow canvas drawing calls are wrapped so that they can be skipped. Only calls that never
  // throw on bad numbers are wrapped. Calls that can throw, such as gradients and arcs, always run,
  // so that the checks still see their errors.
  for (const name of ["fill", "stroke", "fillRect", "strokeRect", "fillText", "strokeText"]) {
    const context = /** @type {any} */ (CanvasRenderingContext2D.prototype);
    const paint = context[name];
    context[name] = function (/** @type {unknown[]} */ ...rest) {
      // A canvas outside the document may be a sprite that is drawn only once, so it is painted.
      if (isPainting || !this.canvas.isConnected) paint.apply(this, rest);
    };
  }

  /** @param {() => void} call */
  const callAndReportErrors = (call) => {
    try {
      call();
    } catch (error) {
      reportError(error);
    }
  };

  const tick = () => {
    now += FRAME_MS;
    for (const [id, pending] of [...timers]) {
      while (timers.has(id) && pending.due <= now) {
        if (pending.period === null) timers.delete(id);
        pending.due += pending.period ?? 0;
        callAndReportErrors(pending.call);
      }
    }
    for (const [id, callback] of [...frames])
      if (frames.delete(id)) callAndReportErrors(() => callback(now));
  };

  page.__forge = {
    /**
     * Advances the clock frame by frame, running the timers and animation callbacks that are due.
     * @param {number} ms
     * @param {() => unknown} shouldStop Called every 100 ms of page time. Returns true to stop.
     */
    async advance(ms, shouldStop = () => false) {
      isPainting = ms <= MAX_PAINTED_MS;
      for (let frame = 1; frame * FRAME_MS <= ms; frame++) {
        tick();
        // Yielding here lets the game's pending promise callbacks run.
        await null;
        // Six frames are 100 ms.
        if (frame % 6 === 0 && shouldStop()) break;
      }
      isPainting = true;
    },
    /** Waits until the browser has delivered pending events, such as the click after a tap. */
    settle: () => new Promise((done) => realFrame(() => realFrame(done))),
  };
}

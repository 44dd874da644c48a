/** The clock controls that `clock.js` installs in the page under test, which a model wrote. */
declare const __forge: {
  advance(ms: number, shouldStop?: () => unknown): Promise<void>;
  settle(): Promise<unknown>;
};

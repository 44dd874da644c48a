/** In the game's page, from `clock.js`. */
declare const __forge: {
  advance(ms: number, isEnough?: () => unknown): Promise<void>;
  settle(): Promise<unknown>;
};

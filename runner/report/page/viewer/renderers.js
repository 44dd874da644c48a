// The renderer of each game. A game's own script adds it, under the game's name in the record.

/** @type {Map<string, Renderer>} */
const RENDERERS = new Map();

/**
 * @param {string} game
 * @returns {Renderer}
 */
function rendererOf(game) {
  const renderer = RENDERERS.get(game);
  if (!renderer) throw new Error(`There is no script for the game ${game}.`);
  return renderer;
}

/**
 * @param {string} game
 * @returns {Side[]} The sides, in seat order.
 */
function sidesOf(game) {
  return [...rendererOf(game).sides.keys()];
}

/**
 * @param {Diagram} frame
 * @param {string} name
 * @param {number} index The place of that square in the position.
 * @returns {boolean} Whether the player tried the square in vain, or wrote it down wrongly.
 */
function isWrongSquare(frame, name, index) {
  const isRejected = frame.attempts.some(
    (attempt) => attempt.verdict === "illegal" && attempt.move?.toLowerCase() === name,
  );
  return isRejected || (Boolean(frame.read) && frame.read?.[index] !== frame.position[index]);
}

// The renderer of each game, which draws its board and names its sides. Each game's script
// registers its renderer under the name that a run's saved results use for the game.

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
 * @param {string} name The name of a square, in lower case.
 * @param {number} index The index of that square in the position string.
 * @returns {boolean} Whether the player tried an illegal move on the square, or got the square
 *   wrong when it was asked to write down the board.
 */
function isWrongSquare(frame, name, index) {
  const isRejected = frame.attempts.some(
    (attempt) => attempt.verdict === "illegal" && attempt.move?.toLowerCase() === name,
  );
  return isRejected || (Boolean(frame.read) && frame.read?.[index] !== frame.position[index]);
}

// Helpers for a `Grade`, which holds a score for each legal move of a position. The scores come
// from the game's evaluator, such as an engine's search.

/**
 * @param {number} score
 * @returns {string}
 */
function signed(score) {
  const whole = Math.round(score);
  return whole > 0 ? `+${whole}` : whole < 0 ? `−${-whole}` : "0";
}

/**
 * @param {Grade} grade
 * @returns {number}
 */
function bestScore(grade) {
  return Math.max(...Object.values(grade.scores));
}

/**
 * @param {Grade} grade
 * @param {string | null} played This move is returned if it ties for the best score.
 * @returns {string | undefined}
 */
function bestMove(grade, played) {
  const best = bestScore(grade);
  return [played ?? "", ...Object.keys(grade.scores)].find((move) => grade.scores[move] === best);
}

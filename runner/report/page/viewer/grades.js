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

/**
 * Returns the lead of `side` at each position of a game between two sides. A pass and the final
 * position have no score, so they repeat the lead after the previous move.
 * @param {Side} side
 * @param {Frame[]} frames
 * @param {ReplaySet["grades"]} grades
 * @returns {number[]}
 */
function leadsOf(side, frames, grades) {
  let lead = 0;
  return frames.map((frame) => {
    const grade = frame.side === null ? undefined : grades[frame.position];
    if (grade === undefined) return lead;
    const sign = frame.side === side ? 1 : -1;
    lead = sign * (grade.scores[frame.move ?? ""] ?? bestScore(grade));
    return sign * bestScore(grade);
  });
}

/**
 * Returns the graph of the first side's lead, or undefined if grades are missing.
 * @param {[Side, Side]} sides
 * @param {number} minRange The graph covers at least this lead, so that a close game looks close.
 * @param {Frame[]} frames
 * @param {ReplaySet["grades"]} grades
 * @returns {GraphData | undefined}
 */
function leadChart([first, second], minRange, frames, grades) {
  if (frames.some(({ by, position }) => by === "player" && !grades[position])) return undefined;
  const values = leadsOf(first, frames, grades);
  const maxLead = Math.max(minRange, ...values.map(Math.abs));
  return {
    label: t(`${sideWord(first)}'s lead through the game`, `${sideWord(first)}から見た形勢の推移`),
    values,
    range: [-maxLead, maxLead],
    ends: [`${sideWord(second)} ${signed(maxLead)}`, `${sideWord(first)} ${signed(maxLead)}`],
  };
}

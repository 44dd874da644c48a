// Lets a person try a mistake again on the game's board. The review has graded every legal move of
// that position, so the runner is not asked.

/** Two scores that differ by less than this are shown as equal. */
const MIN_DIFFERENCE = 0.05;

class Retry {
  /**
   * @param {ShownMistake} mistake
   * @param {Grade} grade
   * @param {GameName} game
   */
  constructor(mistake, grade, game) {
    this.mistake = mistake;
    this.grade = grade;
    this.game = game;
    /** @type {string[]} The moves that have been tried, in order. */
    this.tried = [];
    /** Whether the scores of all moves are shown. */
    this.isRevealed = false;
  }

  /** @param {string} move */
  attempt(move) {
    this.tried.push(move);
    this.isRevealed ||= this.grade.scores[move] === bestScore(this.grade);
  }

  /** @returns {Marks} */
  marks() {
    const all = Object.entries(this.grade.scores);
    const isKnown = (/** @type {string} */ move) =>
      this.isRevealed || move === this.mistake.move || this.tried.includes(move);
    return {
      legal: Object.keys(this.grade.scores),
      isYours: true,
      last: null,
      rejected: [],
      chosen: this.tried.findLast((move) => move in this.grade.scores),
      scores: Object.fromEntries(all.filter(([move]) => isKnown(move))),
      best: bestScore(this.grade),
    };
  }

  /** @returns {string} */
  task() {
    const { number, side, move } = this.mistake;
    const [played, who] = [move.toUpperCase(), side === "solo" ? "" : sideWord(side)];
    return t(
      `Move ${number}: find a better move than ${played}${who && ` for ${who}`}.`,
      `${number}手目${who && `（${who}番）`}：${played} より良い手を探しましょう。`,
    );
  }

  /**
   * Compares the last try with the move of the game.
   * @returns {[kind: "better" | "worse" | "", words: string]}
   */
  verdict() {
    const move = this.tried.at(-1);
    if (move === undefined)
      return ["", t("Play your move on the board.", "盤上に着手してください。")];
    const [name, played] = [move.toUpperCase(), this.mistake.move.toUpperCase()];
    const score = this.grade.scores[move];
    if (score === undefined) return ["worse", illegalMoveWords(move)];
    const amount = (/** @type {number} */ size) =>
      amountWords(Math.abs(size), this.grade.exact, this.game);
    const loss = bestScore(this.grade) - score;
    const gain = this.mistake.loss - loss;
    if (loss === 0)
      return [
        "better",
        t(
          `${name} is the best move! It is better than ${played} by ${amount(gain)}.`,
          `${name} が最善手です！ ${played} より${amount(gain)}得です。`,
        ),
      ];
    if (gain >= MIN_DIFFERENCE)
      return [
        "better",
        t(
          `${name} is better than ${played} by ${amount(gain)}. The best move gains ${amount(loss)} more.`,
          `${name} は ${played} より${amount(gain)}得です。最善手はさらに${amount(loss)}得です。`,
        ),
      ];
    const words =
      move === this.mistake.move
        ? t(`${name} is the move of the game.`, `${name} は実戦と同じ手です。`)
        : gain > -MIN_DIFFERENCE
          ? t(`${name} is no better than ${played}.`, `${name} は ${played} と同程度です。`)
          : t(
              `${name} is worse than ${played} by ${amount(gain)}.`,
              `${name} は ${played} より${amount(gain)}損です。`,
            );
    return ["worse", words + t(" Try another.", "別の手を試しましょう。")];
  }
}

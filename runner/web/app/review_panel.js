// The review of a game beside its board: the score over time, each side's mean loss, and the worst
// moves, which can be tried again. It takes over the board, and steps through the game on it.

class ReviewPanel {
  /** @param {ReviewedGame} reviewed */
  constructor(reviewed) {
    const { game, replay, pictures, analysis, playOn } = reviewed;
    this.reviewed = reviewed;
    /** @type {Retry | undefined} */
    this.retry = undefined;
    this.task = html("p", { class: "task" });
    this.verdict = html("p", { id: "verdict" });
    this.reveal = button(t("Show the scores", "評価値を見る"), () => this.showScores(), {
      id: "reveal",
    });
    this.next = button(t("Next mistake", "次の悪手へ"), () => this.startRetry(this.nextMistake()), {
      id: "next-mistake",
    });
    const back = button(t("Back to the game", "棋譜に戻る"), () => this.endRetry(), {
      id: "end-retry",
    });
    /** This goes right beside the board, above the game's status. */
    this.retryCard = html(
      "div",
      { class: "retry card", hidden: "" },
      html("div", { role: "status" }, this.task, this.verdict),
      html("div", { class: "actions" }, this.reveal, this.next, back),
    );
    /** @type {HTMLButtonElement} */
    this.playOn = button(
      t("Play on from here", "この局面から対局"),
      () => playOn?.(this.viewer.shown),
      {
        id: "play-on",
      },
    );
    this.playOn.hidden = !playOn;
    const replaySet = { game, replays: [replay], grades: analysis.grades, pictures };
    /** @type {Viewer} */
    this.viewer = new Viewer(replaySet, analysis.review, (index) => this.showFrame(index));
    const key = html("small", {}, rendererOf(game).key);
    this.root = html(
      "div",
      { class: "review" },
      html("div", { class: "card course" }, this.viewer.controls, this.viewer.graph),
      this.summary(),
      html(
        "div",
        { class: "card" },
        this.viewer.panel,
        html("div", { class: "heading actions" }, key, this.playOn),
      ),
    );
  }

  /** @returns {HTMLElement} */
  summary() {
    const { game, replay, names, analysis } = this.reviewed;
    const { unit } = rendererOf(game);
    const figure = (/** @type {number} */ loss) => loss.toFixed(1);
    const losses = analysis.review.sides.map(({ side, loss }, seat) => {
      if (!loss) return null;
      const interval =
        loss.low === null || loss.high === null ? "" : `${figure(loss.low)}–${figure(loss.high)}`;
      return html(
        "div",
        {},
        html("dt", {}, sideChip(side), names[seat]),
        html(
          "dd",
          {},
          html("b", {}, figure(loss.mean)),
          html("small", {}, interval && ` (${interval})`),
          " ",
          html("small", {}, t(`random ${figure(loss.chance)}`, `ランダム ${figure(loss.chance)}`)),
        ),
      );
    });
    if (!losses.some(Boolean))
      return html(
        "p",
        { class: "about" },
        t("There is no move to review.", "振り返る手がありません。"),
      );
    const row = (/** @type {ShownMistake} */ mistake) =>
      html(
        "li",
        { class: "actions" },
        mistakeButton(mistake, game, (index) => {
          this.viewer.show(index);
          this.scrollToBoard();
        }),
        button(t("Retry", "やり直す"), () => this.startRetry(mistake), {
          class: "retry-button",
          "aria-label": t(`Retry move ${mistake.number}`, `${mistake.number}手目をやり直す`),
        }),
      );
    const lists = analysis.review.sides.flatMap((side, seat) => {
      if (!side.lists_worst || !side.loss) return [];
      const rows = mistakesOf(side, replay.frames).map(row);
      return [
        html("h2", {}, t(`Worst moves: ${names[seat]}`, `悪手：${names[seat]}`)),
        rows.length > 0
          ? html("ol", { class: "mistakes" }, ...rows)
          : html(
              "p",
              { class: "about" },
              t("The engine finds no mistake.", "悪手は見つかりませんでした。"),
            ),
      ];
    });
    return html(
      "div",
      { class: "card summary" },
      html("h2", {}, t(`Mean loss a move, in ${unit}`, `1手あたりの平均損失（${unit}）`)),
      html("dl", { class: "losses" }, ...losses),
      ...lists,
    );
  }

  /** @param {number} index */
  showFrame(index) {
    const { replay, analysis, show, isOver } = this.reviewed;
    const frame = /** @type {Frame} */ (replay.frames[index]);
    this.retry = undefined;
    this.retryCard.hidden = true;
    this.playOn.disabled = frame.side === null && isOver;
    show(frame, {
      legal: [],
      isYours: false,
      last: replay.frames.slice(0, index).findLast(({ move }) => move !== null)?.move,
      rejected: rejectedMoves(frame),
      chosen: frame.move,
      ...(frame.side === null && isOver ? {} : scoreMarks(analysis.grades[frame.position])),
    });
  }

  /** @param {ShownMistake | undefined} mistake */
  startRetry(mistake) {
    const { game, analysis, board } = this.reviewed;
    const grade = analysis.grades[mistake?.position ?? ""];
    if (!mistake || !grade) return;
    this.viewer.show(mistake.index);
    this.retry = new Retry(mistake, grade, game);
    this.drawRetry(this.retry);
    board.focus();
    this.scrollToBoard();
  }

  /** @returns {ShownMistake | undefined} */
  nextMistake() {
    const { mistakes } = this.viewer;
    return mistakes[mistakes.findIndex(({ index }) => index === this.retry?.mistake.index) + 1];
  }

  showScores() {
    if (!this.retry) return;
    this.retry.isRevealed = true;
    this.drawRetry(this.retry);
    this.reviewed.board.focus();
  }

  endRetry() {
    const place = this.viewer.mistakes.findIndex(({ index }) => index === this.viewer.shown);
    this.viewer.show(this.viewer.shown);
    /** @type {NodeListOf<HTMLElement>} */
    const buttons = this.root.querySelectorAll(".retry-button");
    buttons[place]?.focus({ preventScroll: true });
  }

  /** @param {Retry} retry */
  drawRetry(retry) {
    const { replay, show } = this.reviewed;
    this.retryCard.hidden = false;
    this.task.textContent = retry.task();
    [this.verdict.className, this.verdict.textContent] = retry.verdict();
    this.reveal.hidden = retry.isRevealed;
    this.next.hidden = !this.nextMistake();
    show(/** @type {Frame} */ (replay.frames[retry.mistake.index]), retry.marks());
  }

  /** On a narrow screen, the list of mistakes is far below the board. */
  scrollToBoard() {
    if (this.retry || this.reviewed.board.root.getBoundingClientRect().top < 0) scrollTo(0, 0);
  }

  /**
   * Takes a move that the person has made on the board.
   * @param {string} move
   */
  play(move) {
    if (!this.retry) return;
    this.retry.attempt(move);
    this.drawRetry(this.retry);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (!this.retry) this.viewer.onKey(event);
    else if (event.key === "Escape") this.endRetry();
    else this.reviewed.board.onKey(event);
  }
}

/**
 * @param {Frame | undefined} frame
 * @returns {(string | undefined)[]} The illegal moves that were tried in the turn.
 */
function rejectedMoves(frame) {
  const rejected = (frame?.attempts ?? []).filter(({ verdict }) => verdict === "illegal");
  return rejected.map(({ move }) => move?.toLowerCase());
}

// The replay viewer, which steps through games or through the positions of a probe (a run that asks
// players about fixed positions). A frame is one step: a position, and what the player did in it.

class Viewer {
  /**
   * @param {ReplaySet} replaySet
   * @param {GameReview} [review] The review of the set's only game.
   * @param {(index: number) => void} [showBoard] Draws a frame on a board of the caller's, in place
   *   of the viewer's own.
   */
  constructor(replaySet, review, showBoard) {
    this.replaySet = replaySet;
    this.showBoard = showBoard;
    const frames = replaySet.replays[0]?.frames ?? [];
    this.mistakes = (review?.sides ?? []).flatMap((side) => mistakesOf(side, frames));
    this.shown = 0;
    /** The number of the turn or position that is shown. */
    this.step = 1;
    const options = replaySet.replays.map((replay) => html("option", {}, replay.title));
    this.chooser = html("select", { "aria-label": t("Replay", "棋譜") }, ...options);
    this.chooser.hidden = replaySet.replays.length < 2;
    this.slider = html("input", { type: "range", min: 0, "aria-label": t("Step", "手順") });
    this.counter = html("output");
    this.board = html("div");
    this.graph = html("div");
    this.panel = html("div", { class: "panel", "aria-live": "polite" });

    /** @type {[key: string, label: string, sign: string, target: () => number][]} */
    this.steps = [
      ["Home", t("First", "最初"), "«", () => 0],
      ["ArrowLeft", t("Back", "戻る"), "‹", () => this.shown - 1],
      ["ArrowRight", t("Forward", "進む"), "›", () => this.shown + 1],
      ["End", t("Last", "最後"), "»", () => Infinity],
    ];
    const buttons = this.steps.map(([, label, sign, target]) => {
      const button = html("button", { type: "button", "aria-label": label, title: label }, sign);
      button.addEventListener("click", () => this.show(target()));
      return button;
    });
    this.controls = html("div", { class: "controls" }, ...buttons, this.slider, this.counter);
    const stage = html(
      "div",
      { class: "stage" },
      this.board,
      this.controls,
      this.graph,
      ...this.mistakes.map((it) => mistakeButton(it, replaySet.game, (index) => this.show(index))),
      html("small", {}, rendererOf(replaySet.game).key),
    );
    this.root = html("div", { class: "viewer", tabindex: 0 }, this.chooser, stage, this.panel);

    this.slider.addEventListener("input", () => this.show(this.slider.valueAsNumber));
    this.chooser.addEventListener("change", () => this.open());
    this.open();
  }

  /**
   * Steps through the replay if the key is an arrow, Home or End.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const step = this.steps.find(([key]) => key === event.key);
    if (step === undefined || event.target === this.chooser || event.altKey || event.metaKey)
      return;
    event.preventDefault();
    this.show(step[3]());
  }

  /** @returns {Replay} */
  get replay() {
    return /** @type {Replay} */ (this.replaySet.replays[this.chooser.selectedIndex]);
  }

  /**
   * Opens the selected replay. A game starts at the first turn in which a player was sent a
   * picture, or else at its first move after the opening. A probe's replay has no game id, and
   * opens at the position that is already shown.
   */
  open() {
    const { id, frames } = this.replay;
    const pictured = frames.findIndex((frame) => frame.picture !== null);
    const start = pictured >= 0 ? pictured : frames.findIndex((frame) => frame.by !== "opening");
    this.slider.max = String(frames.length - 1);
    const same = frames.findLastIndex((frame) => (frame.number ?? 0) <= this.step);
    this.show(id === null ? same : start);
  }

  /** @param {number} index */
  show(index) {
    const { replay, replaySet } = this;
    this.shown = Math.max(0, Math.min(index, replay.frames.length - 1));
    const frame = /** @type {Frame} */ (replay.frames[this.shown]);
    const grade = frame.side === null ? undefined : replaySet.grades[frame.position];
    this.step = frame.number ?? replay.skipped + this.shown + 1;
    const [renderer, step] = [rendererOf(replaySet.game), this.step];
    const place =
      replay.id === null ? t(`Position ${step}`, `局面${step}`) : t(`Turn ${step}`, `${step}手目`);
    this.slider.value = String(this.shown);
    this.counter.value = frame.side === null ? t("End", "終局") : place;
    if (this.showBoard) this.showBoard(this.shown);
    else this.board.replaceChildren(renderer.drawBoard(frame, grade));
    redraw(this.panel, [drawPanel(frame, replay, replaySet)]);
    const chart = replay.id === null ? undefined : renderer.chart(replay.frames, replaySet.grades);
    this.graph.hidden = !chart;
    const mistakes = this.mistakes.map((mistake) => mistake.index);
    if (chart)
      this.graph.replaceChildren(
        drawGraph(chart, this.shown, mistakes, (index) => this.show(index)),
      );
  }
}

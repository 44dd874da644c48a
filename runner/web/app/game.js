// The scene (screen) in which one game is played, watched or replayed. The runner (the program that
// serves this page) sends a stream of `GameView` updates. They hold one frame per turn, with the
// position and what the player did. A `Slot` is an element that is redrawn only when the first
// argument of its `fill` changes.

const MAX_LISTED_MOVES = 120;
/** When several moves arrive together, they are shown one by one at this interval. */
const STEP_MS = 450;
/** If more moves than this are waiting to be shown, the board jumps to the latest position. */
const MAX_FRAMES_BEHIND = 4;

/**
 * For this long after a game ends, late key presses are ignored so that they do not scroll the
 * result out of view.
 */
const KEY_GRACE_MS = 2000;

/** A stopped game is polled at this interval, because another tab may resume it. */
const RETRY_MS = 3000;

/**
 * @param {GameView} view
 * @returns {boolean} Whether a person is playing the game on this page.
 */
function isYours({ state, accepts_moves, players }) {
  return (
    state === "playing" && Boolean(accepts_moves) && players.some(({ kind }) => kind === "human")
  );
}

/**
 * Builds the grid of a game's players, its board, and the `side` column.
 * @param {Pick<GameView, "game" | "players">} view
 * @param {HTMLElement} side
 * @param {(move: string) => void} play Is called with each move that is made on the board.
 * @returns {Table}
 */
function buildTable(view, side, play) {
  const Board = /** @type {PlayBoardClass} */ (PLAY_BOARDS.get(view.game));
  const [board, seats] = [new Board(play), new Seats(view)];
  const title = view.players
    .map((_, seat) => seatedName(view.players, seat, view.game))
    .join(" – ");
  document.title = `${title} · aireversi-tour`;
  const root = html(
    "div",
    { class: `game ${view.game}${view.players.length === 1 ? " solo" : ""}` },
    html("h1", { class: "unseen" }, title),
    seats.slot.root,
    board.root,
    side,
  );
  const show = (/** @type {Frame} */ { position, score, side }, /** @type {Marks} */ marks) => {
    board.show(position, marks);
    seats.show(score, side === null ? undefined : seats.sides.indexOf(side));
  };
  return { root, board, seats, show };
}

class GameScene {
  /**
   * @param {string} run
   * @param {number} id
   */
  constructor(run, id) {
    this.run = run;
    this.id = id;
    /** @type {Frame[]} */
    this.frames = [];
    /** The number of frames that the board has shown. */
    this.shown = 0;
    /** @type {GameView | undefined} */
    this.view = undefined;
    /** @type {{ turn: number, move: string } | undefined} The illegal move that was last tried. */
    this.illegalMove = undefined;
    /** The time at which the latest update arrived, from `performance.now()`. */
    this.arrived = 0;
    /** The timer that shows the next waiting move, or 0 if none is set. */
    this.stepper = 0;
    /** The timer that reconnects to a stopped game. */
    this.retry = 0;
    /** @type {ModelPanel[]} */
    this.modelPanels = [];
    /** @type {Table | undefined} The first update creates it. */
    this.table = undefined;
    /** @type {Frame | undefined} The last position of a game that is not being played. */
    this.end = undefined;
    /** @type {ReviewPanel | undefined} */
    this.review = undefined;
    /** Whether the scores of a hint are on the board, and have not been hidden again. */
    this.showsHint = true;
    this.opensAtEnd = true;
    this.status = new Slot({ class: "status", role: "status" });
    /** This tells a screen reader what the board shows. */
    this.announcer = html("p", { class: "unseen", id: "announcer", "aria-live": "polite" });
    /** @type {GameActions} */
    this.actions = new GameActions(this);
    /** This is under the buttons, so that they stay in place when it appears. */
    this.help = new Slot({ class: "status", role: "status" });
    this.trouble = new Slot({ class: "trouble panel" });
    this.moves = new Slot({ class: "moves" });
    this.footer = new Slot({ class: "footer" });
    this.talk = html(
      "div",
      { class: "talk" },
      this.status.root,
      this.actions.slot.root,
      this.help.root,
    );
    this.side = html(
      "div",
      { class: "side" },
      this.talk,
      this.actions.notice.root,
      this.trouble.root,
    );
    this.root = html("div");
    this.keys = new AbortController();
    document.addEventListener("keydown", (event) => this.onKey(event), {
      signal: this.keys.signal,
    });
    this.ticker = setInterval(() => this.tick(), 250);
    this.stop = this.connect();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (!this.view || isTyping(event)) return;
    if (isYours(this.view)) {
      this.actions.onKey(event);
      this.table?.board.onKey(event);
      return;
    }
    this.review?.onKey(event);
    const isLate = performance.now() - this.arrived < KEY_GRACE_MS && !this.review?.retry;
    const isOnControl = event.target instanceof Element && event.target.matches("button, summary");
    if (isLate && !isOnControl && [" ", "ArrowDown"].includes(event.key)) event.preventDefault();
  }

  /** @returns {() => void} A function that closes the stream of updates. */
  connect() {
    const refuse = (/** @type {Error} */ why) => this.root.replaceChildren(errorScreen(why));
    return follow(
      `${runPath(this.run)}/games/${this.id}`,
      (/** @type {GameView} */ view) => this.receive(view),
      refuse,
    );
  }

  reconnect() {
    this.stop();
    clearTimeout(this.retry);
    this.stop = this.connect();
  }

  close() {
    clearTimeout(this.retry);
    this.stop();
    this.keys.abort();
    clearInterval(this.ticker);
    clearTimeout(this.stepper);
  }

  /**
   * Handles one update from the runner.
   * @param {GameView} view
   * @returns {boolean} Whether more updates will follow.
   */
  receive(view) {
    const isFirst = this.view === undefined;
    // `is_single` means that the game is a run by itself, and not part of a tournament.
    if (view.state === "stopped" && view.is_single && view.is_saved)
      this.retry = setTimeout(() => this.reconnect(), RETRY_MS);
    // A frame without a side holds the final position and is not a turn. The update's frames
    // replace the stored ones from index `view.from` on.
    const played = view.frames.filter((frame) => frame.side !== null);
    const earlier = this.frames;
    this.frames = [...earlier.slice(0, view.from), ...played];
    this.end =
      view.state === "playing"
        ? undefined
        : (view.frames.find(({ side }) => side === null) ?? this.end);
    // After a take-back, the board returns to the first turn that has changed.
    const changed = earlier.findIndex(({ move }, index) => move !== this.frames[index]?.move);
    if (changed >= 0) this.shown = Math.min(this.shown, changed);
    // A long finished game arrives in parts, and is drawn only after the last one.
    if (view.state === "loading") return true;
    if (view.state === "playing" && changed >= 0) {
      this.illegalMove = undefined;
      this.announcer.textContent = t(
        `Taken back to turn ${changed + 1}.`,
        `${changed + 1}手目に戻りました。`,
      );
    }
    if (view.hint && !this.view?.hint) {
      const best = bestMove(view.hint, null)?.toUpperCase();
      this.announcer.textContent = view.hint.exact
        ? t(`Hint: ${best} is best.`, `ヒント：最善は ${best} です。`)
        : t(`Hint: ${best} seems best.`, `ヒント：最善は ${best} と思われます。`);
    }
    const begins = isYours(view) && !(this.view && isYours(this.view));
    [this.view, this.arrived] = [view, performance.now()];
    if (isFirst) this.buildLayout(view);
    const behind = this.frames.length - this.shown;
    if (
      isFirst ||
      view.players.length === 1 ||
      behind > MAX_FRAMES_BEHIND ||
      matchMedia("(prefers-reduced-motion)").matches
    )
      this.advance(this.frames.length, !isFirst);
    // A person's own move is shown at once, even if the previous move has only just appeared.
    const mover = view.players[sidesOf(view.game).indexOf(this.frames[this.shown]?.side ?? "")];
    if (this.stepper && mover?.kind !== "human") this.draw();
    else this.step();
    // The board takes the focus, unless the person has put it on a control meanwhile.
    if (begins && document.activeElement?.matches("body, main, .actions"))
      this.table?.board.focus();
    return view.state === "starting" || view.state === "playing" || Boolean(view.is_behind);
  }

  /**
   * Takes a move that the person has made on the board.
   * @param {string} move
   */
  play(move) {
    if (this.review) return this.review.play(move);
    const [turn, isLegal] = [this.frames.length, this.view?.question?.open_moves.includes(move)];
    this.illegalMove = isLegal ? undefined : { turn, move };
    if (isLegal) this.actions.order({ order: "play", turn, move });
    else this.draw();
  }

  /** @param {GameView} view */
  buildLayout(view) {
    this.table = buildTable(view, this.side, (move) => this.play(move));
    const { root, seats } = this.table;
    this.root.replaceChildren(root, this.announcer);
    // The replay of a tournament's game begins at its first move, unless it was just watched.
    this.opensAtEnd = view.is_single || view.state !== "finished";
    this.modelPanels = seats.sides.flatMap((side, seat) => {
      const player = view.players[seat];
      return player && player.kind !== "human" ? new ModelPanel(this.run, player, seat, side) : [];
    });
    const isModel = (/** @type {ModelPanel} */ panel) => Number(panel.player.kind === "model");
    this.modelPanels.sort((a, b) => isModel(b) - isModel(a));
    this.side.append(
      ...this.modelPanels.map((panel) => panel.root),
      this.moves.root,
      this.footer.root,
    );
  }

  /**
   * Counts the frames before `end` as shown.
   * @param {number} end
   * @param {boolean} announces Whether a screen reader is told of them.
   */
  advance(end, announces) {
    const view = /** @type {GameView} */ (this.view);
    const first = Math.max(this.shown, end - MAX_FRAMES_BEHIND);
    const words = this.frames.slice(first, end).map((frame, index) => {
      const after = this.frames[first + index + 1] ?? view.now ?? this.end ?? frame;
      return moveAnnouncement(view, frame, after.score);
    });
    if (announces && words.length > 0) this.announcer.textContent = words.join(t(". ", "。"));
    this.shown = end;
  }

  /** Shows the next move that the board has not shown yet, and schedules the step after it. */
  step() {
    clearTimeout(this.stepper);
    const isBehind = this.shown < this.frames.length;
    if (isBehind) this.advance(this.shown + 1, true);
    this.stepper = isBehind ? setTimeout(() => this.step(), STEP_MS) : 0;
    this.draw();
  }

  draw() {
    const view = /** @type {GameView} */ (this.view);
    const [past, isCurrent] = [this.frames.slice(0, this.shown), this.shown === this.frames.length];
    // `now` is the frame of the turn in progress.
    const now = isCurrent ? view.now : undefined;
    // A frame holds the position before its move, so the first frame that has not been shown has
    // the position to draw. If there is none, the latest known position is used.
    const frame = this.frames[this.shown] ?? now ?? this.end ?? past.at(-1) ?? view.start;
    const mover =
      view.state === "playing" || !isCurrent
        ? rendererOf(view.game).seatToMove(frame.position)
        : undefined;
    if (!this.review) {
      this.drawBoard(view, frame.position, past, now);
      this.table?.seats.show(frame.score, mover);
    }
    const result = isCurrent ? view.result : undefined;
    const lines = result ? resultLines(view, result) : statusLines(view, past, mover);
    if (now && this.illegalMove?.turn === this.frames.length)
      lines[1] = illegalMoveWords(this.illegalMove.move);
    const help = helpWords(view.help);
    this.help.fill(help, () => [help && html("p", { class: "pass" }, help)]);
    this.status.fill(lines, () =>
      lines.map((line, index) => html("p", { class: index > 0 ? "pass" : "" }, line)),
    );
    const state = isCurrent ? view.state : "playing";
    this.actions.show(view, state);
    const stop = state === "stopped" && !view.is_deleted && view.problem;
    const detail = result && view.detail;
    this.trouble.fill([stop, detail], () => [
      stop ? problem(stopError(stop)) : detail && forfeitDetails(detail),
    ]);
    for (const panel of this.modelPanels) panel.show(past, view, now);
    const listed = past.filter(({ by }) => by !== null).slice(-MAX_LISTED_MOVES);
    this.moves.fill([past.length, past.at(-1)?.move], () =>
      listed.map(({ side, move }) =>
        html("span", {}, side && sideChip(side), move?.toUpperCase() ?? t("pass", "パス")),
      ),
    );
    if (result && view.analysis && !this.review) this.openReview(view, result, view.analysis);
    const footer = this.review
      ? t("Keys: ← and → step through the game.", "キー：← と → で棋譜を再生します。")
      : result
        ? t("Reviewing the game…", "対局を解析しています…")
        : isYours(view) &&
          t("Keys: U takes back, and ? gives a hint.", "キー：U で待った、? でヒント。");
    this.footer.fill(footer, () => [footer]);
    this.tick();
  }

  /**
   * @param {GameView} view
   * @param {string} position
   * @param {Frame[]} past
   * @param {Frame | undefined} now
   */
  drawBoard(view, position, past, now) {
    const last = past.findLast((frame) => frame.move !== null);
    // The board marks the illegal attempts of the turn in progress. If that turn has no attempts
    // yet, it marks those of the last turn in which a move was played.
    const triedTurn = now?.attempts.length ? now : last;
    this.table?.board.show(position, {
      isYours: isYours(view),
      legal: (now && !view.is_resigning && view.question?.open_moves) || [],
      last: last?.move,
      rejected: this.end ? [] : rejectedMoves(triedTurn),
      ...scoreMarks(now && this.showsHint ? view.hint : undefined),
    });
    // This class fades the marks of rejected moves that belong to the previous turn.
    this.table?.board.root.classList.toggle("after-rejections", triedTurn !== now);
  }

  /** Updates the players' clocks. */
  tick() {
    if (this.view) this.table?.seats.tick(this.view, this.frames, performance.now() - this.arrived);
  }

  /**
   * @param {GameView} view
   * @param {Outcome} result
   * @param {Analysis} analysis
   */
  openReview(view, result, analysis) {
    const { board, show } = /** @type {Table} */ (this.table);
    const { game, players } = view;
    const names = players.map((_, seat) => seatedName(players, seat, game));
    // An English description of a turn needs a name in the third person.
    const named = (/** @type {Frame} */ frame) => ({
      ...frame,
      player: t(frame.player, names[sidesOf(game).indexOf(frame.side ?? "")] ?? ""),
    });
    const frames = [...this.frames.map(named), this.end ?? view.start];
    const files = frames.flatMap((frame) => frame.picture ?? []);
    const pictures = Object.fromEntries(
      files.map((name) => [name, `${runPath(this.run)}/images/${encodeURIComponent(name)}`]),
    );
    // A person plays on against the same opponent. For any other game, the players are chosen.
    const playOn = (/** @type {number} */ index) => {
      const start = openingOf(view.own_start, frames.slice(0, index));
      if (view.is_single && players.some(({ kind }) => kind === "human"))
        this.actions.rematch({ swaps: false, start });
      else location.hash = linkToOpening("new", game, start);
    };
    board.root.classList.remove("after-rejections");
    this.review = new ReviewPanel({
      game,
      replay: { id: this.id, title: "", outcome: outcomeWords(result, game), skipped: 0, frames },
      pictures,
      analysis,
      names,
      isOver: result.end === "finished",
      board,
      show,
      playOn: players.length > 1 && view.starts_games ? playOn : undefined,
    });
    if (this.opensAtEnd) this.review.viewer.show(Infinity);
    this.talk.before(this.review.retryCard);
    this.trouble.root.after(this.review.root);
  }
}

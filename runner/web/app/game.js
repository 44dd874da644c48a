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
    /**
     * The board and the display of the players (seats). The first update creates them.
     * @type {{ board: PlayBoard, seats: Seats } | undefined}
     */
    this.table = undefined;
    this.status = new Slot({ class: "status", role: "status" });
    this.actions = new Slot({ class: "actions" });
    this.trouble = new Slot();
    this.moves = new Slot({ class: "moves" });
    this.review = new Slot({ class: "review" });
    const talk = html("div", { class: "talk" }, this.status.root, this.actions.root);
    this.side = html("div", { class: "side" }, talk, this.trouble.root);
    this.root = html("div");
    this.keys = new AbortController();
    const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
      if (this.view?.state === "playing") this.table?.board.onKey(event);
      else if (
        performance.now() - this.arrived < KEY_GRACE_MS &&
        [" ", "ArrowDown"].includes(event.key)
      )
        event.preventDefault();
    };
    document.addEventListener("keydown", onKeyDown, { signal: this.keys.signal });
    this.ticker = setInterval(() => this.tick(), 250);
    this.stop = this.connect();
  }

  /** @returns {() => void} A function that closes the stream of updates. */
  connect() {
    const refuse = (/** @type {string} */ why) => this.root.replaceChildren(problem(why));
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
    this.frames = [...this.frames.slice(0, view.from), ...played];
    // A long finished game arrives in parts, and is drawn only after the last one.
    if (view.state === "loading") return true;
    [this.view, this.arrived] = [view, performance.now()];
    if (isFirst) this.buildLayout(view);
    const behind = this.frames.length - this.shown;
    if (
      isFirst ||
      view.players.length === 1 ||
      behind < 0 ||
      behind > MAX_FRAMES_BEHIND ||
      matchMedia("(prefers-reduced-motion)").matches
    )
      this.shown = this.frames.length;
    if (this.stepper) this.draw();
    else this.step();
    return view.state === "starting" || view.state === "playing";
  }

  /** @param {GameView} view */
  buildLayout(view) {
    const play = (/** @type {string} */ move) => {
      const [turn, isLegal] = [this.frames.length, this.view?.question?.open_moves.includes(move)];
      this.illegalMove = isLegal ? undefined : { turn, move: move.toUpperCase() };
      if (isLegal) this.order({ order: "play", turn, move });
      else this.draw();
    };
    const Board = /** @type {PlayBoardClass} */ (PLAY_BOARDS.get(view.game));
    const board = new Board(play);
    const seats = new Seats(view);
    this.table = { board, seats };
    const game = html(
      "div",
      { class: `game ${view.game}${view.players.length === 1 ? " solo" : ""}` },
      seats.slot.root,
      board.root,
      this.side,
    );
    this.root.replaceChildren(game, this.review.root);
    // Someone who opens a finished game wants to see its replay.
    this.root.classList.toggle("recorded", view.state === "finished");
    document.title = `${view.players.map((player) => player.label).join(" – ")} · aireversi-tour`;
    this.modelPanels = seats.sides.flatMap((side, seat) => {
      const player = view.players[seat];
      return player && player.kind !== "human" ? new ModelPanel(this.run, player, seat, side) : [];
    });
    const isModel = (/** @type {ModelPanel} */ panel) => Number(panel.player.kind === "model");
    this.modelPanels.sort((a, b) => isModel(b) - isModel(a));
    this.side.append(...this.modelPanels.map((panel) => panel.root), this.moves.root);
  }

  /** Shows the next move that the board has not shown yet, and schedules the step after it. */
  step() {
    const isBehind = this.shown < this.frames.length;
    this.shown += Number(isBehind);
    this.stepper = isBehind ? setTimeout(() => this.step(), STEP_MS) : 0;
    this.draw();
  }

  draw() {
    const view = /** @type {GameView} */ (this.view);
    const [past, isCurrent] = [this.frames.slice(0, this.shown), this.shown === this.frames.length];
    // `now` is the frame of the turn in progress.
    const now = isCurrent ? view.now : undefined;
    const end = view.state === "playing" ? undefined : view.frames.at(-1);
    // A frame holds the position before its move, so the first frame that has not been shown has
    // the position to draw. If there is none, the latest known position is used.
    const { position, score } = this.frames[this.shown] ?? now ?? end ?? past.at(-1) ?? view.start;
    const last = past.findLast((frame) => frame.move !== null);
    // The board marks the illegal attempts of the turn in progress. If that turn has no attempts
    // yet, it marks those of the last turn in which a move was played.
    const triedTurn = now?.attempts.length ? now : last;
    this.table?.board.show(position, {
      // A game accepts moves only if it was started from this page.
      isYours:
        view.state === "playing" &&
        Boolean(view.accepts_moves) &&
        view.players.some(({ kind }) => kind === "human"),
      legal: (now && !view.is_resigning && view.question?.open_moves) || [],
      last: last?.move,
      rejected: (end ? [] : (triedTurn?.attempts ?? []))
        .filter((it) => it.verdict === "illegal")
        .map((it) => it.move?.toLowerCase()),
    });
    const result = isCurrent ? view.result : undefined;
    const mover =
      view.state === "playing" || !isCurrent
        ? rendererOf(view.game).seatToMove(position)
        : undefined;
    this.table?.seats.show(result?.score ?? score, mover);
    const lines = result ? [outcomeWords(result, view.game)] : statusLines(view, past, mover);
    if (now && this.illegalMove?.turn === this.frames.length)
      lines[1] = t(
        `${this.illegalMove.move} is not a legal move.`,
        `${this.illegalMove.move}には着手できません。`,
      );
    this.status.fill(lines, () =>
      lines.map((line, index) => html("p", { class: index > 0 ? "pass" : "" }, line)),
    );
    const state = isCurrent ? view.state : "playing";
    this.actions.fill([state, view.is_resigning], () => this.buttons(view, state));
    const trouble = view.problem ?? (result && view.detail);
    this.trouble.fill(trouble, () => [trouble && problem(trouble)]);
    for (const panel of this.modelPanels) panel.show(past, view, now);
    // This class fades the marks of rejected moves that belong to the previous turn.
    this.table?.board.root.classList.toggle("after-rejections", triedTurn !== now);
    this.moves.fill(past.length, () =>
      past
        .filter((frame) => frame.by !== null)
        .slice(-MAX_LISTED_MOVES)
        .map((frame) =>
          html(
            "span",
            {},
            frame.side && sideChip(frame.side),
            frame.move?.toUpperCase() ?? t("pass", "パス"),
          ),
        ),
    );
    this.review.fill(result, () => (result ? this.replay(view, result) : []));
    this.tick();
  }

  /** Updates the players' clocks. */
  tick() {
    if (this.view) this.table?.seats.tick(this.view, this.frames, performance.now() - this.arrived);
  }

  /**
   * @param {GameView} view
   * @param {GameView["state"]} state
   * @returns {Child[]}
   */
  buttons(view, state) {
    if (!view.is_single)
      return [html("a", { class: "button", href: linkTo(this.run) }, t("Standings", "順位表"))];
    const newGame = html("a", { class: "button", href: "#/" }, t("New game", "新しい対局"));
    if (state === "finished") {
      const isSolo = view.players.length === 1;
      return [
        button(
          isSolo ? t("Play again", "もう一度") : t("Rematch", "再戦"),
          () => this.rematch(view, false),
          {
            class: "primary",
            id: "rematch",
          },
        ),
        !isSolo &&
          button(t("Swap colours", "先後を入れ替えて再戦"), () => this.rematch(view, true), {
            id: "swap",
          }),
        newGame,
      ];
    }
    if (state === "stopped") {
      // `pause` is the option to wait a second before each engine move.
      const resume = async () => {
        if (await this.order({ order: "resume", pause: view.pause ?? lastSetup()?.pause ?? false }))
          this.reconnect();
      };
      const again = view.is_saved
        ? button(
            isJournalled(view) ? t("Go on", "続きから") : t("Start again", "最初から"),
            resume,
            { class: "primary", id: "go-on" },
          )
        : button(t("Try again", "もう一度試す"), () => this.rematch(view, false));
      return [again, newGame];
    }
    const mayResign =
      state === "playing" &&
      !view.is_resigning &&
      view.players.some((player) => player.kind === "human");
    const resign = () =>
      confirm(t("Resign this game?", "投了しますか？")) && this.order({ order: "resign" });
    return [
      mayResign && button(t("Resign", "投了"), resign, { id: "resign" }),
      button(
        isJournalled(view) ? t("Save and stop", "保存して中断") : t("Stop", "中止"),
        () => this.order({ order: "stop" }),
        {
          id: "stop",
        },
      ),
    ];
  }

  /**
   * @param {GameView} view
   * @param {Outcome} result
   * @returns {Child[]}
   */
  replay(view, result) {
    const frames = [...this.frames, ...view.frames.slice(-1)];
    const names = frames.flatMap((frame) => frame.picture ?? []);
    const pictures = Object.fromEntries(
      names.map((name) => [name, `${runPath(this.run)}/images/${encodeURIComponent(name)}`]),
    );
    const replays = [
      {
        id: this.id,
        title: "",
        outcome: outcomeWords(result, view.game),
        skipped: 0,
        frames,
      },
    ];
    const viewer = new Viewer({ game: view.game, replays, grades: view.grades ?? {}, pictures });
    return [html("h2", {}, t("Replay", "棋譜再生")), viewer.root];
  }

  /**
   * Sends a command for this game to the runner, such as a move or a resignation.
   * @param {object} order
   * @returns {Promise<boolean>} Whether the request succeeded.
   */
  order(order) {
    return this.attempt(ask(`${runPath(this.run)}/orders`, order));
  }

  /**
   * @param {GameView} view
   * @param {boolean} swaps Whether the players change sides.
   */
  rematch({ pause }, swaps) {
    const setup = { swaps, pause: pause ?? lastSetup()?.pause ?? false };
    const started = ask(`${runPath(this.run)}/rematch`, setup);
    this.attempt(started.then(({ run }) => (location.hash = linkTo(run, 0))));
  }

  /**
   * Waits for a request, and shows its error if it fails. Returns whether it succeeded.
   * @param {Promise<unknown>} request
   * @returns {Promise<boolean>}
   */
  async attempt(request) {
    try {
      await request;
      return true;
    } catch (why) {
      this.trouble.fill(String(why), () => [problem(why)]);
      return false;
    }
  }
}

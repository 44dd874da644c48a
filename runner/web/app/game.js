// One game: played, watched, or gone through afterwards.

const START = `${"-".repeat(27)}OX------XO${"-".repeat(27)} X`;

/** Moves that arrive together are shown this far apart, unless the board is too far behind. */
const STEP_MS = 450;
const MOST_BEHIND = 4;

/** A stopped game is looked at again this often, since another tab may take it up. */
const RETRY_MS = 3000;

/**
 * @param {number} ms
 * @returns {string}
 */
function clockFace(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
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
    /** How many of them the board has played. */
    this.shown = 0;
    /** @type {GameView | undefined} */
    this.view = undefined;
    this.arrived = 0;
    this.stepper = 0;
    this.retry = 0;
    /** @type {Mind[]} */
    this.minds = [];
    this.board = new PlayBoard((square) =>
      this.order({ order: "play", turn: this.frames.length, square }),
    );
    this.seats = new Slot({ class: "seats" });
    this.clocks = SIDES.map(() => html("time"));
    this.status = new Slot({ class: "status", role: "status" });
    this.actions = new Slot({ class: "actions" });
    this.trouble = new Slot();
    this.moves = new Slot({ class: "moves" });
    this.review = new Slot({ class: "review" });
    const talk = html("div", { class: "talk" }, this.status.root, this.actions.root);
    this.side = html("div", { class: "side" }, talk, this.trouble.root);
    const game = html("div", { class: "game" }, this.seats.root, this.board.root, this.side);
    this.root = html("div", {}, game, this.review.root);

    this.keys = new AbortController();
    const steer = (/** @type {KeyboardEvent} */ event) =>
      this.view?.state === "playing" && this.board.steer(event);
    document.addEventListener("keydown", steer, { signal: this.keys.signal });
    this.ticker = setInterval(() => this.tick(), 250);
    this.stop = this.connect();
  }

  /** @returns {() => void} */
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
   * @param {GameView} view
   * @returns {boolean} Whether more is to come.
   */
  receive(view) {
    const isFirst = this.view === undefined;
    if (view.state === "stopped" && view.is_single && view.is_saved)
      this.retry = setTimeout(() => this.reconnect(), RETRY_MS);
    const played = view.frames.filter((frame) => frame.side !== null);
    this.frames = [...this.frames.slice(0, view.from), ...played];
    [this.view, this.arrived] = [view, performance.now()];
    if (isFirst) {
      // Whoever opens a finished game has come for its replay.
      this.root.classList.toggle("recorded", view.state === "finished");
      document.title = `${view.players.map((player) => player.label).join(" – ")} · aireversi-tour`;
      this.minds = /** @type {const} */ ([0, 1]).flatMap((seat) =>
        view.players[seat].kind === "human" ? [] : new Mind(this.run, view.players[seat], seat),
      );
      const isModel = (/** @type {Mind} */ mind) => Number(mind.player.kind === "model");
      this.minds.sort((a, b) => isModel(b) - isModel(a));
      this.side.append(...this.minds.map((mind) => mind.root), this.moves.root);
    }
    const behind = this.frames.length - this.shown;
    if (
      isFirst ||
      behind < 0 ||
      behind > MOST_BEHIND ||
      matchMedia("(prefers-reduced-motion)").matches
    )
      this.shown = this.frames.length;
    if (this.stepper) this.draw();
    else this.step();
    return view.state === "starting" || view.state === "playing";
  }

  step() {
    const isBehind = this.shown < this.frames.length;
    this.shown += Number(isBehind);
    this.stepper = isBehind ? setTimeout(() => this.step(), STEP_MS) : 0;
    this.draw();
  }

  draw() {
    const view = /** @type {GameView} */ (this.view);
    const [past, isCurrent] = [this.frames.slice(0, this.shown), this.shown === this.frames.length];
    const now = isCurrent ? view.now : undefined;
    const end = view.state === "playing" ? undefined : view.frames.at(-1);
    const position = (this.frames[this.shown] ?? now ?? end ?? past.at(-1))?.position ?? START;
    const last = past.findLast((frame) => frame.move !== null);
    const tried = now?.attempts.length ? now : last;
    this.board.show(position, {
      legal: (now && !view.is_resigning && view.question?.open_moves) || [],
      last: last?.move,
      rejected: (end ? [] : (tried?.attempts ?? []))
        .filter((it) => it.verdict === "illegal")
        .map((it) => it.move?.toLowerCase()),
    });
    const result = isCurrent ? view.result : undefined;
    const score =
      result?.score ?? ["X", "O"].map((mark) => position.slice(0, 64).split(mark).length - 1);
    const mover =
      view.state === "playing" || !isCurrent ? Number(position.endsWith("O")) : undefined;
    this.seats.fill([score, mover], () =>
      view.players.map((player, seat) => this.seat(player, seat, score[seat] ?? 0, seat === mover)),
    );
    const lines = result ? [outcomeWords(result)] : this.news(view, past, mover);
    this.status.fill(lines, () =>
      lines.map((line, index) => html("p", { class: index > 0 ? "pass" : "" }, line)),
    );
    const state = isCurrent ? view.state : "playing";
    this.actions.fill([state, view.is_resigning], () => this.buttons(view, state));
    const trouble = view.problem ?? (result && view.detail);
    this.trouble.fill(trouble, () => [trouble && problem(trouble)]);
    for (const mind of this.minds) mind.show(past, view, now);
    this.board.root.classList.toggle("after-rejections", tried !== now);
    this.moves.fill(past.length, () =>
      past
        .filter((frame) => frame.by !== null)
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

  /**
   * @param {Seated} player
   * @param {number} seat
   * @param {number} discs
   * @param {boolean} isToMove
   * @returns {HTMLElement}
   */
  seat(player, seat, discs, isToMove) {
    const name = html(
      "div",
      {},
      html("b", { title: player.label }, this.name(player)),
      this.clocks[seat],
    );
    const count = html(
      "span",
      { class: `count ${SIDES[seat]}`, title: sideWord(seat ? "white" : "black") },
      String(discs),
    );
    return html("div", { class: `seat card${isToMove ? " to-move" : ""}` }, count, name);
  }

  /**
   * @param {Seated | undefined} player
   * @returns {string}
   */
  name(player) {
    return nameOf(player?.label ?? "", this.view?.players.map(({ name }) => name) ?? []);
  }

  /** @returns {boolean} Whether its moves are kept when it is stopped. */
  isJournalled() {
    return Boolean(this.view?.players.some((player) => player.kind !== "program"));
  }

  /** Time left under a game's clock; otherwise time used. */
  tick() {
    SIDES.forEach((side, seat) => {
      const question = this.view?.now?.side === side ? this.view.question : undefined;
      const running = question ? question.elapsed_ms + performance.now() - this.arrived : 0;
      const turns = [...this.frames, this.view?.now].filter((frame) => frame?.side === side);
      const used = turns.reduce((sum, frame) => sum + (frame?.ms ?? 0), running);
      const left = question?.left_ms ?? undefined;
      const face =
        left === undefined
          ? ""
          : t(` (${clockFace(left - running)} left)`, `（残り ${clockFace(left - running)}）`);
      this.clocks[seat]?.replaceChildren(clockFace(used) + face);
    });
  }

  /**
   * @param {GameView} view
   * @param {Frame[]} past
   * @param {number | undefined} mover
   * @returns {string[]}
   */
  news(view, past, mover) {
    if (view.state === "starting")
      return [
        view.is_single
          ? t("Starting the players…", "対局者を起動しています…")
          : t("This game has not begun.", "この対局はまだ始まっていません。"),
      ];
    if (mover === undefined) {
      if (view.is_saved && view.is_single && !this.isJournalled())
        return [t("This game was stopped.", "この対局は中止されました。")];
      if (!view.is_saved) return [t("The game could not start.", "対局を開始できませんでした。")];
      return [
        view.is_single
          ? t("This game was stopped, and is saved.", "この対局は中断され、保存されています。")
          : t("This game is not in the record.", "この対局は記録にありません。"),
      ];
    }
    const [player, side] = [view.players[mover], sideWord(mover ? "white" : "black")];
    const turn = view.is_resigning
      ? t("You resign when your turn comes.", "次の手番で投了します。")
      : player?.kind === "human" && view.is_hosted
        ? t(`Your move, as ${side}.`, `あなた（${side}）の番です。`)
        : t(`${this.name(player)} is thinking…`, `${this.name(player)}が考えています…`);
    // A pass is told until the move after it has been answered.
    const pass = past.slice(-2).find((frame) => frame.by === "pass");
    const passer = pass?.side && sideWord(pass.side);
    return passer
      ? [
          turn,
          t(
            `${passer} had no legal move, and so had to pass.`,
            `${passer}は打てる場所がないため、パスしました。`,
          ),
        ]
      : [turn];
  }

  /**
   * @param {GameView} view
   * @param {GameView["state"]} state
   * @returns {Child[]}
   */
  buttons(view, state) {
    if (!view.is_single)
      return [html("a", { class: "button", href: linkTo(this.run) }, t("Standings", "順位表"))];
    const fresh = html("a", { class: "button", href: "#/" }, t("New game", "新しい対局"));
    if (state === "finished") {
      return [
        button(t("Rematch", "再戦"), () => this.rematch(view, false), {
          class: "primary",
          id: "rematch",
        }),
        button(t("Swap colours", "先後を入れ替えて再戦"), () => this.rematch(view, true), {
          id: "swap",
        }),
        fresh,
      ];
    }
    if (state === "stopped") {
      const takeUp = async () => {
        if (await this.order({ order: "take_up", pause: view.pause ?? lastWish()?.pause ?? false }))
          this.reconnect();
      };
      const again = view.is_saved
        ? button(
            this.isJournalled() ? t("Go on", "続きから") : t("Start again", "最初から"),
            takeUp,
            { class: "primary", id: "go-on" },
          )
        : button(t("Try again", "もう一度試す"), () => this.rematch(view, false));
      return [again, fresh];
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
        this.isJournalled() ? t("Save and stop", "保存して中断") : t("Stop", "中止"),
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
    const names = view.frames.flatMap((frame) => frame.picture ?? []);
    const pictures = Object.fromEntries(
      names.map((name) => [name, `${runPath(this.run)}/images/${encodeURIComponent(name)}`]),
    );
    const replays = [
      { id: this.id, title: "", outcome: outcomeWords(result), frames: view.frames },
    ];
    const about = t(
      "The numbers on the board are the engine's scores for the side to move, in discs.",
      "盤上の数字は、手番側から見たエンジンの評価（石差）です。",
    );
    const viewer = new Viewer({ replays, grades: view.grades ?? {}, pictures });
    return [
      html("h2", {}, t("Replay", "棋譜再生")),
      html("p", { class: "about" }, about),
      viewer.root,
    ];
  }

  /**
   * @param {object} order
   * @returns {Promise<boolean>} Whether the runner had it.
   */
  order(order) {
    return this.attempt(ask(`${runPath(this.run)}/orders`, order));
  }

  /**
   * @param {GameView} view
   * @param {boolean} swaps
   */
  rematch({ players: [black, white], pause }, swaps) {
    // A player that meets itself is numbered the second time.
    const other = white.name === `${black.name}-2` ? black.name : white.name;
    const rings = Boolean(black.rings || white.rings);
    this.attempt(
      startGame({
        players: swaps ? [other, black.name] : [black.name, other],
        rings,
        pause: pause ?? lastWish()?.pause ?? false,
      }),
    );
  }

  /**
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

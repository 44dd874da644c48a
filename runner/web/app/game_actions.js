// The buttons of a game, and the requests that they send to the runner.

/**
 * Returns the button that copies a game as text, which `play --transcript` and the form accept.
 * @param {() => string} opening Returns the game, as `openingOf` writes it.
 * @param {Slot} notice
 * @returns {HTMLElement}
 */
function copyButton(opening, notice) {
  const copy = async () => {
    const text = opening().replace(";", " ").trim();
    // A page that is not on localhost has no clipboard, so the text is also shown.
    const isCopied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    const field = html("input", { readonly: "", value: text });
    const words = isCopied
      ? t("Copied:", "コピーしました：")
      : t("Copy this:", "これをコピーしてください：");
    const nothing = html(
      "p",
      { role: "status" },
      t("There is no move yet.", "まだ着手がありません。"),
    );
    const select = () => text && !isCopied && field.select();
    notice.fill(
      performance.now(),
      () => [
        text
          ? html(
              "div",
              { role: "status" },
              html("label", { class: "copied actions" }, words, field),
            )
          : nothing,
      ],
      select,
    );
  };
  return button(t("Copy moves", "棋譜をコピー"), copy, { id: "copy" });
}

/**
 * @param {Refusal} refusal
 * @returns {string}
 */
function refusalWords(refusal) {
  return {
    not_in_play: t(
      "That was not done, because the game has stopped or ended.",
      "対局が中断または終了しているため、実行されませんでした。",
    ),
    resigned: t(
      "That was not done, because you have resigned.",
      "すでに投了しているため、実行されませんでした。",
    ),
    out_of_turn: t("That works only in your turn.", "自分の手番でのみ使えます。"),
    no_move_to_take_back: t("You have no move to take back.", "戻せる手がありません。"),
  }[refusal];
}

class GameActions {
  /** @param {GameScene} scene */
  constructor(scene) {
    this.scene = scene;
    this.slot = new Slot({ class: "actions" });
    /** The outcome of the last action. It stays until the next one. */
    this.notice = new Slot({ class: "notice" });
    /** Whether a game is being started, so that a second press starts none. */
    this.isStarting = false;
    // After a click, the keys belong to the board again. The space bar would otherwise press the
    // button, and not drop a piece.
    this.slot.root.addEventListener("click", (event) => {
      if (event.detail > 0 && scene.view?.state === "playing") scene.table?.board.focus();
    });
  }

  /**
   * @param {GameView} view
   * @param {GameView["state"]} state
   */
  show(view, state) {
    const mark = (
      /** @type {string} */ id,
      /** @type {string} */ name,
      /** @type {boolean} */ is,
    ) => this.slot.root.querySelector(id)?.setAttribute(name, String(is));
    const markAll = () => {
      mark("#take-back", "aria-disabled", !this.scene.view?.can_take_back);
      mark("#hint", "aria-pressed", Boolean(this.scene.view?.hint) && this.scene.showsHint);
    };
    this.slot.fill(
      [state, view.is_saved, view.accepts_moves],
      () => this.buttons(view, state),
      markAll,
    );
    markAll();
  }

  /**
   * @param {GameView} view
   * @param {GameView["state"]} state
   * @returns {Child[]}
   */
  buttons(view, state) {
    const copy = copyButton(() => openingOf(view.own_start, this.scene.frames), this.notice);
    if (!view.is_single)
      return [
        html(
          "a",
          { class: "button", id: "to-standings", href: linkTo(this.scene.run) },
          t("Standings", "順位表"),
        ),
        copy,
      ];
    const newGame = html(
      "a",
      { class: "button", id: "new-game", href: "#/" },
      t("New game", "新しい対局"),
    );
    const isSolo = view.players.length === 1;
    if (state === "finished") {
      const again = isSolo ? t("Play again", "もう一度") : t("Rematch", "再戦");
      const swap = t("Swap colours", "先後を入れ替えて再戦");
      return [
        button(again, () => this.rematch({ swaps: false }), { class: "primary", id: "rematch" }),
        !isSolo && button(swap, () => this.rematch({ swaps: true }), { id: "swap" }),
        newGame,
        copy,
      ];
    }
    if (state === "stopped") {
      const goOn = isJournalled(view) ? t("Go on", "続きから") : t("Start again", "最初から");
      // These problems need other settings or another version, with which this game cannot go on.
      const mayGoOn = view.is_saved && !["cut_off", "outdated"].includes(view.problem?.kind ?? "");
      return [
        mayGoOn && button(goOn, () => this.resume(), { class: "primary", id: "go-on" }),
        !mayGoOn &&
          view.accepts_moves &&
          button(t("Try again", "もう一度試す"), () => this.rematch({ swaps: false }), {
            id: "try-again",
          }),
        newGame,
        view.is_saved && copy,
      ];
    }
    if (!view.accepts_moves) return [copy];
    const stop = isJournalled(view) ? t("Save and stop", "保存して中断") : t("Stop", "中止");
    const unrated = t(
      "The game then counts in no rating.",
      "この対局はレーティング対象外になります。",
    );
    const ofPerson = [
      button(t("Take back", "待った"), () => this.takeBack(), {
        id: "take-back",
        title: unrated,
        "aria-keyshortcuts": "U",
      }),
      button(t("Hint", "ヒント"), () => this.hint(), {
        id: "hint",
        title: unrated,
        "aria-keyshortcuts": "?",
      }),
      button(t("Resign", "投了"), () => this.resign(), { id: "resign" }),
    ];
    return [
      ...(isYours(view) ? ofPerson : []),
      button(stop, () => this.order({ order: "stop" }), { id: "stop" }),
      state === "playing" && copy,
    ];
  }

  /**
   * Handles the keys for a take-back and a hint.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const key = event.key.toLowerCase();
    const isUndo = key === (event.ctrlKey || event.metaKey ? "z" : "u");
    if (event.altKey || event.repeat || !(isUndo || key === "?")) return;
    event.preventDefault();
    if (isUndo) this.takeBack();
    else this.hint();
  }

  takeBack() {
    this.order({ order: "take_back" });
  }

  /** Asks for the scores. If this turn has them already, it hides or shows them instead. */
  hint() {
    const { scene } = this;
    scene.showsHint = !(scene.view?.hint && scene.showsHint);
    if (scene.view?.hint) scene.draw();
    else this.order({ order: "hint", turn: scene.frames.length });
  }

  resign() {
    if (confirm(t("Resign this game?", "投了しますか？"))) this.order({ order: "resign" });
    else this.scene.table?.board.focus();
  }

  /** @returns {boolean} Whether to wait a second before each engine move. */
  pause() {
    return this.scene.view?.pause ?? lastSetup()?.pause ?? false;
  }

  async resume() {
    if (this.isStarting) return;
    this.isStarting = true;
    // The game may have been resumed in another tab, which is as good.
    const answer = await this.send("orders", { order: "resume", pause: this.pause() });
    this.isStarting = false;
    if (answer) this.scene.reconnect();
  }

  /**
   * Starts a game between the same players, and goes to it.
   * @param {{ swaps: boolean, start?: string }} setup
   */
  async rematch(setup) {
    if (this.isStarting) return;
    this.isStarting = true;
    const answer = await this.send("rematch", { ...setup, pause: this.pause() });
    if (answer) location.hash = linkTo(answer.run, 0);
    else this.isStarting = false;
  }

  /**
   * Sends a command for this game, and says so if the runner refuses it.
   * @param {{ order: string, turn?: number, move?: string }} order
   */
  async order(order) {
    /** @type {Refusal | undefined} */
    const refusal = (await this.send("orders", order))?.refusal;
    // A second click on a square, or on the stop button, needs no answer.
    const isRepeat = refusal === { play: "out_of_turn", stop: "not_in_play" }[order.order];
    if (refusal && !isRepeat) this.notice.fill(refusal, () => [problem(refusalWords(refusal))]);
  }

  /**
   * Sends a request about this game. If it fails, this shows the error and returns undefined.
   * @param {string} path
   * @param {object} body
   * @returns {Promise<any>}
   */
  send(path, body) {
    this.notice.fill(null, () => []);
    return ask(`${runPath(this.scene.run)}/${path}`, body).catch((why) =>
      this.notice.fill(String(why), () => [problem(why)]),
    );
  }
}

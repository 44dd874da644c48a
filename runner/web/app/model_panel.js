// The panel that shows what a program or a model is thinking. A frame is one turn of a game: the
// position, and what the player did in it. `t` picks the English or the Japanese text.

/**
 * Returns one labelled value of a description list.
 * @param {string} title
 * @param {string} value
 * @returns {HTMLElement}
 */
function figure(title, value) {
  return html("div", {}, html("dt", {}, title), html("dd", {}, value));
}

/**
 * Shows the statistics of an engine's last search. `canSolve` is false in a one-player game, for
 * which the node count and the "Solved" entry are left out.
 * @param {Frame | undefined} frame The player's last turn.
 * @param {boolean} canSolve
 * @returns {Child[]}
 */
function engineFigures(frame, canSolve) {
  const { depth, nodes, score, exact } = /** @type {Partial<Attempt>} */ (
    frame?.attempts.at(-1) ?? {}
  );
  const whole = (/** @type {unknown} */ count) =>
    typeof count === "number" ? count.toLocaleString(LANGUAGE) : "–";
  const value =
    typeof score !== "number"
      ? "–"
      : exact === true
        ? signed(score)
        : `${score > 0 ? "+" : score < 0 ? "−" : ""}${Math.abs(score).toFixed(1)}`;
  if (frame?.attempts.at(-1)?.random === true)
    return [
      html(
        "p",
        { class: "figures" },
        t(
          "It moved at random, as its level sometimes does.",
          "このレベルは、ときどきランダムに打ちます。",
        ),
      ),
    ];
  return [
    html(
      "dl",
      { class: "figures" },
      figure(t("Depth", "深さ"), whole(depth)),
      canSolve && figure(t("Nodes", "ノード数"), whole(nodes)),
      figure(t("Evaluation", "評価値"), value),
      canSolve &&
        figure(
          t("Solved", "読み切り"),
          exact === true ? t("yes", "済み") : frame ? t("no", "未了") : "–",
        ),
    ),
  ];
}

/**
 * Says what happens during an outage, and what the person can do.
 * @param {Seated} player
 * @returns {string}
 */
function outageAdvice({ server }) {
  return server === "remote"
    ? t(
        "Check that the server is running. The game goes on when it answers, and no move is lost. You can also save and stop.",
        "サーバーが動いているか確認してください。応答が戻れば対局は続き、着手は失われません。保存して中断することもできます。",
      )
    : t(
        "The runner restarts the server and asks again. You need only wait, and no move is lost.",
        "サーバーを再起動して、もう一度質問します。そのままお待ちください。着手は失われません。",
      );
}

/**
 * Returns the tags that describe a model's server. After the game, only its troubles are shown.
 * @param {Seated} player
 * @param {ServerState | null | undefined} server
 * @param {boolean} isInUse
 * @returns {Child[]}
 */
function serverWords(player, server, isInUse) {
  const [tag, words] =
    server?.is_healthy === true
      ? ["legal", t("server ready", "サーバー正常")]
      : server?.is_healthy === false
        ? ["outage", t("server broken; recovering", "サーバー障害・復旧中")]
        : player.server === "managed"
          ? ["", t("server starting", "サーバー起動中")]
          : ["", t("checking the server", "サーバー確認中")];
  const restarts = server?.restarts ?? 0;
  return [
    isInUse && html("span", { class: `tag ${tag}`, role: "status" }, words),
    restarts > 0 &&
      html(
        "span",
        { class: "tag restart" },
        t(`${restarts} restart${restarts > 1 ? "s" : ""}`, `再起動 ${restarts} 回`),
      ),
    isInUse && server?.is_healthy === false && html("p", { class: "advice" }, outageAdvice(player)),
    server?.last_outage && folded("outage", t("The last outage", "直近の障害"), server.last_outage),
  ];
}

/**
 * Says what a model is doing. A request is either a question of the game or one of three checks:
 * an unscored board before the first game (`warmup`), a question with a known answer (`health`),
 * or a test of whether the server can force replies into JSON (`constraint`).
 * @param {Activity} activity
 * @returns {string}
 */
function activityWords({ phase, purpose, tokens }) {
  const count = tokens.toLocaleString(LANGUAGE);
  const counted = t(`${count} token${tokens === 1 ? "" : "s"}`, `${count} トークン`);
  const doing = {
    downloading: t("Downloading or loading the model", "モデルをダウンロード・読み込み中"),
    loading: t("Loading the model", "モデルを読み込み中"),
    waiting: t("Waiting for the first token", "最初のトークンを待機中"),
    thinking: t(`Thinking: ${counted}`, `思考中: ${counted}`),
    answering: t(`Answering: ${counted}`, `回答中: ${counted}`),
  }[phase];
  const task = {
    question: "",
    warmup: t(" (test board)", "（テスト用の盤面）"),
    health: t(" (health probe)", "（動作確認）"),
    constraint: t(" (constraint trial)", "（出力制約の確認）"),
  }[purpose];
  return phase === "downloading" || phase === "loading" ? doing : doing + task;
}

class ModelPanel {
  /**
   * @param {string} run
   * @param {Seated} player
   * @param {number} seat
   * @param {Side} side
   */
  constructor(run, player, seat, side) {
    this.run = run;
    this.player = player;
    this.seat = seat;
    this.side = side;
    /** @type {number | undefined} The turn that the viewer has selected, if any. */
    this.pinned = undefined;
    this.redraw = () => {};
    this.server = new Slot({ class: "server" });
    this.activity = html("p", { class: "activity" });
    this.strip = new Slot({ class: "strip" });
    this.body = new Slot({ class: "panel" });
    const title = html("h2", {}, sideChip(side), nameOf(player.label));
    const heading = html("div", { class: "heading" }, title, this.server.root);
    this.root = html(
      "section",
      { class: `model-panel card ${player.kind}` },
      heading,
      this.activity,
      this.strip.root,
      this.body.root,
    );
  }

  /**
   * @param {Frame[]} frames The frames that the board has shown.
   * @param {GameView} view
   * @param {Frame | undefined} now The turn in progress.
   */
  show(frames, view, now) {
    this.redraw = () => this.show(frames, view, now);
    const { side } = this;
    // `ms` is null if the player was not asked, as for the moves of a given opening.
    const turns = frames.filter((frame) => frame.side === side && frame.ms !== null);
    // `player.view` holds the settings of the player's picture, and is null if it gets none.
    if (this.player.kind !== "model" && this.player.view === null) {
      this.body.fill([turns.length, turns.at(-1)?.position], () =>
        engineFigures(turns.at(-1), side !== "solo"),
      );
      return;
    }
    const server = view.servers?.[this.seat];
    const hasServer =
      this.player.kind === "model" && (view.state === "playing" || view.state === "starting");
    this.server.fill([hasServer, server], () => serverWords(this.player, server, hasServer));

    const activity = hasServer && view.activities?.[this.seat];
    this.activity.textContent = activity ? activityWords(activity) : "";
    this.activity.classList.toggle("reserved", hasServer);

    // `open` is the turn in progress, if it is this player's turn.
    const open = now?.side === side ? now : undefined;
    // A take-back may have removed the selected turn.
    if ((this.pinned ?? 0) >= turns.length) this.pinned = undefined;
    const index = this.pinned ?? turns.length - (open ? 0 : 1);
    this.strip.fill([turns.length, index, turns.at(-1)?.position], () =>
      turns.map((turn, at) => this.chip(turn, at, at === index)),
    );
    const frame = turns[index] ?? open;
    this.body.fill([index, frame === open, frame?.attempts.length, frame?.position], () => {
      if (!frame)
        return [
          html("p", { class: "about" }, t("It has not been asked yet.", "まだ質問していません。")),
        ];
      const picture =
        frame.picture && `${runPath(this.run)}/images/${encodeURIComponent(frame.picture)}`;
      const attempt = frame.attempts.length + 1;
      const doing =
        frame === open
          ? t(`is thinking (attempt ${attempt})`, `考え中（${attempt} 回目）`)
          : describeGameTurn(frame);
      const heading = html("h3", { class: frame === open ? "thinking" : (frame.by ?? "") }, doing);
      return [heading, drawExchange(frame, picture)];
    });
    if (frame === open) this.body.root.querySelector(".attempts")?.scrollTo(0, 1e6);
    if (this.pinned === undefined) this.strip.root.scrollLeft = this.strip.root.scrollWidth;
  }

  /**
   * Returns the button for one turn. A click keeps that turn on display, and a second click makes
   * the panel follow the game again.
   * @param {Frame} turn
   * @param {number} index
   * @param {boolean} isShown
   * @returns {HTMLElement}
   */
  chip(turn, index, isShown) {
    const pick = () => {
      this.pinned = this.pinned === index ? undefined : index;
      this.redraw();
    };
    const chip = button(turn.move?.toUpperCase() ?? "–", pick, {
      class: turn.by ?? "",
      title: describeGameTurn(turn),
      "data-key": `turn ${index}`,
      "aria-pressed": String(isShown),
    });
    const lost = isForfeit(turn) ? t("forfeit", "反則負け") : t("resigns", "投了");
    const other = turn.by === "fallback" ? t("random", "ランダム") : lost;
    chip.append(html("small", {}, turn.by === "player" ? `✓ ${turn.attempts.length}` : other));
    return chip;
  }
}

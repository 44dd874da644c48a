// The scene (screen) that reviews a game that was pasted or dropped. The game is not saved: its
// moves are in the address, so a reload or a link returns to it.

class ImportedGameScene {
  /** @param {URLSearchParams} query The parameters of an address from `linkToOpening`. */
  constructor(query) {
    const [game, opening] = [query.get("game") ?? "", query.get("opening") ?? ""];
    this.root = html(
      "div",
      {},
      html("p", { role: "status" }, t("Reviewing the game…", "対局を解析しています…")),
    );
    /** @type {ReviewPanel | undefined} */
    this.review = undefined;
    this.keys = new AbortController();
    const onKeyDown = (/** @type {KeyboardEvent} */ event) =>
      isTyping(event) || this.review?.onKey(event);
    document.addEventListener("keydown", onKeyDown, { signal: this.keys.signal });
    ask("/reviews", { game, opening }, BAD_GAME).then(
      (imported) => this.show(game, query.getAll("name"), imported),
      (why) => this.root.replaceChildren(errorScreen(why)),
    );
  }

  close() {
    this.keys.abort();
  }

  /**
   * @param {GameName} game
   * @param {string[]} namesInFile
   * @param {ImportedReview} imported
   */
  show(game, namesInFile, { frames, analysis, start, is_over }) {
    const sides = sidesOf(game);
    const names = sides.map((side, seat) => namesInFile[seat] || sideWord(side));
    for (const frame of frames) frame.player = names[sides.indexOf(frame.side ?? "")] ?? "";
    const score = frames.at(-1)?.score ?? [];
    const [best, counts] = [Math.max(...score), [...score].sort((a, b) => b - a).join("–")];
    const winner = names[score.indexOf(best)];
    const outcome = !is_over
      ? t("The game is not finished.", "この対局は終わっていません。")
      : score.every((count) => count === best)
        ? t(`Drawn, ${counts}`, `${counts}で引き分け`)
        : t(`${winner} wins: ${counts}`, `${winner}の勝ち（${counts}）`);
    const notice = new Slot({ class: "notice" });
    const talk = html(
      "div",
      { class: "talk" },
      html("div", { class: "status", role: "status" }, html("p", {}, outcome)),
      html(
        "div",
        { class: "actions" },
        html("a", { class: "button", href: "#/" }, t("New game", "新しい対局")),
        copyButton(() => openingOf(start, frames), notice),
      ),
    );
    const side = html("div", { class: "side" }, talk, notice.root);
    /** @type {Seated[]} */
    const players = names.map((label) => ({
      name: "",
      label,
      kind: "program",
      view: null,
      server: null,
    }));
    const { root, board, show } = buildTable({ game, players }, side, (move) =>
      this.review?.play(move),
    );
    this.review = new ReviewPanel({
      game,
      replay: { id: 0, title: "", outcome, skipped: 0, frames },
      pictures: {},
      analysis,
      names,
      isOver: is_over,
      board,
      show,
      playOn: (index) =>
        (location.hash = linkToOpening("new", game, openingOf(start, frames.slice(0, index)))),
    });
    this.review.viewer.show(Infinity);
    side.prepend(this.review.retryCard);
    side.append(this.review.root);
    this.root.replaceChildren(root);
  }
}

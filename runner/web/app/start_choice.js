// The part of the form for a new game into which moves, a position or a game file are pasted or
// dropped. The runner reads them, so the page knows no file format.

/** `imports.rs` has the same limit. */
const MAX_FILE_MIB = 1;
/** The Japanese sentence above the runner's reason for refusing a pasted game. */
const BAD_GAME = "棋譜や局面の書き方に誤りがあるか、打てない手が含まれています。";
/** Typed text is read after a pause of this length. */
const TYPING_PAUSE_MS = 250;

/**
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
function base64Of(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result).split(",")[1] ?? ""));
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsDataURL(blob);
  });
}

class StartChoice {
  /** @type {StartChoice | undefined} The one that takes what is dropped or pasted on the page. */
  static newest;

  /** @param {() => GameName} game Returns the game that is chosen in the form. */
  constructor(game) {
    StartChoice.newest = this;
    this.game = game;
    /** @type {File | undefined} The file that stands in place of the text. */
    this.file = undefined;
    /** @type {Promise<Imported | Error | undefined>} What the text or the file holds. */
    this.reading = Promise.resolve(undefined);
    /** The timer that reads the typed text, or 0 if it has been read. */
    this.timer = 0;
    this.text = html("textarea", {
      id: "start-text",
      rows: 2,
      spellcheck: "false",
      autocapitalize: "off",
      placeholder: t(
        "Paste moves or a position, or drop a game file",
        "棋譜や局面を貼り付けるか、ファイルをドロップ",
      ),
    });
    this.text.addEventListener("input", () => {
      this.file = undefined;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.read(), TYPING_PAUSE_MS);
    });
    const picker = html("input", { type: "file", id: "start-file", hidden: "" });
    picker.addEventListener("change", () => {
      this.take(picker.files?.[0] ?? "");
      picker.value = "";
    });
    this.chooser = html("select", {
      id: "start-game",
      "aria-label": t("Game in the file", "ファイル内の対局"),
    });
    this.preview = html("div", { class: "preview", role: "status" });
    this.root = html(
      "div",
      { class: "choice start-choice" },
      html(
        "label",
        { for: "start-text" },
        t("Start from a position, or review a game", "途中の局面から始める・棋譜を振り返る"),
      ),
      html(
        "div",
        { class: "actions" },
        this.text,
        button(t("File…", "ファイル…"), () => picker.click()),
        picker,
      ),
      this.preview,
    );
  }

  /** @param {File | string} source */
  take(source) {
    [this.file, this.text.value] = source instanceof File ? [source, ""] : [undefined, source];
    this.read();
  }

  async read() {
    clearTimeout(this.timer);
    this.timer = 0;
    const isEmpty = this.root.hidden || (!this.file && this.text.value.trim() === "");
    const file = this.file ?? new File([this.text.value], t("the text", "テキスト"));
    const reading = isEmpty ? Promise.resolve(undefined) : this.request(file).catch((why) => why);
    this.reading = reading;
    const found = await this.reading;
    if (this.reading !== reading) return;
    if (found === undefined) this.preview.replaceChildren();
    else if (found instanceof Error)
      this.preview.replaceChildren(
        html("p", {}, t("That cannot be read.", "読み込めませんでした。")),
        problem(found),
        html("div", { class: "actions" }, this.clearButton()),
      );
    else {
      const title = (
        /** @type {ImportedGame} */ { players, opening },
        /** @type {number} */ index,
      ) => `${index + 1}. ${players.some(Boolean) ? players.join(" – ") : opening.slice(0, 20)}`;
      this.chooser.replaceChildren(
        ...found.games.map((game, index) => html("option", {}, title(game, index))),
      );
      this.chooser.onchange = () => this.show(found);
      this.show(found);
    }
  }

  /**
   * @param {File} file
   * @returns {Promise<Imported>}
   */
  async request(file) {
    if (file.size > MAX_FILE_MIB << 20)
      throw new Error(
        t(
          `It is larger than the limit of ${MAX_FILE_MIB} MiB.`,
          `上限の ${MAX_FILE_MIB} MiB を超えています。`,
        ),
      );
    const request = { game: this.game(), name: file.name, base64: await base64Of(file) };
    return ask("/imports", request, BAD_GAME);
  }

  /** @returns {HTMLElement} */
  clearButton() {
    const clear = () => {
      this.take("");
      this.text.focus();
    };
    return button(t("Clear", "クリア"), clear, { id: "clear-start" });
  }

  /** @param {Imported} imported */
  show({ games, count }) {
    const { opening, players, moves, position, is_over } = /** @type {ImportedGame} */ (
      games[this.chooser.selectedIndex]
    );
    const renderer = rendererOf(this.game());
    const mover = sideWord(sidesOf(this.game())[renderer.seatToMove(position)] ?? "");
    const after =
      moves > 0 ? t(`After ${moves} move${moves > 1 ? "s" : ""}, `, `${moves} 手目の後、`) : "";
    const words = is_over ? overWords() : after + t(`${mover} is to move.`, `${mover}の番です。`);
    const cut = t(
      `These are the first ${games.length} of ${count} games.`,
      `${count} 局のうち、最初の ${games.length} 局です。`,
    );
    const href = linkToOpening("review", this.game(), opening, players);
    const review = html(
      "a",
      { class: "button", id: "review-start", href },
      t("Review", "振り返る"),
    );
    const diagram = { position, side: null, move: null, by: null, attempts: [] };
    redraw(this.preview, [
      games.length > 1 && html("div", { class: "actions" }, this.chooser),
      count > games.length && html("small", {}, cut),
      html(
        "div",
        { class: "found" },
        renderer.drawBoard(diagram, undefined),
        html(
          "div",
          {},
          this.file && html("b", {}, this.file.name),
          html("p", {}, words),
          html("div", { class: "actions" }, review, this.clearButton()),
        ),
      ),
    ]);
  }

  /**
   * Returns the position and moves to start from, or undefined for the standard start. It throws
   * if the game cannot start from what is given.
   * @returns {Promise<string | undefined>}
   */
  async opening() {
    if (this.timer) await this.read();
    const found = await this.reading;
    if (found instanceof Error)
      throw new Error(
        t(
          "Correct or clear the moves to start from.",
          "開始する棋譜を修正するか、クリアしてください。",
        ),
      );
    const chosen = found?.games[this.chooser.selectedIndex];
    if (chosen?.is_over) throw new Error(overWords());
    return chosen?.opening;
  }
}

/** @returns {string} */
function overWords() {
  return t(
    "This game is over. Review it, and play on from any of its positions.",
    "この対局は終わっています。振り返りの画面で、好きな局面から対局できます。",
  );
}

// A file or a text may be dropped or pasted anywhere on the page that has the form.
{
  const shownChoice = () =>
    StartChoice.newest?.root.checkVisibility() ? StartChoice.newest : undefined;
  const receive = (/** @type {Event} */ event, /** @type {DataTransfer | null} */ data) => {
    const source = data?.files[0] ?? data?.getData("text");
    const isForField =
      typeof source === "string" &&
      event.target instanceof Element &&
      event.target.matches("textarea, input:not([type=checkbox])");
    if (!source || isForField || !shownChoice()) return;
    event.preventDefault();
    shownChoice()?.take(source);
  };
  addEventListener("dragover", (event) => shownChoice() && event.preventDefault());
  addEventListener("drop", (event) => receive(event, event.dataTransfer));
  addEventListener("paste", (event) => receive(event, event.clipboardData));
}

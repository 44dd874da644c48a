// The tic-tac-toe board that people play on. Each square is a button. Names that are not defined
// here come from the page's other scripts. For example, `t` picks the English or the Japanese text.

class TicTacToeBoard {
  /** @param {(square: string) => void} play */
  constructor(play) {
    /** @type {HTMLElement[]} */
    this.cells = TICTACTOE_SQUARES.map((square) =>
      // A click counts only on the person's turn, which is when some square has the class `legal`.
      button("", () => this.root.querySelector(".legal") && play(square), {
        "data-square": square,
      }),
    );
    const label = t("Tic-tac-toe board", "三目並べの盤面");
    /** @type {HTMLElement} */
    this.root = html(
      "div",
      { class: "play-board squares", role: "group", "aria-label": label },
      ...this.cells,
    );
  }

  /**
   * Moves the focus from square to square by the arrow keys.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -3, ArrowDown: 3 }[event.key];
    if (step === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const at = this.cells.findIndex((cell) => cell === document.activeElement);
    if (at < 0) this.focus();
    else this.cells[(at + step + 9) % 9]?.focus();
  }

  /** Moves the focus to the centre. */
  focus() {
    this.cells[4]?.focus({ preventScroll: true });
  }

  /**
   * @param {string} position
   * @param {Marks} marks
   */
  show(position, marks) {
    const { legal, last, rejected } = marks;
    this.cells.forEach((cell, index) => {
      const square = TICTACTOE_SQUARES[index] ?? "";
      const mark = (position[index] ?? "").replace("-", "");
      cell.replaceChildren(mark, html("b"));
      cell.className = mark.toLowerCase();
      cell.classList.toggle("legal", legal.includes(square));
      cell.classList.toggle("last", square === last);
      cell.classList.toggle("rejected", rejected.includes(square));
      cell.ariaLabel = `${square.toUpperCase()}, ${mark || t("empty", "空き")}${showScore(cell, square, marks)}`;
      cell.ariaDisabled = String(!legal.includes(square));
    });
  }
}

PLAY_BOARDS.set("tictactoe", TicTacToeBoard);

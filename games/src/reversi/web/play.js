// The Reversi board that people play on. Its cells are reused between positions, so that flips can
// be animated. Names that are not defined here come from the page's other scripts. For example, `t`
// picks the English or the Japanese text.

/**
 * The step in columns and rows for each arrow key.
 * @type {Record<string, [number, number] | undefined>}
 */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class ReversiBoard {
  /**
   * `play` is called when the person chooses a square on their turn.
   * @param {(square: string) => void} play
   */
  constructor(play) {
    this.cells = Array.from({ length: 64 }, (_, index) => {
      const square = squareName(index);
      // A click is ignored unless it is the person's turn, which is when some cell has the class
      // `legal`. A click on an illegal square is passed on too.
      const cell = button("", () => this.root.querySelector(".legal") && play(square), {
        "data-square": square,
        tabindex: square === "d3" ? 0 : -1,
      });
      cell.append(html("span", { class: "piece" }, html("i"), html("i")), html("b"));
      // The cursor is the cell that last had the focus. Only that cell can be reached with Tab.
      cell.addEventListener("focus", () => this.setCursor(cell));
      return cell;
    });
    const axis = (/** @type {string} */ name, /** @type {string} */ marks) =>
      html(
        "div",
        { class: name, "aria-hidden": "true" },
        ...[...marks].map((mark) => html("span", {}, mark)),
      );
    const label = t(
      "Board. Use the arrow keys, or type a square, then Enter.",
      "盤面。矢印キーかマスの名前で選び、Enterで着手します。",
    );
    const grid = html("div", { class: "cells", role: "group", "aria-label": label }, ...this.cells);
    this.root = html(
      "div",
      { class: "play-board playboard" },
      axis("columns", "ABCDEFGH"),
      axis("rows", "12345678"),
      grid,
    );
  }

  /**
   * Handles a key. Arrows move the cursor, a letter selects a column, and a digit selects a row.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const at = this.cells.findIndex((cell) => cell.tabIndex === 0);
    const [column, row, arrow] = [at % 8, Math.floor(at / 8), ARROWS[event.key]];
    // Returns the index of the typed key in `marks`, or `current` if the key is not there.
    const typed = (/** @type {string} */ marks, /** @type {number} */ current) => {
      const found = [...marks].indexOf(event.key.toLowerCase());
      return found < 0 ? current : found;
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || /^[a-h1-8]$/i.test(event.key)))
      return;
    const [x, y] = arrow
      ? [(column + arrow[0] + 8) % 8, (row + arrow[1] + 8) % 8]
      : [typed("abcdefgh", column), typed("12345678", row)];
    event.preventDefault();
    // Firefox sends no focus event while its window is not the active one.
    this.setCursor(this.cells[8 * y + x]);
    this.cells[8 * y + x]?.focus();
  }

  /** @param {HTMLElement | undefined} cursor */
  setCursor(cursor) {
    for (const cell of this.cells) cell.tabIndex = cell === cursor ? 0 : -1;
  }

  /** Moves the focus to the cursor. */
  focus() {
    this.cells.find((cell) => cell.tabIndex === 0)?.focus({ preventScroll: true });
  }

  /**
   * @param {string} position
   * @param {Marks} marks
   */
  show(position, marks) {
    const { legal, last, rejected } = marks;
    this.root.dataset.turn = position.endsWith("X") ? "black" : "white";
    this.cells.forEach((cell, index) => {
      const square = squareName(index);
      const disc = sidesOf("reversi")["XO".indexOf(position[index] ?? "-")];
      const isLegal = legal.includes(square);
      // A newly placed disc does not get the flip animation.
      cell.classList.toggle("placed", disc !== undefined && (cell.dataset.disc ?? "") === "");
      cell.dataset.disc = disc ?? "";
      cell.classList.toggle("legal", isLegal);
      cell.classList.toggle("last", square === last);
      cell.classList.toggle("rejected", rejected.includes(square) && !isLegal);
      const state = disc
        ? sideWord(disc)
        : isLegal
          ? t("legal move", "着手できます")
          : t("empty", "空き");
      cell.ariaLabel = `${square.toUpperCase()}, ${state}${showScore(cell, square, marks)}`;
      cell.ariaDisabled = String(!isLegal);
    });
  }
}

PLAY_BOARDS.set("reversi", ReversiBoard);

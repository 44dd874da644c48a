// The Tetris well (the playing field) in which people play. The piece does not fall: it stays at
// the top until the player drops it. Names that are not defined here come from the page's other
// scripts. For example, `t` picks the English or the Japanese text.

/** The scores alternate between this row and the next, so that they do not overlap. */
const SCORE_ROW = 4.5;

class TetrisBoard {
  /** @param {(move: string) => void} play */
  constructor(play) {
    this.position = "";
    /** @type {string[]} */
    this.legal = [];
    /** @type {Pick<Marks, "scores" | "best" | "chosen">} */
    this.marks = {};
    /** Whether a tap has aimed this piece, so that another tap in the same place drops it. */
    this.isAimed = false;
    /** @type {[rotation: number, column: number]} */
    this.cursor = [0, 3];
    const label = t(
      "Well. The arrow keys move and turn the piece, and the space bar drops it.",
      "盤面。矢印キーで移動と回転、スペースキーで落とします。",
    );
    this.well = html("div", {
      class: "shaft",
      tabindex: 0,
      role: "application",
      "aria-label": label,
    });
    const drop = () => this.legal.includes(this.cursor.join()) && play(this.cursor.join());
    /** @type {[keys: string[], id: string, label: string, sign: string, act: () => unknown][]} */
    this.actions = [
      [["ArrowLeft"], "left", t("Left", "左へ"), "←", () => this.aim(0, this.cursor[1] - 1)],
      [["ArrowUp"], "turn", t("Turn", "回転"), "↻", () => this.aim(1, this.cursor[1])],
      [["ArrowRight"], "right", t("Right", "右へ"), "→", () => this.aim(0, this.cursor[1] + 1)],
      [["ArrowDown", " "], "drop", t("Drop", "落とす"), "↓", drop],
    ];
    const buttons = this.actions.map(([, id, label, sign, act]) =>
      button(sign, act, { id, "aria-label": label, title: label }),
    );
    this.readout = html("output", { "aria-live": "polite" });
    this.pad = html("div", { class: "actions" }, ...buttons, this.readout);
    // The buttons must not take the focus, because a focused button captures the space bar.
    this.pad.addEventListener("mousedown", (event) => event.preventDefault());
    this.root = html("div", { class: "play-board playwell" }, this.well, this.pad);

    // Centres the piece on the pointer. Returns whether the piece was already there.
    const follow = (/** @type {MouseEvent} */ event) => {
      const [before, toWell] = [this.cursor.join(), this.well.querySelector("svg")?.getScreenCTM()];
      const x =
        new DOMPoint(event.clientX, event.clientY).matrixTransform(toWell?.inverse()).x / CELL;
      const shape = shapeOf(this.position.split(" ")[1] ?? "", this.cursor[0]);
      this.aim(0, Math.round(x - (Math.max(...shape.map(([dx]) => dx)) + 1) / 2));
      return before === this.cursor.join();
    };
    this.well.addEventListener(
      "pointermove",
      (event) => event.pointerType === "mouse" && follow(event),
    );
    let isMouse = true;
    this.well.addEventListener("pointerdown", (event) => (isMouse = event.pointerType === "mouse"));
    // A mouse shows where the piece will land, so one click drops it. A finger does not, so the
    // first tap aims and the second drops. Either way, a double click drops only one piece.
    this.well.addEventListener("click", (event) => {
      const wasThere = follow(event);
      const drops = isMouse ? event.detail !== 2 : wasThere && this.isAimed;
      this.isAimed = !drops && this.legal.length > 0;
      if (drops) drop();
    });
  }

  /**
   * Rotates the piece by `turns` quarter turns, moves it to `column`, and redraws the well. If that
   * placement is illegal, takes the nearest legal column. If the rotation has no legal column,
   * takes the next rotation that has one.
   * @param {number} turns
   * @param {number} column
   */
  aim(turns, column) {
    const moves = this.legal.map(
      (move) => /** @type {[number, number]} */ (move.split(",").map(Number)),
    );
    // The factor 100 makes one extra rotation count for more than any distance between columns.
    const distance = (/** @type {[number, number]} */ [rotation, x]) =>
      100 * ((rotation - this.cursor[0] - turns + 8) % 4) + Math.abs(x - column);
    this.cursor = moves.sort((a, b) => distance(a) - distance(b))[0] ?? this.cursor;
    const move = this.legal.length > 0 ? this.cursor.join() : null;
    const { scores = {}, best, chosen = null } = this.marks;
    const well = drawWell(
      { position: this.position, side: null, move: chosen, by: "player", attempts: [] },
      best !== undefined && Object.values(scores).includes(best)
        ? { scores, exact: false }
        : undefined,
    );
    if (move) {
      const [{ start, end }, piece] = [dropOf(this.position, move), this.position.split(" ")[1]];
      well.append(drawBlocks(end, `block ${piece} ghost`), drawBlocks(start, `block ${piece}`));
    }
    // The scores are those of the piece's current rotation, each in its leftmost column.
    const rotation = (move ?? chosen)?.split(",")[0];
    for (const [name, score] of Object.entries(scores)) {
      const [turns, x] = name.split(",");
      const place = { x: (Number(x) + 0.5) * CELL, y: (SCORE_ROW + (Number(x) % 2)) * CELL };
      if (turns === rotation)
        well.append(
          svg("text", { class: score === best ? "score best" : "score", ...place }, signed(score)),
        );
    }
    this.well.replaceChildren(well);
    this.root.dataset.move = move ?? "";
    const score = scores[move ?? ""];
    this.readout.value = (move ?? "") + (score === undefined ? "" : ` (${signed(score)})`);
  }

  focus() {
    this.well.focus({ preventScroll: true });
  }

  /**
   * Handles a key. The arrows and the space bar control the piece, and a digit selects a column.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const isForButton =
      event.key === " " &&
      event.target instanceof Element &&
      event.target.matches("button, summary");
    if (this.pad.hidden || isForButton || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = this.actions.find(([keys]) => keys.includes(event.key));
    if (action) event.preventDefault();
    // Holding a key down must not drop several pieces.
    if (action && !(event.repeat && action[1] === "drop")) action[4]();
    if (/^\d$/.test(event.key)) this.aim(0, Number(event.key));
  }

  /**
   * @param {string} position
   * @param {Marks} marks
   */
  show(position, { legal, isYours, scores, best, chosen }) {
    this.marks = { scores, best, chosen };
    this.isAimed &&= position === this.position;
    // A new piece starts unrotated in the middle. The cursor holds the piece's leftmost column,
    // which is 4 for the narrow O piece and 3 for the others.
    if (position !== this.position) this.cursor = [0, position.includes(" O ") ? 4 : 3];
    [this.position, this.legal, this.pad.hidden] = [position, legal, !isYours];
    this.aim(0, this.cursor[1]);
  }
}

PLAY_BOARDS.set("tetris", TetrisBoard);

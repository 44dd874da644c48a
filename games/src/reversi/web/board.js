// Draws a Reversi position as SVG. The drawing can also show the engine's score for each legal
// move, the move that a player chose, and the squares that the player got wrong.
//
// A position is a string: the 64 squares from a1 (`X` is black, and `O` is white), and then the
// side to move. A *frame* is one position of a game, with the move that was played in it. If the
// player was asked to write down the board that it saw, the frame's `read` holds the answer, and no
// scores are shown. Names that are not defined here come from the page's other scripts. For
// example, `t` picks the English or the Japanese text.

/**
 * @param {number} index
 * @returns {string}
 */
function squareName(index) {
  return "abcdefgh"[index % 8] + String(Math.floor(index / 8) + 1);
}

/**
 * Draws the complete board. `grade` holds the engine's score for each legal move, if known.
 * @param {Diagram} frame
 * @param {Grade | undefined} grade
 * @returns {SVGElement}
 */
function drawDiscs(frame, grade) {
  const count = (/** @type {string} */ mark) => frame.position.slice(0, 64).split(mark).length - 1;
  const label = t(
    `Board with ${count("X")} black discs and ${count("O")} white ones`,
    `黒 ${count("X")} 石、白 ${count("O")} 石の盤面`,
  );
  const board = svg(
    "svg",
    { class: "board", viewBox: "-5 -5 87 87", role: "img", "aria-label": label },
    svg("rect", { class: "frame", x: -5, y: -5, width: 87, height: 87, rx: 1.8 }),
  );
  for (let line = 0; line < 8; line++) {
    const middle = (line + 0.5) * CELL;
    board.append(
      svg("text", { class: "edge", x: middle, y: -2.4 }, "ABCDEFGH"[line]),
      svg("text", { class: "edge", x: -2.5, y: middle }, String(line + 1)),
    );
  }
  for (let index = 0; index < 64; index++) board.append(drawSquare(index, frame, grade));
  return board;
}

/**
 * @param {number} index
 * @param {Diagram} frame
 * @param {Grade | undefined} grade
 * @returns {SVGElement}
 */
function drawSquare(index, frame, grade) {
  const name = squareName(index);
  const colour = { X: "black", O: "white" }[frame.position[index] ?? ""];
  const score = frame.read === undefined ? grade?.scores[name] : undefined;
  const isPlayed = frame.move === name;
  const isBest = grade !== undefined && score === bestScore(grade);
  const place = `translate(${((index % 8) + 0.5) * CELL} ${(Math.floor(index / 8) + 0.5) * CELL})`;
  return svg(
    "g",
    { transform: place, "data-square": name },
    svg("rect", { class: "felt", x: -CELL / 2, y: -CELL / 2, width: CELL, height: CELL }),
    colour && svg("circle", { class: `disc ${colour}`, r: 4.1 }),
    isPlayed && svg("circle", { class: `played ${frame.side} ${frame.by}`, r: 3.9 }),
    score !== undefined && svg("text", { class: isBest ? "score best" : "score" }, signed(score)),
    isWrongSquare(frame, name, index) && svg("path", { class: "wrong", d: "M-2-2 2 2M2-2-2 2" }),
  );
}

/** The chart covers at least this lead for each side, so that a close game looks close. */
const MIN_LEAD_RANGE = 16;

RENDERERS.set("reversi", {
  title: t("Reversi", "リバーシ"),
  sides: new Map([
    ["black", t("Black", "黒")],
    ["white", t("White", "白")],
  ]),
  opponent: "intermediate",
  seatToMove: (position) => Number(position.endsWith("O")),
  drawBoard: drawDiscs,
  key: t(
    "The numbers on the board are the engine's scores for the side to move, in discs.",
    "盤上の数字は、手番側から見たエンジンの評価（石差）です。",
  ),
  unit: t("discs", "石"),
  aid: {
    key: "legal_marks",
    label: t(
      "Ring the legal squares in the model's picture",
      "モデルに見せる画像で、打てるマスに印を付ける",
    ),
  },
  chart: (frames, grades) => leadChart(["black", "white"], MIN_LEAD_RANGE, frames, grades),
});

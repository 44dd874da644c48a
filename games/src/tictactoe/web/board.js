// Draws a tic-tac-toe position as SVG. The drawing can also show whether each legal move wins,
// draws or loses, and the squares that a player got wrong.
//
// A *frame* is one position of a game, with the move that was played in it. If the player was asked
// to write down the board that it saw, the frame's `read` holds the answer, and no scores are
// shown. `grade` holds the score of each legal move. Names that are not defined here come from the
// page's other scripts. For example, `t` picks the English or the Japanese text.

const TICTACTOE_SQUARES = ["a1", "b1", "c1", "a2", "b2", "c2", "a3", "b3", "c3"];

/**
 * @param {Diagram} frame
 * @param {Grade | undefined} grade
 * @returns {SVGElement}
 */
function drawTicTacToe(frame, grade) {
  const squares = TICTACTOE_SQUARES.map((name, index) => {
    const isPlayed = frame.move === name;
    const mark = isPlayed ? frame.side : { X: "x", O: "o" }[frame.position[index] ?? ""];
    const score = frame.read === undefined ? grade?.scores[name] : undefined;
    const isBest = grade !== undefined && score === bestScore(grade);
    const centre = [(index % 3) + 0.5, Math.floor(index / 3) + 0.5].map((it) => it * CELL);
    return svg(
      "g",
      { transform: `translate(${centre.join(" ")})`, "data-square": name },
      svg("rect", { x: -CELL / 2, y: -CELL / 2, width: CELL, height: CELL }),
      mark && svg("text", { class: `mark ${mark}${isPlayed ? " new" : ""}` }, mark.toUpperCase()),
      score !== undefined &&
        svg("text", { class: isBest ? "result best" : "result", x: 3.4, y: 3.7 }, signed(score)),
      isWrongSquare(frame, name, index) && svg("circle", { class: "wrong", r: 4.4 }),
    );
  });
  const edges = [0, 1, 2].flatMap((line) => [
    svg("text", { class: "edge", x: (line + 0.5) * CELL, y: -1.5 }, "ABC"[line]),
    svg("text", { class: "edge", x: -1.5, y: (line + 0.5) * CELL }, String(line + 1)),
  ]);
  const label = t("Tic-tac-toe board: ", "三目並べの盤面: ") + frame.position.slice(0, 9);
  return svg(
    "svg",
    { class: "noughts", viewBox: "-3 -3 34 34", role: "img", "aria-label": label },
    ...edges,
    ...squares,
  );
}

RENDERERS.set("tictactoe", {
  title: t("Tic-tac-toe", "三目並べ"),
  sides: new Map([
    ["x", "X"],
    ["o", "O"],
  ]),
  opponent: "perfect",
  seatToMove: (position) => Number(position.endsWith("O")),
  drawBoard: drawTicTacToe,
  key: t(
    "The number in a square is its result against best play: +1 wins, 0 draws and −1 loses.",
    "マスの数字は、互いに最善を尽くしたときの結果です（+1 勝ち、0 引き分け、−1 負け）。",
  ),
  unit: t("points", "点"),
  aid: {
    key: "legal_marks",
    label: t(
      "Mark the empty squares in the model's picture",
      "モデルに見せる画像で、空きマスに印を付ける",
    ),
  },
  chart: (frames, grades) => leadChart(["x", "o"], 1, frames, grades),
});

// Draws a Tetris well (the playing field) as SVG. The drawing can also show where the player put
// the piece, where the heuristic that grades moves would have put it, and the cells that the player
// misread.
//
// A position is a string: the 200 cells from the top left, the piece to place, and the next piece,
// with spaces between the three. An empty cell is `-`. A move is `ROTATION,COLUMN`, such as `1,4`.
// A *frame* is one position of a game, with the move that was played in it. If the player was asked
// to write down the board that it saw, the frame's `read` holds the answer. Names that are not
// defined here come from the page's other scripts. For example, `t` picks the English or the
// Japanese text.

const WELL_WIDTH = 10;
const WELL_HEIGHT = 20;

/** @type {Record<string, string[] | undefined>} Each piece's rows in rotation 0, top first. */
const UPRIGHT = {
  I: ["####"],
  O: ["##", "##"],
  T: [".#.", "###"],
  S: [".##", "##."],
  Z: ["##.", ".##"],
  J: ["#..", "###"],
  L: ["..#", "###"],
};

/** @typedef {[x: number, y: number]} Point */

/**
 * Returns the cells of a piece after `rotation` clockwise quarter turns, measured from the top left
 * corner of its bounding box.
 * @param {string} piece
 * @param {number} rotation
 * @returns {Point[]}
 */
function shapeOf(piece, rotation) {
  if (rotation === 0)
    return (UPRIGHT[piece] ?? []).flatMap((row, y) =>
      [...row].flatMap((mark, x) => (mark === "#" ? [/** @type {Point} */ ([x, y])] : [])),
    );
  const before = shapeOf(piece, rotation - 1);
  const bottom = Math.max(...before.map(([, y]) => y));
  return before.map(([x, y]) => [bottom - y, x]);
}

/**
 * Returns the piece's cells for a legal move, both at the top of the well and after the drop.
 * @param {string} position
 * @param {string} move
 * @returns {{ start: Point[], end: Point[] }}
 */
function dropOf(position, move) {
  const [rotation = 0, column = 0] = move.split(",").map(Number);
  const shape = shapeOf(position.split(" ")[1] ?? "", rotation);
  const at = (/** @type {number} */ row) =>
    shape.map(([x, y]) => /** @type {Point} */ ([column + x, row + y]));
  let row = 0;
  while (row < WELL_HEIGHT && at(row + 1).every(([x, y]) => position[WELL_WIDTH * y + x] === "-"))
    row++;
  return { start: at(0), end: at(row) };
}

/**
 * @param {Point[]} points
 * @param {string} kind The CSS classes.
 * @returns {SVGElement}
 */
function drawBlocks(points, kind) {
  const side = { width: CELL - 1, height: CELL - 1, rx: 1 };
  const blocks = points.map(([x, y]) =>
    svg("rect", { x: x * CELL + 0.5, y: y * CELL + 0.5, ...side }),
  );
  return svg("g", { class: kind }, ...blocks);
}

/**
 * Returns the number of rows from the floor up to the highest filled cell. In an empty well, the
 * first character other than `-` is the space at index 200, so the result is 0.
 * @param {string} position
 * @returns {number}
 */
function stackHeight(position) {
  return WELL_HEIGHT - Math.floor(position.search(/[^-]/) / WELL_WIDTH);
}

/**
 * @param {Diagram} frame
 * @param {Grade | undefined} grade
 * @returns {SVGElement}
 */
function drawWell({ position, move, by, read }, grade) {
  const [cells = "", piece = "", next = ""] = position.split(" ");
  const height = stackHeight(position);
  const label = t(
    `Well with a stack ${height} high. The piece is ${piece}, and the next is ${next}.`,
    `高さ ${height} の盤面。ミノは${piece}、次は${next}です。`,
  );
  // Returns the coordinates of the cells for whose index `isWanted` is true.
  const points = (/** @type {(index: number) => boolean} */ isWanted) =>
    [...cells].flatMap((_, index) =>
      isWanted(index)
        ? [/** @type {Point} */ ([index % WELL_WIDTH, Math.floor(index / WELL_WIDTH)])]
        : [],
    );
  // Draws the piece `shown` beside the well, under a title.
  const preview = (
    /** @type {string} */ title,
    /** @type {string} */ shown,
    /** @type {number} */ y,
  ) => {
    const shape = shapeOf(shown, 0);
    const left = -((Math.max(...shape.map(([x]) => x)) + 1) * CELL) / 2;
    const blocks = filled(
      drawBlocks(shape, `block ${shown}`),
      { transform: `scale(0.8) translate(${left} 8)` },
      [],
    );
    return svg(
      "g",
      { transform: `translate(123 ${y})` },
      svg("text", { class: "edge" }, title),
      blocks,
    );
  };
  const best = grade && read === undefined && bestMove(grade, move);
  return svg(
    "svg",
    { class: "board well", viewBox: "-4 -11 150 215", role: "img", "aria-label": label },
    svg("rect", { class: "frame", x: -4, y: -11, width: 150, height: 215, rx: 3 }),
    ...Array.from({ length: WELL_WIDTH }, (_, x) =>
      svg("text", { class: "edge", x: (x + 0.5) * CELL, y: -5 }, String(x)),
    ),
    drawBlocks(
      points((index) => cells[index] === "-"),
      "empty",
    ),
    ...Object.keys(UPRIGHT).map((letter) =>
      drawBlocks(
        points((index) => cells[index] === letter),
        `block ${letter}`,
      ),
    ),
    move && drawBlocks(dropOf(position, move).end, `block ${piece} landed ${by}`),
    best && best !== move && drawBlocks(dropOf(position, best).end, "advised"),
    Boolean(read) &&
      drawBlocks(
        points((index) => (read?.[index] === "-") !== (cells[index] === "-")),
        "misread",
      ),
    preview(t("Piece", "ミノ"), piece, 6),
    preview(t("Next", "次"), next, 46),
  );
}

RENDERERS.set("tetris", {
  title: t("Tetris", "テトリス"),
  sides: new Map([["solo", t("Player", "プレイヤー")]]),
  seatToMove: () => 0,
  drawBoard: drawWell,
  key: t(
    "The piece is outlined where it landed. If a heuristic would have put it elsewhere, that place is dotted.",
    "枠付きのミノが置かれた場所です。ヒューリスティックの最善が別の場所なら、点線で示します。",
  ),
  unit: t("points", "点"),
  aid: {
    key: "choices",
    label: t(
      "Show the model every placement, numbered",
      "モデルにすべての置き方を番号付きで見せる",
    ),
  },
  chart: (frames) => ({
    label: t("The height of the stack through the game", "積み上がった高さの推移"),
    values: frames.map((frame) => stackHeight(frame.position)),
    range: [0, WELL_HEIGHT],
    ends: [t("Floor", "床"), t("Ceiling", "天井")],
  }),
});

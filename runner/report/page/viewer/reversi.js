// A Reversi position, with the engine's scores and what the player made of it.

const CELL = 10;

/**
 * @param {number} index
 * @returns {string}
 */
function squareName(index) {
  return "abcdefgh"[index % 8] + String(Math.floor(index / 8) + 1);
}

/**
 * @param {Diagram} frame
 * @param {Grade | undefined} grade
 * @returns {SVGElement}
 */
function drawBoard(frame, grade) {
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
  const isRejected = frame.attempts.some(
    (attempt) => attempt.verdict === "illegal" && attempt.move?.toLowerCase() === name,
  );
  const isMisread = Boolean(frame.read) && frame.read?.[index] !== frame.position[index];
  const place = `translate(${((index % 8) + 0.5) * CELL} ${(Math.floor(index / 8) + 0.5) * CELL})`;
  return svg(
    "g",
    { transform: place, "data-square": name },
    svg("rect", { class: "felt", x: -CELL / 2, y: -CELL / 2, width: CELL, height: CELL }),
    colour && svg("circle", { class: `disc ${colour}`, r: 4.1 }),
    isPlayed && svg("circle", { class: `played ${frame.side} ${frame.by}`, r: 3.9 }),
    score !== undefined && svg("text", { class: isBest ? "score best" : "score" }, signed(score)),
    (isRejected || isMisread) && svg("path", { class: "wrong", d: "M-2-2 2 2M2-2-2 2" }),
  );
}

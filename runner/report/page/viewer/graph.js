// The engine's view of a whole game: above the line, Black is ahead.

const GRAPH_WIDTH = 400;
const GRAPH_HEIGHT = 96;

/** A close game is not stretched to look like a rout. */
const LEAST_REACH = 16;

/**
 * Black's lead in each frame. A pass and the end keep the lead that the move before them left.
 * @param {Frame[]} frames
 * @param {Reel["grades"]} grades
 * @returns {number[]}
 */
function blackLeads(frames, grades) {
  let left = 0;
  return frames.map((frame) => {
    const grade = frame.side === null ? undefined : grades[frame.position];
    if (grade === undefined) return left;
    const sign = frame.side === "black" ? 1 : -1;
    left = sign * (grade.scores[frame.move ?? ""] ?? bestScore(grade));
    return sign * bestScore(grade);
  });
}

/**
 * @param {number[]} leads
 * @param {number} shown
 * @param {(index: number) => void} goTo
 * @returns {SVGElement}
 */
function drawGraph(leads, shown, goTo) {
  const reach = Math.max(LEAST_REACH, ...leads.map(Math.abs));
  const last = Math.max(1, leads.length - 1);
  const x = (/** @type {number} */ index) => (index / last) * GRAPH_WIDTH;
  const y = (/** @type {number} */ lead) => (GRAPH_HEIGHT / 2) * (1 - (0.9 * lead) / reach);
  const line = leads.map((lead, index) => `${x(index)},${y(lead)}`).join(" ");
  const graph = svg(
    "svg",
    {
      class: "graph",
      viewBox: `0 0 ${GRAPH_WIDTH} ${GRAPH_HEIGHT}`,
      role: "img",
      "aria-label": t("Black's lead through the game", "黒から見た形勢の推移"),
    },
    svg("polygon", { class: "lead", points: `0,${y(0)} ${line} ${x(leads.length - 1)},${y(0)}` }),
    svg("line", { class: "level", x1: 0, x2: GRAPH_WIDTH, y1: y(0), y2: y(0) }),
    svg("polyline", { class: "course", points: line }),
    svg("text", { x: 6, y: 14 }, `${sideWord("black")} ${signed(reach)}`),
    svg("text", { x: 6, y: GRAPH_HEIGHT - 6 }, `${sideWord("white")} ${signed(reach)}`),
    svg("line", { class: "now", x1: x(shown), x2: x(shown), y1: 0, y2: GRAPH_HEIGHT }),
    svg("circle", { class: "now", cx: x(shown), cy: y(leads[shown] ?? 0), r: 3.5 }),
  );
  graph.addEventListener("click", (event) => {
    const box = graph.getBoundingClientRect();
    goTo(Math.round(((event.clientX - box.left) / box.width) * last));
  });
  return graph;
}

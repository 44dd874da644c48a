// Draws a line graph of how a game developed.

const GRAPH_WIDTH = 400;
const GRAPH_HEIGHT = 96;

/**
 * @param {GraphData} data `ends` holds the labels at the bottom and at the top of the graph.
 * @param {number} shown The index of the value to mark as the current one.
 * @param {number[]} mistakes The indices of the positions in which the worst moves were played.
 * @param {(index: number) => void} goTo Is called with the index that the user clicks on.
 * @returns {SVGElement}
 */
function drawGraph({ label, values, range: [least, most], ends }, shown, mistakes, goTo) {
  const last = Math.max(1, values.length - 1);
  const x = (/** @type {number} */ index) => (index / last) * GRAPH_WIDTH;
  // The range fills the height, except for a margin of 5% at the top and at the bottom.
  const y = (/** @type {number} */ value) =>
    GRAPH_HEIGHT * (0.95 - (0.9 * (value - least)) / (most - least));
  const line = values.map((value, index) => `${x(index)},${y(value)}`).join(" ");
  const graph = svg(
    "svg",
    {
      class: "graph",
      viewBox: `0 0 ${GRAPH_WIDTH} ${GRAPH_HEIGHT}`,
      role: "img",
      "aria-label": label,
    },
    svg("polygon", { class: "lead", points: `0,${y(0)} ${line} ${x(values.length - 1)},${y(0)}` }),
    svg("line", { class: "level", x1: 0, x2: GRAPH_WIDTH, y1: y(0), y2: y(0) }),
    svg("polyline", { class: "course", points: line }),
    svg("text", { x: 6, y: 14 }, ends[1]),
    svg("text", { x: 6, y: GRAPH_HEIGHT - 6 }, ends[0]),
    svg("line", { class: "now", x1: x(shown), x2: x(shown), y1: 0, y2: GRAPH_HEIGHT }),
    ...mistakes.map((index) =>
      svg("circle", { class: "mistake", cx: x(index), cy: y(values[index] ?? 0), r: 4.5 }),
    ),
    svg("circle", { class: "now", cx: x(shown), cy: y(values[shown] ?? 0), r: 3.5 }),
  );
  graph.addEventListener("click", (event) => {
    const box = graph.getBoundingClientRect();
    goTo(Math.round(((event.clientX - box.left) / box.width) * last));
  });
  return graph;
}

// Draws the standings. The server defines their columns, and writes their texts in both languages.

/**
 * Draws a small plot of a value and its confidence interval, from `low` to `high`. `mark` is an
 * optional tick at a value to compare with, such as 0. Each number is a fraction of the plot's
 * width, and a null bound means that the interval is open on that side.
 * @param {Plot} plot
 * @returns {HTMLElement}
 */
function drawPlot({ value, low, high, mark }) {
  const parts = mark === null ? ["range", "value"] : ["range", "mark", "value"];
  const plot = html("span", { class: "plot" }, ...parts.map((part) => html("i", { class: part })));
  for (const [name, at] of Object.entries({ value, low: low ?? 0, high: high ?? 1, mark }))
    plot.style.setProperty(`--${name}`, `${100 * Math.max(0, Math.min(1, at ?? 0))}%`);
  plot.classList.toggle("no-low", low === null);
  plot.classList.toggle("no-high", high === null);
  return plot;
}

/**
 * Draws a value with its interval and its baseline, which is the number that it is compared with,
 * such as the result of guessing.
 * @param {TableCell} cell
 * @param {TableHeading | undefined} heading
 * @returns {HTMLElement}
 */
function drawCell({ text, interval, baseline, plot }, heading) {
  const baselineTitle = heading?.baseline.toLowerCase() ?? "";
  return html(
    "td",
    { class: plot ? "plotted" : "" },
    text,
    interval !== null && html("small", {}, ` (${interval})`),
    baseline !== null && html("small", {}, ` ${baselineTitle} ${baseline}`),
    plot && drawPlot(plot),
  );
}

/**
 * Draws a table whose first `labels` columns hold names instead of numbers.
 * @param {ResultTable} table
 * @returns {HTMLElement}
 */
function drawTable({ columns, rows, labels }) {
  const titles = columns.map(({ title }) => html("th", { scope: "col" }, title));
  const body = rows.map((row) => {
    const cells = row.map((cell, at) =>
      at < labels ? html("td", {}, html("b", {}, cell.text)) : drawCell(cell, columns[at]),
    );
    return html("tr", {}, ...cells);
  });
  const head = html("thead", {}, html("tr", {}, ...titles));
  return html("div", { class: "scroll" }, html("table", {}, head, html("tbody", {}, ...body)));
}

/**
 * Draws the standings, and the state of the SPRT if the run is one.
 * @param {RunView} view
 * @returns {HTMLElement}
 */
function drawStandings(view) {
  const { standings, sprt } = LANGUAGE === "ja" ? view.japanese : view;
  return html("div", {}, drawTable(standings), sprt && html("p", { class: "words" }, sprt));
}

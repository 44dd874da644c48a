// The standings of a tournament, as a table.

/** The rating plot reaches this far past the outermost rating. */
const PLOT_MARGIN = 250;

/**
 * @param {string[]} titles
 * @param {Child[][]} rows
 * @returns {HTMLElement}
 */
function table(titles, rows) {
  const head = html("tr", {}, ...titles.map((title) => html("th", { scope: "col" }, title)));
  const body = rows.map((row) => html("tr", {}, ...row.map((cell) => html("td", {}, cell))));
  return html(
    "div",
    { class: "scroll" },
    html("table", {}, html("thead", {}, head), html("tbody", {}, ...body)),
  );
}

/**
 * Rounded outwards, so that it claims no more than was found.
 * @param {RatedStanding} standing
 * @param {number} reach
 * @returns {HTMLElement}
 */
function ratingPlot({ elo, elo_low: low, elo_high: high }, reach) {
  const [from, to] = [
    low === null ? "" : signed(Math.floor(low)),
    high === null ? "" : signed(Math.ceil(high)),
  ];
  const words =
    from && to
      ? t(`${from} to ${to}`, `${from} 〜 ${to}`)
      : from
        ? t(`${from} or more`, `${from} 以上`)
        : to
          ? t(`${to} or less`, `${to} 以下`)
          : t("no bounds", "不明");
  const plot = html(
    "span",
    { class: "plot" },
    ...["range", "mark", "value"].map((part) => html("i", { class: part })),
  );
  for (const [name, value] of Object.entries({
    value: elo ?? 0,
    low: low ?? -Infinity,
    high: high ?? Infinity,
    mark: 0,
  })) {
    plot.style.setProperty(`--${name}`, `${50 + 50 * Math.max(-1, Math.min(1, value / reach))}%`);
    plot.classList.toggle(`no-${name}`, Math.abs(value) > reach);
  }
  return html("div", { class: "rating" }, html("small", {}, words), elo !== null && plot);
}

/** @typedef {[title: string, cells: Child[]]} Column */

/**
 * @param {RatedStanding[]} standings
 * @returns {Column[]}
 */
function ratingColumns(standings) {
  const reach = PLOT_MARGIN + Math.max(...standings.map(({ elo }) => Math.abs(elo ?? 0)));
  return [
    ["Elo", standings.map(({ elo }) => (elo === null ? "–" : signed(elo)))],
    [t("95% interval", "95% 区間"), standings.map((it) => ratingPlot(it, reach))],
    [t("W-D-L", "勝-分-敗"), standings.map((it) => `${it.wins}-${it.draws}-${it.losses}`)],
  ];
}

/**
 * @param {SoloStanding[]} standings
 * @returns {Column[]}
 */
function soloColumns(standings) {
  const cell = (/** @type {Figures | undefined} */ figures, /** @type {string} */ name) => {
    const [mean, low, high] = ["", "_low", "_high"].map((ending) => figures?.[name + ending]);
    const [from, to] = [Math.floor(10 * Number(low)) / 10, Math.ceil(10 * Number(high)) / 10];
    const interval =
      typeof low === "number" && html("small", {}, t(` (${from} to ${to})`, `（${from}〜${to}）`));
    return typeof mean === "number" ? html("span", {}, mean.toFixed(1), interval) : "–";
  };
  return [
    [t("Lines", "ライン"), standings.map((it) => cell(it, "lines"))],
    [t("Pieces", "ミノ"), standings.map((it) => cell(it, "pieces"))],
    [t("Holes", "穴"), standings.map((it) => cell(it, "holes"))],
    [
      t("Pieces over random", "ランダムとのミノ数の差"),
      standings.map((it) => cell(it.against.random, "pieces")),
    ],
  ];
}

/**
 * @param {RunView} view
 * @returns {HTMLElement}
 */
function standingsTable({ game, standings }) {
  // It is 0 or 100 only if the share is.
  const percent = (/** @type {number} */ share) =>
    share % 1 ? Math.min(Math.max(Math.round(100 * share), 1), 99) : 100 * share;
  const ownMoves = standings.map(({ own_moves: own }) => {
    if (!own) return undefined;
    const interval = `(${Math.floor(100 * own.rate_low)}-${Math.ceil(100 * own.rate_high)})`;
    const chance = `${interval} ${t("guessing", "当てずっぽう")} ${percent(own.chance)}%`;
    return html("span", {}, `${percent(own.rate)}% `, html("small", {}, chance));
  });
  /** @type {Column[]} */
  const columns = [
    ["#", standings.map((_, rank) => String(rank + 1))],
    [
      t("Player", "プレイヤー"),
      standings.map(({ name, aids }) =>
        html("b", {}, aids ? `${name} [${aids.join(", ")}]` : name),
      ),
    ],
    ...(sidesOf(game).length === 1
      ? soloColumns(/** @type {SoloStanding[]} */ (standings))
      : ratingColumns(/** @type {RatedStanding[]} */ (standings))),
    [t("Forfeits", "反則負け"), standings.map(({ forfeits }) => String(forfeits))],
  ];
  if (ownMoves.some(Boolean)) columns.push([t("Own moves", "自力の着手"), ownMoves]);
  return table(
    columns.map(([title]) => title),
    standings.map((_, row) => columns.map(([, cells]) => cells[row])),
  );
}

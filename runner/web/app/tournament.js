// A tournament: its progress, standings, games in play and latest games.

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
 * @param {Standing} standing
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

/**
 * @param {Standing[]} standings
 * @returns {HTMLElement}
 */
function standingsTable(standings) {
  const reach = PLOT_MARGIN + Math.max(...standings.map(({ elo }) => Math.abs(elo ?? 0)));
  const hasOwn = standings.some((standing) => standing.own_moves);
  const percent = (/** @type {number} */ share) => Math.round(100 * share);
  const rows = standings.map((it, rank) => {
    const own = it.own_moves;
    const chance =
      own &&
      `(${Math.floor(100 * own.rate_low)}-${Math.ceil(100 * own.rate_high)}) ${t("guessing", "当てずっぽう")} ${percent(own.chance)}%`;
    return [
      String(rank + 1),
      html("b", {}, it.aids ? `${it.name} [${it.aids.join(", ")}]` : it.name),
      it.elo === null ? "–" : signed(it.elo),
      ratingPlot(it, reach),
      `${it.wins}-${it.draws}-${it.losses}`,
      String(it.forfeits),
      ...(hasOwn
        ? [own && html("span", {}, `${percent(own.rate)}% `, html("small", {}, chance))]
        : []),
    ];
  });
  const titles = [
    "#",
    t("Player", "プレイヤー"),
    "Elo",
    t("95% interval", "95% 区間"),
    t("W-D-L", "勝-分-敗"),
    t("Forfeits", "反則負け"),
  ];
  return table(hasOwn ? [...titles, t("Own moves", "自力の着手")] : titles, rows);
}

class TournamentScene {
  /** @param {string} run */
  constructor(run) {
    this.run = run;
    document.title = `${run} · aireversi-tour`;
    this.progress = html("progress");
    this.extent = html("span", { id: "extent" });
    this.standings = new Slot({ id: "standings" });
    this.inPlay = new Slot({ id: "in-play" });
    this.recent = new Slot({ id: "recent" });
    const id = html("input", {
      type: "number",
      min: 0,
      required: "",
      "aria-label": t("Game number", "対局番号"),
      placeholder: t("Game number", "対局番号"),
    });
    const finder = html("form", { class: "actions" }, id, html("button", {}, t("Open", "開く")));
    finder.addEventListener("submit", (event) => {
      event.preventDefault();
      location.hash = linkTo(run, id.valueAsNumber);
    });
    this.root = html(
      "div",
      { class: "tournament" },
      html("h1", {}, run),
      html(
        "div",
        { class: "progress" },
        this.progress,
        this.extent,
        html(
          "a",
          { class: "button", href: `${runPath(run)}/report` },
          t("Full report", "詳しいレポート"),
        ),
      ),
      this.standings.root,
      this.inPlay.root,
      html("div", { class: "heading" }, html("h2", {}, t("Latest games", "最近の対局")), finder),
      this.recent.root,
    );
    this.close = follow(
      runPath(run),
      (/** @type {RunView} */ view) => this.show(view),
      (why) => this.root.replaceChildren(problem(why)),
    );
  }

  /**
   * @param {RunView} view
   * @returns {boolean} Whether more is to come.
   */
  show(view) {
    [this.progress.max, this.progress.value] = [view.planned_games, view.games];
    const [done, all] = [view.games, view.planned_games].map((count) =>
      count.toLocaleString(LANGUAGE),
    );
    this.extent.textContent = t(`${done} of ${all} games`, `${all} 局中 ${done} 局`);
    if (view.is_last && view.games < view.planned_games)
      this.extent.append(
        t(
          ". The run has stopped; aireversi-tour resume goes on with it.",
          "。実行は止まりました。aireversi-tour resume で再開できます。",
        ),
      );
    this.standings.fill([view.standings, view.sprt], () => [
      standingsTable(view.standings),
      view.sprt && html("p", {}, view.sprt),
    ]);
    this.inPlay.root.hidden = !view.is_playing;
    this.inPlay.fill(view.in_play, () => [
      html("h2", {}, t("In play", "対局中")),
      html("div", { class: "boards" }, ...view.in_play.map((game) => this.smallBoard(game))),
    ]);
    this.recent.fill(view.games, () => [
      html("ul", { class: "list" }, ...view.recent.map((game) => this.row(game))),
    ]);
    return !view.is_last;
  }

  /**
   * @param {RunView["in_play"][number]} game
   * @returns {HTMLElement}
   */
  smallBoard({ id, players, position }) {
    const names = SIDES.map((side, seat) => html("small", {}, sideChip(side), players[seat]));
    return html(
      "a",
      { href: linkTo(this.run, id) },
      drawBoard({ position, side: null, move: null, by: null, attempts: [] }, undefined),
      ...names,
    );
  }

  /**
   * @param {Outcome} game
   * @returns {HTMLElement}
   */
  row(game) {
    const parts = [
      html("small", {}, `#${game.id}`),
      html("b", {}, game.players.join(" – ")),
      html("span", {}, outcomeWords(game)),
    ];
    return html("li", {}, html("a", { href: linkTo(this.run, game.id) }, ...parts));
  }
}

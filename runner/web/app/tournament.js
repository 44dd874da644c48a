// The scene (screen) of a tournament, with its progress, standings, current games and latest
// results. `t` picks the English or the Japanese text.

/**
 * Gives the players the names that the rest of the page uses, and each cell the title of its
 * column. A phone shows that title in place of the table's head.
 * @param {HTMLElement} standings
 */
function labelStandings(standings) {
  const titles = standings.querySelectorAll("th");
  for (const name of standings.querySelectorAll("td > b"))
    name.textContent = nameOf(name.textContent ?? "");
  for (const cell of standings.querySelectorAll("td"))
    cell.dataset.title = titles[cell.cellIndex]?.textContent ?? "";
}

class TournamentScene {
  /** @param {string} run The name of the tournament's folder. */
  constructor(run) {
    this.run = run;
    document.title = `${run} · aireversi-tour`;
    this.progress = html("progress", { "aria-labelledby": "extent" });
    // This shows the progress in words, such as "3 of 10 games".
    this.extent = html("span", { id: "extent" });
    // A `Slot` is redrawn only when the first argument of its `fill` method changes.
    this.standings = new Slot({
      id: "standings",
      tabindex: 0,
      role: "region",
      "aria-label": t("Standings", "順位表"),
    });
    new MutationObserver(() => labelStandings(this.standings.root)).observe(this.standings.root, {
      childList: true,
    });
    // An activity is a model server that is starting, or a request to a model that is under way.
    this.activities = new Slot({ id: "activities" });
    this.state = new Slot({ id: "state", role: "status" });
    this.advice = new Slot({ id: "advice" });
    /** @type {{ id: number, slot: Slot }[]} The small boards, each with the game that it shows. */
    this.tiles = [];
    this.boards = html("div", { class: "boards" });
    this.inPlay = html(
      "div",
      { id: "in-play", hidden: "" },
      html("h2", {}, t("In play", "対局中")),
      this.boards,
    );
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
        this.state.root,
        this.progress,
        this.extent,
        html(
          "a",
          { class: "button", href: `${runPath(run)}/report` },
          t("Full report", "詳しいレポート"),
        ),
      ),
      this.advice.root,
      this.standings.root,
      this.inPlay,
      this.activities.root,
      html("div", { class: "heading" }, html("h2", {}, t("Latest games", "最近の対局")), finder),
      this.recent.root,
    );
    // `follow` subscribes to updates from the server, and returns a function that unsubscribes.
    this.close = follow(
      runPath(run),
      (/** @type {RunView} */ view) => this.show(view),
      (why) => this.root.replaceChildren(errorScreen(why)),
    );
  }

  /**
   * @param {RunView} view
   * @returns {boolean} Whether more updates will follow.
   */
  show(view) {
    this.root.classList.add(view.game);
    [this.progress.max, this.progress.value] = [view.planned_games, view.games];
    const [done, all] = [view.games, view.planned_games].map((count) =>
      count.toLocaleString(LANGUAGE),
    );
    this.extent.textContent = t(`${done} of ${all} games`, `${all} 局中 ${done} 局`);
    this.root.dataset.state = view.state;
    this.state.fill(view.state, () => [stateTag(view.state)]);
    this.advice.fill([view.state, view.problem], () => [
      view.problem && problem(stopError(view.problem)),
      view.state === "stopped" &&
        html(
          "p",
          { class: "about" },
          t(
            "The run has stopped. To go on with it, run ",
            "実行は中断されています。再開するコマンド：",
          ),
          html("code", {}, view.resume_command),
        ),
    ]);
    this.standings.fill([view.standings, view.sprt], () => [drawStandings(view)]);
    this.inPlay.hidden = !view.is_playing;
    this.showBoards(view);
    this.activities.fill(view.activities, () =>
      (view.activities ?? []).map((activity) => {
        const game = activity.game === null ? "" : ` #${activity.game}`;
        return html(
          "p",
          { class: "activity" },
          `${nameOf(activity.player)}${game}: `,
          activityWords(activity),
        );
      }),
    );
    this.recent.fill(view.games, () => [
      html("ul", { class: "list" }, ...view.recent.map((game) => this.row(game, view.game))),
    ]);
    return !view.is_last;
  }

  /**
   * Draws the games in progress. A game keeps its place until it has ended and another game takes
   * that place, so that no board moves away from the pointer or loses the focus.
   * @param {RunView} view
   */
  showBoards({ game, in_play }) {
    const renderer = rendererOf(game);
    const isOver = (/** @type {{ id: number }} */ tile) =>
      in_play.every(({ id }) => id !== tile.id);
    for (const { id, players, position } of in_play) {
      let tile = this.tiles.find((tile) => tile.id === id) ?? this.tiles.find(isOver);
      if (!tile) {
        tile = { id, slot: new Slot({}, "a") };
        this.tiles.push(tile);
        this.boards.append(tile.slot.root);
      }
      tile.id = id;
      const { slot } = tile;
      slot.fill([id, position], () => {
        const names = players.map(nameOf);
        slot.root.setAttribute("href", linkTo(this.run, id));
        return [
          renderer.drawBoard(
            { position, side: null, move: null, by: null, attempts: [] },
            undefined,
          ),
          ...sidesOf(game).map((side, seat) => html("small", {}, sideChip(side), names[seat])),
        ];
      });
    }
    for (const tile of this.tiles) tile.slot.root.classList.toggle("over", isOver(tile));
  }

  /**
   * Returns the entry of a finished game in the list of latest results.
   * @param {Outcome} game
   * @param {GameName} name Which game is played, such as "reversi".
   * @returns {HTMLElement}
   */
  row(game, name) {
    const parts = [
      html("small", {}, `#${game.id}`),
      html("b", {}, game.players.map(nameOf).join(" – ")),
      html("span", {}, outcomeWords(game, name)),
    ];
    return html(
      "li",
      {},
      html("a", { href: linkTo(this.run, game.id), "data-key": game.id }, ...parts),
    );
  }
}

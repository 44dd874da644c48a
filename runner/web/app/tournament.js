// The scene (screen) of a tournament, with its progress, standings, current games and latest
// results. `t` picks the English or the Japanese text.

class TournamentScene {
  /** @param {string} run The name of the tournament's folder. */
  constructor(run) {
    this.run = run;
    document.title = `${run} · aireversi-tour`;
    this.progress = html("progress");
    // This shows the progress in words, such as "3 of 10 games".
    this.extent = html("span", { id: "extent" });
    // A `Slot` is redrawn only when the first argument of its `fill` method changes.
    this.standings = new Slot({ id: "standings" });
    // An activity is a model server that is starting, or a request to a model that is under way.
    this.activities = new Slot({ id: "activities" });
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
      this.activities.root,
      html("div", { class: "heading" }, html("h2", {}, t("Latest games", "最近の対局")), finder),
      this.recent.root,
    );
    // `follow` subscribes to updates from the server, and returns a function that unsubscribes.
    this.close = follow(
      runPath(run),
      (/** @type {RunView} */ view) => this.show(view),
      (why) => this.root.replaceChildren(problem(why)),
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
    if (view.is_last && view.games < view.planned_games)
      this.extent.append(
        t(
          ". The run has stopped; aireversi-tour resume goes on with it.",
          "。実行は止まりました。aireversi-tour resume で再開できます。",
        ),
      );
    this.standings.fill([view.standings, view.sprt], () => [drawStandings(view)]);
    this.inPlay.root.hidden = !view.is_playing;
    this.inPlay.fill(view.in_play, () => [
      html("h2", {}, t("In play", "対局中")),
      html(
        "div",
        { class: "boards" },
        ...view.in_play.map((game) => this.smallBoard(rendererOf(view.game), game)),
      ),
    ]);
    this.activities.fill(view.activities, () =>
      (view.activities ?? []).map((activity) => {
        const game = activity.game === null ? "" : ` #${activity.game}`;
        return html(
          "p",
          { class: "activity" },
          `${activity.player}${game}: `,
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
   * @param {Renderer} renderer
   * @param {RunView["in_play"][number]} game
   * @returns {HTMLElement}
   */
  smallBoard(renderer, { id, players, position }) {
    const names = [...renderer.sides.keys()].map((side, seat) =>
      html("small", {}, sideChip(side), players[seat]),
    );
    return html(
      "a",
      { href: linkTo(this.run, id) },
      renderer.drawBoard({ position, side: null, move: null, by: null, attempts: [] }, undefined),
      ...names,
    );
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
      html("b", {}, game.players.join(" – ")),
      html("span", {}, outcomeWords(game, name)),
    ];
    return html("li", {}, html("a", { href: linkTo(this.run, game.id) }, ...parts));
  }
}

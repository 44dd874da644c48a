// The home scene (screen), with the form for a new game and the list of runs. A run is one game, a
// tournament, or a probe (questions about fixed positions). `t` picks the English or the Japanese
// text.

/**
 * @param {ListedRun} run
 * @returns {HTMLElement}
 */
function runRow({ name, kind, game, started, players, result, is_playing }) {
  const href = {
    game: linkTo(name, 0),
    tournament: linkTo(name),
    probe: `${runPath(name)}/report`,
  }[kind];
  const when = new Date(started).toLocaleString(LANGUAGE, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
  const count = players.length;
  const what = {
    game: result ? outcomeWords(result, game) : t("Unfinished", "中断中"),
    tournament: t(
      `Tournament of ${count} player${count > 1 ? "s" : ""}`,
      `${count} 人のトーナメント`,
    ),
    probe: t("Probe", "プローブ"),
  }[kind];
  const state = is_playing ? html("span", { class: "tag legal" }, t("In play", "対局中")) : what;
  const title =
    kind === "game" ? players.map((player) => nameInGame(player, players, game)).join(" – ") : name;
  return html(
    "li",
    {},
    html(
      "a",
      { href },
      html("small", {}, when),
      html("b", {}, game === defaultGame() ? title : `${rendererOf(game).title}: ${title}`),
      html("span", {}, state),
    ),
  );
}

/** @returns {Scene} */
function homeScene() {
  document.title = "aireversi-tour";
  const root = html("div", { class: "home" });
  const show = (/** @type {Home} */ { players, runs, run_count }) => {
    // `players` is null if the page is only for watching one run, and cannot start games. The page
    // then goes straight to that run.
    if (players === null && runs[0]) {
      if (root.isConnected) location.replace(runRow(runs[0]).querySelector("a")?.href ?? "");
      return;
    }
    const more =
      run_count > runs.length &&
      t(
        `These are ${runs.length} of ${run_count}.`,
        `${run_count} 件のうち ${runs.length} 件です。`,
      );
    const none =
      runs.length === 0 &&
      t("Your games and tournaments will be listed here.", "対局やトーナメントがここに並びます。");
    const list = runs.length > 0 && html("ul", { class: "list", id: "runs" }, ...runs.map(runRow));
    const earlier = html(
      "div",
      {},
      html("h2", {}, t("Games and runs", "これまでの対局")),
      runs.length > 0 &&
        html("p", {}, html("a", { href: "/leaderboard" }, t("Leaderboard", "リーダーボード"))),
      list,
      html("p", { class: "about" }, none || more),
    );
    root.replaceChildren(newGameForm(players ?? []), earlier);
  };
  ask("/home").then(show, (why) => root.replaceChildren(problem(why)));
  return { root };
}

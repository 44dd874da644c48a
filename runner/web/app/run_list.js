// The list of runs, with its search and its pages. A run is one game, a tournament, or a probe
// (questions about fixed positions). `t` picks the English or the Japanese text.

/**
 * @param {ListedRun} run
 * @returns {string}
 */
function linkToRun({ name, kind }) {
  if (kind === "probe") return `${runPath(name)}/report`;
  return linkTo(name, kind === "game" ? 0 : undefined);
}

/**
 * @param {RunState} state
 * @returns {HTMLElement}
 */
function stateTag(state) {
  const words = {
    running: t("In play", "進行中"),
    stopped: t("Stopped", "中断中"),
    finished: t("Finished", "終了"),
    failed: t("Failed; cannot be resumed", "失敗（再開不可）"),
    damaged: t("Damaged", "破損"),
  }[state];
  return html("span", { class: `tag state ${state}` }, words);
}

/**
 * Says what a run is, and how far it has come.
 * @param {ListedRun} run
 * @returns {string}
 */
function runWords({ kind, game, players = [], shard, result, state, done, total }) {
  if (kind === undefined || game === undefined) return "";
  if (kind === "game") return result ? outcomeWords(result, game) : "";
  const count = players.length;
  return [
    kind === "probe"
      ? t("Probe", "プローブ")
      : t(`Tournament of ${count} player${count > 1 ? "s" : ""}`, `${count} 人のトーナメント`),
    shard && t(`shard ${shard}`, `シャード ${shard}`),
    state !== "finished" &&
      total !== undefined &&
      t(`${done} of ${total} done`, `${done} / ${total} 完了`),
  ]
    .filter(Boolean)
    .join(" · ");
}

/**
 * @param {ListedRun} run
 * @returns {HTMLElement}
 */
function runRow(run) {
  const { name, kind, game, players = [], state, result, problem: stop } = run;
  const started = new Date(run.started);
  const when = started.toLocaleString(LANGUAGE, {
    year: started.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
  const title =
    kind === "game" && game && state !== "damaged"
      ? players.map((player) => nameInGame(player, players, game)).join(" – ")
      : name;
  const words = runWords(run);
  const parts = [
    html("small", {}, when),
    html("b", {}, !game || game === defaultGame() ? title : `${rendererOf(game).title}: ${title}`),
    words && html("span", {}, words),
    state && !result && stateTag(state),
  ];
  return html(
    "li",
    {},
    state === "damaged"
      ? html("div", { class: "row" }, ...parts)
      : html("a", { href: linkToRun(run), title: name, "data-key": name }, ...parts),
    stop && html("div", { class: "why" }, ...errorParts(stopError(stop))),
  );
}

class RunList {
  constructor() {
    /** The browser's history keeps the search and the page, so that Back returns to them. */
    const { search = "", page = 0 } = history.state ?? {};
    /** @type {number} */
    this.page = page;
    /** The number of the latest request. The answer to an earlier one is dropped. */
    this.requests = 0;
    const label = t("Search by name, player, game or date", "名前・プレイヤー・ゲーム・日付で検索");
    this.search = html("input", {
      type: "search",
      id: "search",
      value: search,
      maxlength: 200,
      placeholder: label,
      "aria-label": label,
    });
    let timer = 0;
    this.search.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.root.isConnected && this.open(0), TYPING_PAUSE_MS);
    });
    const pageButton = (/** @type {string} */ words, /** @type {string} */ id, step = 1) => {
      const turn = () => element.ariaDisabled !== "true" && this.open(this.page + step);
      const element = button(words, turn, { id, hidden: "" });
      return element;
    };
    this.newer = pageButton(t("Newer", "前へ"), "newer", -1);
    this.older = pageButton(t("Older", "次へ"), "older");
    this.extent = html("span", { id: "listed", role: "status" });
    this.rows = new Slot();
    this.leaderboard = html(
      "a",
      { class: "button", href: "/leaderboard" },
      t("Leaderboard", "リーダーボード"),
    );
    this.root = html(
      "div",
      { class: "run-list" },
      html(
        "div",
        { class: "heading" },
        html("h2", {}, t("Games and runs", "これまでの対局")),
        this.leaderboard,
      ),
      html("div", { class: "actions" }, this.search),
      html("div", { class: "actions pages" }, this.extent, this.newer, this.older),
      this.rows.root,
    );
    this.open(page);
  }

  /** @param {number} page */
  async open(page) {
    const request = ++this.requests;
    const search = this.search.value;
    const isWanted = () => request === this.requests && this.root.isConnected;
    if (this.root.isConnected) history.replaceState({ search, page }, "");
    try {
      /** @type {RunPage} */
      const found = await ask("/runs", { words: search.split(/\s+/).map(runnersWord), page });
      if (request !== this.requests) return;
      this.show(found);
      // The runner leaves out the state of a large run, because it takes long to read.
      for (const run of found.runs.filter(({ state }) => !state)) {
        Object.assign(run, await ask(`${runPath(run.name)}/state`));
        if (!isWanted()) return;
        this.show(found);
      }
    } catch (why) {
      if (request === this.requests) this.rows.fill(String(why), () => [problem(why)]);
    }
  }

  /** @param {RunPage} found */
  show({ runs, page, skipped, count }) {
    this.page = page;
    const isEmpty = count === 0 && this.search.value === "";
    const [first, last, all] = [skipped + 1, skipped + runs.length, count].map((number) =>
      number.toLocaleString(LANGUAGE),
    );
    this.extent.textContent = isEmpty
      ? t("Your games and tournaments will be listed here.", "対局やトーナメントがここに並びます。")
      : count === 0
        ? t("Nothing matches.", "該当するものはありません。")
        : t(`${first}–${last} of ${all}`, `${all} 件中 ${first}〜${last} 件`);
    this.leaderboard.hidden = isEmpty;
    this.newer.hidden = this.older.hidden = runs.length === count;
    // Unlike `disabled`, this keeps the focus on the button.
    this.newer.ariaDisabled = String(page === 0);
    this.older.ariaDisabled = String(skipped + runs.length === count);
    this.rows.fill(runs, () => [
      runs.length > 0 && html("ul", { class: "list", id: "runs" }, ...runs.map(runRow)),
    ]);
  }
}

/**
 * Returns the runner's name for a player or a game that the page shows under another name.
 * @param {string} word
 * @returns {string}
 */
function runnersWord(word) {
  const isWord = (/** @type {string} */ shown) => shown.toLowerCase() === word.toLowerCase();
  const player = [...JAPANESE_NAMES.keys()].find((name) => isWord(nameOf(name)));
  return player ?? [...RENDERERS].find(([, { title }]) => isWord(title))?.[0] ?? word;
}

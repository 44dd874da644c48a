// The form for a new game. `t` picks the English or the Japanese text.

/**
 * The value of "The engine" in a player menu. A second menu then chooses the engine's level. This
 * value cannot be mistaken for a player, because no player's name contains a slash.
 */
const ENGINE = "/engine";

/** @returns {GameName} */
function defaultGame() {
  return [...RENDERERS.keys()][0] ?? "";
}

/**
 * @param {GameName} game
 * @returns {string[]}
 */
function defaultPlayers(game) {
  return ["human", rendererOf(game).opponent ?? "random"];
}

/**
 * Returns the settings of the last game that was started in this browser.
 * @returns {NewGameRequest | null}
 */
function lastSetup() {
  return JSON.parse(localStorage.getItem("last-game") ?? "null");
}

/**
 * @param {NewGameRequest} setup
 * @param {string | undefined} start The position and moves to start from.
 * @returns {Promise<void>}
 */
async function startGame(setup, start) {
  const { run } = await ask("/games", { ...setup, start });
  localStorage.setItem("last-game", JSON.stringify(setup));
  location.hash = linkTo(run, 0);
}

/** The part of the form in which the player of one side is chosen. */
class SideChoice {
  /**
   * @param {Side} side
   * @param {Listing[]} players
   * @param {string} first The name of the player that is selected at first.
   */
  constructor(side, players, first) {
    this.players = players;
    const option = (/** @type {string} */ value, label = value) => html("option", { value }, label);
    const group = (/** @type {string} */ label, /** @type {boolean} */ areModels) => {
      const listed = players.filter(
        ({ name, kind }) =>
          (kind === "model") === areModels && name !== "human" && !LEVELS.includes(name),
      );
      return (
        listed.length > 0 &&
        html("optgroup", { label }, ...listed.map(({ name }) => option(name, nameOf(name))))
      );
    };
    const hasLevels = players.some(({ name }) => LEVELS.includes(name));
    this.who = html(
      "select",
      { id: side, "aria-describedby": `${side}-about` },
      option("human", t("You", "あなた")),
      hasLevels && option(ENGINE, t("The engine", "エンジン")),
      group(t("Models", "モデル"), true),
      group(t("Other players", "その他"), false),
    );
    const levels = LEVELS.map((name, index) => option(name, `${index + 1} · ${nameOf(name)}`));
    this.level = html(
      "select",
      { id: `${side}-level`, "aria-label": t("Level", "レベル") },
      ...levels,
    );
    this.level.value = LEVELS.includes(first) ? first : "intermediate";
    this.who.value =
      players.some(({ name }) => name === first) && !LEVELS.includes(first)
        ? first
        : hasLevels
          ? ENGINE
          : "human";
    this.about = html("div", { class: "about", id: `${side}-about` });
    const label = html("label", { for: side }, sideChip(side), sideWord(side));
    this.root = html(
      "div",
      { class: "choice" },
      label,
      html("div", { class: "actions" }, this.who, this.level),
      this.about,
    );
  }

  /** @returns {string} */
  get name() {
    return this.who.value === ENGINE ? this.level.value : this.who.value;
  }

  /**
   * Updates the level menu and the description for the selected player, and returns that player.
   * @returns {Listing | undefined}
   */
  refresh() {
    const listing = this.players.find(({ name }) => name === this.name);
    this.level.hidden = this.who.value !== ENGINE;
    const hint = t("Click, tap or type your moves.", "クリック、タップ、キーボードで着手します。");
    const english = listing?.description ?? "";
    const description = t(english, listing?.description_ja ?? english);
    const notReady =
      listing?.problem &&
      runnerError(
        t(`Not ready: ${listing.problem}`, listing.problem),
        "このプレイヤーは準備ができていません。",
      );
    if (notReady) this.about.replaceChildren(...errorParts(notReady));
    else this.about.textContent = listing?.kind === "human" ? hint : description;
    this.about.classList.toggle("not-ready", Boolean(notReady));
    return listing;
  }
}

/**
 * @param {Listing[]} players
 * @returns {HTMLElement}
 */
function newGameForm(players) {
  const last = lastSetup() ?? {
    game: defaultGame(),
    players: defaultPlayers(defaultGame()),
    aid: false,
    pause: false,
  };
  const options = [...RENDERERS].map(([value, { title }]) => html("option", { value }, title));
  const games = html("select", { id: "game", "aria-label": t("Game", "ゲーム") }, ...options);
  const query = hashQuery();
  games.value = query.get("game") ?? last.game;
  games.value ||= defaultGame();
  const game = () => /** @type {GameName} */ (games.value);
  const [sides, aidWords] = [html("div"), html("span")];
  /** @type {SideChoice[]} */
  let choices = [];
  const startChoice = new StartChoice(game);
  /** Whether the person has set the aid, so that no choice of a player may change it. */
  let isAidChosen = false;
  const rebuildPlayerMenus = () => {
    const able = players.filter(({ plays }) => plays?.includes(game()) ?? true);
    const usual = game() === last.game ? last.players : defaultPlayers(game());
    choices = sidesOf(game()).map((side, index) => new SideChoice(side, able, usual[index] ?? ""));
    sides.replaceChildren(...choices.map((choice) => choice.root));
    aidWords.textContent = rendererOf(game()).aid.label;
    // A position of a solo game does not tell which pieces follow.
    startChoice.root.hidden = choices.length === 1;
    startChoice.read();
  };
  // The aid adds hints to a model's picture, such as marks on the legal squares.
  const [aid, pause] = [
    html("input", { type: "checkbox", id: "aid" }),
    html("input", { type: "checkbox", id: "pause" }),
  ];
  [aid.checked, pause.checked] = [last.aid, last.pause];
  const [start, trouble] = [
    html("button", { class: "primary", id: "start" }, t("Start the game", "対局開始")),
    html("div"),
  ];
  const form = html(
    "form",
    { class: "card new-game" },
    html("div", { class: "heading actions" }, html("h1", {}, t("New game", "新しい対局")), games),
    sides,
    html("label", { class: "switch" }, aid, aidWords),
    html(
      "label",
      { class: "switch" },
      pause,
      t("Pause for a second before engine moves", "エンジンの着手前に1秒待つ"),
    ),
    startChoice.root,
    start,
    trouble,
  );
  const refresh = (/** @type {Event | undefined} */ event) => {
    if (event === undefined || event.target === games) rebuildPlayerMenus();
    if (event?.target === games) aid.checked = isAidChosen = false;
    isAidChosen ||= event?.target === aid;
    const chosen = choices.map((choice) => choice.refresh());
    // Only a player that is shown pictures has a `view`.
    aid.disabled = chosen.every((listing) => !listing?.view);
    // The box is ticked only for the player that has just been chosen, if its manifest has the aid.
    const changed = chosen[choices.findIndex(({ who }) => who === event?.target)];
    if (!isAidChosen) aid.checked ||= hasAid(changed?.view, game());
    trouble.replaceChildren();
  };
  // A text field reports its change only when it loses the focus. To redraw then would move the
  // button that is being clicked.
  form.addEventListener("change", (event) => event.target !== startChoice.text && refresh(event));
  startChoice.text.addEventListener("input", () => trouble.replaceChildren());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (start.ariaDisabled === "true") return;
    // Unlike `disabled`, this keeps the focus on the button if the game cannot start.
    start.ariaDisabled = "true";
    const setup = {
      game: game(),
      players: choices.map(({ name }) => name),
      aid: aid.checked,
      pause: pause.checked,
    };
    try {
      await startGame(setup, await startChoice.opening());
    } catch (why) {
      trouble.replaceChildren(problem(why));
      start.ariaDisabled = "false";
    }
  });
  startChoice.text.value = (query.get("opening") ?? "").replace(";", " ");
  refresh(undefined);
  return form;
}

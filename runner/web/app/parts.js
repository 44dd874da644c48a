// Components and helpers that several scenes (the screens of the page) use. `t` picks the English
// or the Japanese text.

/**
 * For each game, the class of the board on which people play. The game's script adds it here.
 * @type {Map<string, PlayBoardClass>}
 */
const PLAY_BOARDS = new Map();

/**
 * @param {string} run
 * @param {number} [game]
 * @returns {string}
 */
function linkTo(run, game) {
  return `#${runPath(run)}${game === undefined ? "" : `/${game}`}`;
}

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {Attributes} attributes
 * @returns {HTMLButtonElement}
 */
function button(label, act, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * Returns the address of the form for a new game (`new`), or of the review of a game that is not
 * saved (`review`).
 * @param {"new" | "review"} place
 * @param {GameName} game
 * @param {string} opening The start position and moves, as `openingOf` writes them.
 * @param {(string | null)[]} names
 * @returns {string}
 */
function linkToOpening(place, game, opening, names = []) {
  const query = new URLSearchParams({ game, opening });
  for (const name of names) query.append("name", name ?? "");
  return `#/${place}?${query}`;
}

/** @returns {URLSearchParams} The parameters of an address from `linkToOpening`. */
function hashQuery() {
  return new URLSearchParams(location.hash.split("?")[1]);
}

/**
 * Writes a game as the runner's type `Opening` does: `MOVES`, or `POSITION;MOVES`.
 * @param {string | null} start The start position, if it is not the game's standard one.
 * @param {Frame[]} frames
 * @returns {string}
 */
function openingOf(start, frames) {
  const moves = frames.flatMap((frame) => frame.move ?? []);
  return (start === null ? "" : `${start};`) + moves.join(frames[0]?.side === "solo" ? " " : "");
}

/**
 * Returns the marks that put a grade's scores on a board.
 * @param {Grade | null | undefined} grade
 * @returns {Pick<Marks, "scores" | "best">}
 */
function scoreMarks(grade) {
  return grade ? { scores: grade.scores, best: bestScore(grade) } : {};
}

/**
 * Writes a move's score into the `b` element of its cell, and sets the cell's classes. Returns the
 * words to add to the cell's label.
 * @param {HTMLElement} cell
 * @param {string} move
 * @param {Marks} marks
 * @returns {string}
 */
function showScore(cell, move, { scores, best, chosen }) {
  const score = scores?.[move];
  const isBest = score !== undefined && score === best;
  cell.classList.toggle("scored", score !== undefined);
  cell.classList.toggle("best", isBest);
  cell.classList.toggle("chosen", move === chosen);
  cell.querySelector("b")?.replaceChildren(score === undefined ? "" : signed(score));
  if (score === undefined) return "";
  return (
    t(`, score ${signed(score)}`, `、評価値 ${signed(score)}`) +
    (isBest ? t(", best", "、最善") : "")
  );
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the key belongs to a field in which text is typed or selected.
 */
function isTyping({ target }) {
  return target instanceof Element && target.matches("textarea, select, input:not([type=range])");
}

const LEVELS = ["beginner", "intermediate", "advanced", "champion", "strongest"];
/** The Japanese names of the bundled players whose names are words. */
const JAPANESE_NAMES = new Map(
  Object.entries({
    human: "あなた",
    beginner: "初級",
    intermediate: "中級",
    advanced: "上級",
    champion: "チャンピオン",
    strongest: "最強",
    random: "ランダム",
    perfect: "完全読み",
  }),
);

/**
 * Returns a player's display name. What follows the name, as in `beginner-2` or
 * `advanced[depth=3]`, is kept. The notes in brackets, such as its clock, are translated.
 * @param {string} label
 * @returns {string}
 */
function nameOf(label) {
  const japanese = label
    .replace(/^[a-z]+(?=(-2)?($|[ []))/, (name) => JAPANESE_NAMES.get(name) ?? name)
    .replace(/(?<= \[|, )[a-z ]+(?=[,\]])/g, term)
    .replace(/([\w.]+) a move\b/, "1 手 $1")
    .replace(/([\w.]+(?: \+ [\w.]+)?) a game\b/, "1 局 $1")
    .replace(/(\d) nodes?\b/, "$1 ノード");
  return t(label === "human" ? "You" : label, japanese);
}

/**
 * Returns a player's display name within a game. If both players are people, their names are
 * `human` and `human-2`, and each is shown as the name of a side, such as "Black".
 * @param {string} name
 * @param {string[]} players The names of all players in the game, in seat order.
 * @param {GameName} game
 * @returns {string}
 */
function nameInGame(name, players, game) {
  const side = sidesOf(game)[players.indexOf(name)];
  return side && players.join() === "human,human-2" ? sideWord(side) : nameOf(name);
}

/**
 * @param {Seated[]} players
 * @param {number} seat
 * @param {GameName} game
 * @returns {string}
 */
function seatedName(players, seat, game) {
  const names = players.map(({ name }) => name);
  return nameInGame(players[seat]?.label ?? "", names, game);
}

/**
 * Returns whether a player's picture has the game's aid: legal-move marks or numbered choices.
 * @param {PictureView | null | undefined} view
 * @param {GameName} game
 * @returns {boolean}
 */
function hasAid(view, game) {
  return Boolean(view?.[rendererOf(game).aid.key]);
}

/**
 * Describes a game's result. A solo game has no winner, so its metrics are listed instead.
 * @param {Outcome} outcome
 * @param {GameName} game
 * @returns {string}
 */
function outcomeWords({ score, winner, end, players, metrics }, game) {
  const scores = `${Math.max(...score)}–${Math.min(...score)}`;
  if (winner === null && players.length > 1) return t(`Drawn, ${scores}`, `${scores}で引き分け`);
  const [victor, loser] = [winner ?? "", players.find((name) => name !== winner) ?? ""].map(
    (name) => nameInGame(name, players, game),
  );
  const why = {
    finished: scores,
    resign: t(`${loser} resigned`, `${loser}が投了`),
    illegal: t(`${loser} found no legal move`, `${loser}の反則手`),
    timeout: t(`${loser} ran out of time`, `${loser}の時間切れ`),
    crash: t(`${loser} crashed`, `${loser}がクラッシュ`),
    protocol: t(`${loser} broke the protocol`, `${loser}のプロトコル違反`),
  }[end];
  if (winner === null) {
    // A metric's name is a plural, such as "lines", so a count of one drops the last letter.
    const counts = Object.entries(metrics).map(([name, count]) =>
      t(`${count} ${count === 1 ? name.slice(0, -1) : name}`, `${term(name)} ${count}`),
    );
    return counts.join(t(", ", "、")) + (end === "finished" ? "" : t(` (${why})`, `（${why}）`));
  }
  return t(
    `${victor} ${victor === "You" ? "win" : "wins"}: ${why.replace(/^You /, "you ")}`,
    `${victor}の勝ち（${why}）`,
  );
}

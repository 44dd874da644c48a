// Draws the details of one frame (one turn of a replay): the move and its grade (how it compares
// with the other legal moves), the picture, and the player's replies. An attempt is one answer
// within a turn. `t(english, japanese)` returns the text in the page's language.

/** The keys of an attempt that are displayed separately, or are of no use to a reader. */
const UNLISTED_KEYS = new Set([
  "verdict",
  "move",
  "meant",
  "kind",
  "ms",
  "reply",
  "reasoning",
  "prompt",
  "tokens",
  "strict",
  "cut_off",
  "constraint",
  "finish",
  "thinking",
  "cost",
  "model",
  "build",
]);

/** Japanese translations of the terms that appear in a run's saved results. */
const JAPANESE_TERMS = new Map(
  Object.entries({
    legal: "合法手",
    illegal: "打てない手",
    repeated: "同じ答え",
    unreadable: "読み取れず",
    resign: "投了",
    read: "読み取り",
    format: "形式",
    truncated: "途中切れ",
    empty: "空",
    garbled: "文字化け",
    refusal: "回答拒否",
    malformed: "出力不正",
    loop: "繰り返し",
    provider: "提供元",
    temperature: "温度",
    tokens: "トークン",
    lines: "ライン",
    pieces: "ミノ",
    holes: "穴",
    depth: "深さ",
    nodes: "ノード数",
    score: "評価値",
    rings: "合法手の印",
    assisted: "候補付き",
    text: "テキスト",
    "legal moves": "合法手の一覧",
    thinking: "思考あり",
    "default effort": "既定の思考量",
    "no clock": "時間制限なし",
  }),
);

/** The words for the keys of an attempt that are either true or left out. */
const FLAG_WORDS = new Map([
  [
    "random",
    t("a random move, as this level sometimes plays", "このレベルがときどき打つランダムな手"),
  ],
  ["exact", t("solved", "読み切り")],
  ["info_dropped", t("some details were too long to keep", "長すぎる情報は省略")],
]);

/**
 * @param {string} word
 * @returns {string}
 */
function term(word) {
  return t(word, JAPANESE_TERMS.get(word) ?? word);
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {number} ms
 * @returns {string}
 */
function duration(ms) {
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/**
 * @param {Frame} frame
 * @returns {string}
 */
function describeTurn(frame) {
  const move = frame.move?.toUpperCase();
  // `read` is the board as the player wrote it down, if it was asked for that instead of a move.
  if (frame.read === "") return t("writes down no board", "盤面を書き出せず");
  if (frame.read !== undefined) {
    // In Tetris (the side "solo"), a player writes X for a filled cell, whichever piece filled it.
    const wrong = [...frame.read].filter(
      (mark, index) =>
        mark !==
        (frame.side === "solo"
          ? frame.position[index]?.replace(/[A-Z]/, "X")
          : frame.position[index]),
    ).length;
    return wrong === 0
      ? t("reads the whole board rightly", "全マス正解")
      : t(`misreads ${wrong} of the cells`, `${wrong} マスを誤読`);
  }
  if (frame.listed !== undefined) {
    const moves = frame.listed.join(" ").toUpperCase();
    return moves === ""
      ? t("lists no move", "手を挙げられず")
      : t(`lists ${moves}`, `${moves} を挙げる`);
  }
  if (frame.attempts.at(-1)?.verdict === "resign") return t("resigns", "投了");
  return {
    opening: t(`has ${move} from the opening`, `${move}（指定の序盤）`),
    player: t(`plays ${move}`, `${move}に着手`),
    fallback: t(
      `finds no legal move, so ${move} is played at random`,
      `合法手を見つけられず、ランダムに${move}へ着手`,
    ),
    pass: t("has no move, and passes", "打てる場所がなくパス"),
    none: t("finds no legal move", "合法手を見つけられず"),
  }[frame.by ?? "none"];
}

/**
 * Returns whether a turn of a game has ended that game by a forfeit.
 * @param {Frame} frame
 * @returns {boolean}
 */
function isForfeit({ by, attempts }) {
  return by === null && attempts.at(-1)?.verdict !== "resign";
}

/**
 * Describes a turn of a game. Unlike a trial of a probe, a game is lost by a turn without a move.
 * @param {Frame} frame
 * @returns {string}
 */
function describeGameTurn(frame) {
  return isForfeit(frame)
    ? t("gives no legal move, and so forfeits the game", "合法手を返せず、反則負け")
    : describeTurn(frame);
}

/**
 * @param {string} detail The record's explanation of a forfeit, with the player's last output.
 * @returns {HTMLElement}
 */
function forfeitDetails(detail) {
  return folded("forfeit", t("Technical details", "技術的な詳細"), detail);
}

/**
 * @param {Frame} frame
 * @param {Grade | undefined} grade
 * @param {string} unit
 * @returns {string}
 */
function judgement(frame, grade, unit) {
  const played = grade?.scores[frame.move ?? ""];
  if (grade === undefined || played === undefined || frame.by !== "player") return "";
  const [moves, best] = [Object.entries(grade.scores), bestScore(grade)];
  if (moves.length === 1) return t("The only legal move.", "唯一の合法手です。");
  const atRandom = moves.reduce((sum, [, score]) => sum + best - score, 0) / moves.length;
  const better = bestMove(grade, null)?.toUpperCase();
  const [lost, usual] = [best - played, atRandom].map((loss) => loss.toFixed(1));
  const loss =
    played === best
      ? t("The best move", "最善手です")
      : t(`Loses ${lost} ${unit} against ${better}`, `${better} より ${lost} ${unit}損です`);
  const exact = grade.exact ? t(" Solved exactly.", "完全読みの結果です。") : "";
  return (
    loss +
    t(`; a random move loses ${usual}.`, `。ランダムな手は平均 ${usual} ${unit}損です。`) +
    exact
  );
}

/**
 * @param {Attempt} attempt
 * @param {number} index The place of the attempt in its turn.
 * @returns {HTMLElement}
 */
function drawAttempt(attempt, index) {
  const tokens = Object(attempt.tokens).completion ?? attempt.tokens;
  const thoughts = Object(attempt.tokens).thinking;
  const facts = [
    ...Object.entries(attempt)
      .filter(([key, value]) => !UNLISTED_KEYS.has(key) && value !== null && value !== false)
      .map(([key, value]) =>
        value === true ? (FLAG_WORDS.get(key) ?? term(key)) : `${term(key)} ${asText(value)}`,
      ),
    typeof attempt.ms === "number" && duration(attempt.ms),
    typeof tokens === "number" && `${tokens} ${term("tokens")}`,
    typeof thoughts === "number" && t(`${thoughts} of them thinking`, `うち思考 ${thoughts}`),
    typeof attempt.cost === "number" && `$${Number(attempt.cost.toPrecision(2))}`,
    ["refusal", "malformed", "loop"].filter((it) => it === attempt.finish).map(term)[0],
    attempt.strict === false && t("not strict", "形式外"),
    attempt.cut_off === true &&
      t("cut off before the end of the reply", "返答が途中で打ち切られました"),
  ];
  const foldedText = (/** @type {string} */ key, /** @type {string} */ title) =>
    attempt[key] !== undefined && folded(`${key} ${index}`, title, asText(attempt[key]));
  const verdict = term(attempt.verdict) + (attempt.kind ? `: ${term(attempt.kind)}` : "");
  return html(
    "li",
    {},
    html(
      "p",
      {},
      attempt.move &&
        html("b", {}, attempt.move.toUpperCase(), attempt.meant && ` → ${attempt.meant}`),
      html("span", { class: `tag ${attempt.verdict}` }, verdict),
      html("small", {}, facts.filter(Boolean).join(" · ")),
    ),
    attempt.reply !== undefined &&
      scrollingText(`reply ${index}`, asText(attempt.reply), "reply words"),
    foldedText("reasoning", t("Thoughts", "思考")),
    foldedText("prompt", t("Prompt", "プロンプト")),
  );
}

/**
 * @param {Frame} frame
 * @param {Replay} replay
 * @param {ReplaySet} replaySet
 * @returns {HTMLElement}
 */
function drawPanel(frame, replay, replaySet) {
  if (frame.side === null) {
    const [result, ...detail] = replay.outcome.split("\n");
    const why = detail.length > 0 && forfeitDetails(detail.join("\n"));
    return html("div", {}, html("h3", {}, result), why);
  }
  return html(
    "div",
    {},
    html(
      "h3",
      {},
      sideChip(frame.side),
      `${frame.player}${t(" ", "：")}${replay.id === null ? describeTurn(frame) : describeGameTurn(frame)}`,
    ),
    html(
      "p",
      { class: "about judgement" },
      judgement(frame, replaySet.grades[frame.position], rendererOf(replaySet.game).unit),
    ),
    drawExchange(frame, replaySet.pictures[frame.picture ?? ""]),
  );
}

/**
 * Draws the picture that the player was shown, and its answers.
 * @param {Frame} frame
 * @param {string | null | undefined} picture The URL of the picture.
 * @returns {HTMLElement}
 */
function drawExchange(frame, picture) {
  const caption = picture
    ? t("The picture that it saw", "見せた画像")
    : t("Its picture is missing from the record.", "画像が記録にありません。");
  const shown = [
    picture && html("img", { src: picture, alt: caption }),
    html("figcaption", {}, html("small", {}, caption)),
  ];
  return html(
    "div",
    { class: "exchange", "aria-live": "off" },
    frame.picture !== null && html("figure", {}, ...shown),
    html("ol", { class: "attempts" }, ...frame.attempts.map(drawAttempt)),
  );
}

// What happened in one frame: the move and its grade, the picture, and all that the player said.

/** Keys of an attempt that have a place of their own, or tell a reader nothing. */
const PLACED_KEYS = new Set([
  "verdict",
  "move",
  "kind",
  "ms",
  "reply",
  "reasoning",
  "prompt",
  "tokens",
  "strict",
  "cut_off",
  "constraint",
]);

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
function deed(frame) {
  const move = frame.move?.toUpperCase();
  if (frame.read === "") return "writes down no board";
  if (frame.read !== undefined) {
    const wrong = [...frame.read].filter((mark, index) => mark !== frame.position[index]).length;
    return wrong === 0 ? "reads every square rightly" : `misreads ${wrong} of the squares`;
  }
  if (frame.attempts.at(-1)?.verdict === "resign") return "resigns";
  return {
    opening: `has ${move} from the opening`,
    player: `plays ${move}`,
    fallback: `finds no legal move, so ${move} is played at random`,
    pass: "has no move, and passes",
    none: "finds no legal move",
  }[frame.by ?? "none"];
}

/**
 * @param {Frame} frame
 * @param {Grade | undefined} grade
 * @returns {string}
 */
function judgement(frame, grade) {
  const own = grade?.scores[frame.move ?? ""];
  if (grade === undefined || own === undefined || frame.by !== "player") return "";
  const [moves, best] = [Object.entries(grade.scores), bestScore(grade)];
  if (moves.length === 1) return "The only legal move.";
  const atRandom = moves.reduce((sum, [, score]) => sum + best - score, 0) / moves.length;
  const better = moves.find(([, score]) => score === best)?.[0].toUpperCase();
  const loss =
    own === best ? "The best move" : `Loses ${(best - own).toFixed(1)} discs against ${better}`;
  return `${loss}; a random move loses ${atRandom.toFixed(1)}. ${grade.exact ? "Solved exactly." : ""}`;
}

/**
 * @param {Attempt} attempt
 * @returns {HTMLElement}
 */
function drawAttempt(attempt) {
  const tokens = Object(attempt.tokens).completion ?? attempt.tokens;
  const facts = [
    ...Object.entries(attempt)
      .filter(([key, value]) => !PLACED_KEYS.has(key) && value !== null && value !== false)
      .map(([key, value]) => `${key} ${asText(value)}`),
    typeof attempt.ms === "number" && duration(attempt.ms),
    typeof tokens === "number" && `${tokens} tokens`,
    attempt.strict === false && "not strict",
    attempt.cut_off === true && "cut off",
  ];
  const folded = (/** @type {string} */ title, /** @type {unknown} */ text) =>
    text !== undefined &&
    html("details", {}, html("summary", {}, title), html("pre", { class: "words" }, asText(text)));
  const verdict = attempt.kind ? `${attempt.verdict}: ${attempt.kind}` : attempt.verdict;
  return html(
    "li",
    {},
    html(
      "p",
      {},
      attempt.move && html("b", {}, attempt.move.toUpperCase()),
      html("span", { class: `tag ${attempt.verdict}` }, verdict),
      html("small", {}, facts.filter(Boolean).join(" · ")),
    ),
    attempt.reply !== undefined && html("pre", { class: "reply words" }, asText(attempt.reply)),
    folded("Thoughts", attempt.reasoning),
    folded("Prompt", attempt.prompt),
  );
}

/**
 * @param {Frame} frame
 * @param {Replay} replay
 * @param {Reel} reel
 * @returns {HTMLElement}
 */
function drawPanel(frame, replay, reel) {
  if (frame.side === null) {
    const [result, ...detail] = replay.outcome.split("\n");
    const why = detail.length > 0 && html("pre", { class: "words" }, detail.join("\n"));
    return html("div", {}, html("h3", {}, result), why);
  }
  const picture = frame.picture === null ? undefined : reel.pictures[frame.picture];
  const caption = picture ? "The picture that it saw" : "Its picture is missing from the record.";
  const side = html("span", { class: `chip ${frame.side}`, role: "img", "aria-label": frame.side });
  return html(
    "div",
    {},
    html("h3", {}, side, `${frame.player} ${deed(frame)}`),
    html("p", { class: "about judgement" }, judgement(frame, reel.grades[frame.position])),
    html(
      "div",
      { class: "exchange" },
      picture !== undefined &&
        html(
          "figure",
          {},
          picture && html("img", { src: picture, alt: caption }),
          html("figcaption", {}, html("small", {}, caption)),
        ),
      html("ol", { class: "attempts" }, ...frame.attempts.map(drawAttempt)),
    ),
  );
}

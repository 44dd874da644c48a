// Describes the status of a game in words. `t` picks the English or the Japanese text.

/**
 * Returns whether the game's moves are saved as they are played, so that it can be resumed after a
 * stop. That is so if a person or a model plays.
 * @param {GameView} view
 * @returns {boolean}
 */
function isJournalled(view) {
  return view.players.some((player) => player.kind !== "program");
}

/**
 * Explains a game that is not being played. `view.is_single` is true for a one-off game, and false
 * for a game of a tournament. `view.is_saved` means that the run's folder exists. The folder is
 * removed if the game could not start.
 * @param {GameView} view
 * @returns {string}
 */
function whyNobodyMoves(view) {
  if (view.state === "starting")
    return view.is_single
      ? t("Starting the players…", "対局者を起動しています…")
      : t("This game has not begun.", "この対局はまだ始まっていません。");
  if (view.is_deleted)
    return t(
      "This game's folder under runs/ was deleted or renamed.",
      "この対局のフォルダー（runs/ 内）が削除されたか、名前が変わりました。",
    );
  if (!view.is_saved) return t("The game could not start.", "対局を開始できませんでした。");
  if (!view.is_single) return t("This game is not in the record.", "この対局は記録にありません。");
  return isJournalled(view)
    ? t("This game was stopped, and is saved.", "この対局は中断され、保存されています。")
    : t("This game was stopped.", "この対局は中止されました。");
}

/**
 * Returns the lines that say whose turn it is. `past` holds the turns that have been shown, and
 * `mover` is the index of the player to move.
 * @param {GameView} view
 * @param {Frame[]} past
 * @param {number | undefined} mover
 * @returns {string[]}
 */
function statusLines(view, past, mover) {
  if (view.state === "starting" || mover === undefined) return [whyNobodyMoves(view)];
  const [name, side] = [
    seatedName(view.players, mover, view.game),
    sidesOf(view.game)[mover] ?? "solo",
  ];
  const count = `${past.length + 1}${view.max_pieces ? ` / ${view.max_pieces}` : ""}`;
  const yours =
    side === "solo"
      ? t(`Place piece ${count}.`, `${count} 個目のミノを置いてください。`)
      : t(`Your move, as ${sideWord(side)}.`, `あなた（${sideWord(side)}）の番です。`);
  const turn = view.is_resigning
    ? t("Resigning…", "投了しています…")
    : view.players[mover]?.kind === "human" && view.accepts_moves
      ? yours
      : t(`${name} is thinking…`, `${name}が考えています…`);
  // The status mentions a pass for as long as it is one of the last two turns.
  const pass = past.slice(-2).find((frame) => frame.by === "pass");
  const passer = pass?.side && sideWord(pass.side);
  return passer
    ? [
        turn,
        t(
          `${passer} had no legal move, and so had to pass.`,
          `${passer}は打てる場所がないため、パスしました。`,
        ),
      ]
    : [turn];
}

/**
 * Returns the result, and the lines that explain its score.
 * @param {GameView} view
 * @param {Outcome} result
 * @returns {string[]}
 */
function resultLines({ game, awarded_cells: awarded, is_resigning }, result) {
  const lines = [outcomeWords(result, game)];
  if (is_resigning && result.end !== "resign")
    lines.push(
      t("The game ended before your resignation arrived.", "投了が届く前に終局しました。"),
    );
  if (awarded)
    lines.push(
      t(
        `Neither side could move, and the score includes the ${awarded} empty square${awarded > 1 ? "s" : ""}.`,
        `双方とも打てなくなりました。スコアには空きマス ${awarded} 個が含まれます。`,
      ),
    );
  if (result.end !== "finished" && result.winner !== null && result.score.some(Boolean))
    lines.push(
      t(
        "The counts only show the board when the game was broken off.",
        "石の数は打ち切り時点のもので、勝敗には関係しません。",
      ),
    );
  return lines;
}

/**
 * Returns the line that marks a game with hints or take-backs, or "" if it has none.
 * @param {HelpCounts | undefined} help
 * @returns {string}
 */
function helpWords(help) {
  const { take_backs = 0, hints = 0 } = help ?? {};
  const taken = [
    take_backs > 0 &&
      t(`${take_backs} take-back${take_backs > 1 ? "s" : ""}`, `待った ${take_backs} 回`),
    hints > 0 && t(`${hints} hint${hints > 1 ? "s" : ""}`, `ヒント ${hints} 回`),
  ].filter(Boolean);
  if (taken.length === 0) return "";
  return t(`Not rated: ${taken.join(" and ")}.`, `レーティング対象外（${taken.join("、")}）`);
}

/**
 * Describes a turn for a screen reader.
 * @param {GameView} view
 * @param {Frame} frame
 * @param {number[]} score The score after the turn.
 * @returns {string}
 */
function moveAnnouncement({ game }, frame, score) {
  const name = (/** @type {Side} */ side) =>
    side === "solo" ? t("Lines", "ライン") : sideWord(side);
  const counts = sidesOf(game).map((side, seat) => `${name(side)} ${score[seat]}`);
  const turn = `${sideWord(frame.side ?? "")}${t(" ", "：")}${describeGameTurn(frame)}`;
  return [turn, score.some(Boolean) && counts.join(t(", ", "、"))]
    .filter(Boolean)
    .join(t(". ", "。"));
}

/**
 * @param {string} move
 * @returns {string}
 */
function illegalMoveWords(move) {
  return t(
    `${move.toUpperCase()} is not a legal move.`,
    `${move.toUpperCase()}には着手できません。`,
  );
}

// Describes the status of a game that has no result yet. `t` picks the English or the Japanese
// text.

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
    ? t("You resign when your turn comes.", "次の手番で投了します。")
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

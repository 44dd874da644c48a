// Helpers for a `GameReview`, which holds the mean loss and the worst moves of each side of a game.

/**
 * Returns the worst moves of a side, each with the index of its frame. A move whose frame is not
 * among `frames` is left out.
 * @param {SideReview} side
 * @param {Frame[]} frames
 * @returns {ShownMistake[]}
 */
function mistakesOf({ worst }, frames) {
  return worst.flatMap((mistake) => {
    const index = frames.findIndex(
      ({ position, move }) => position === mistake.position && move === mistake.move,
    );
    return index < 0 ? [] : { ...mistake, index };
  });
}

/**
 * Returns an amount of the game's unit, such as "about 3.5 discs".
 * @param {number} amount
 * @param {boolean} isExact
 * @param {GameName} game
 * @returns {string}
 */
function amountWords(amount, isExact, game) {
  const { unit } = rendererOf(game);
  const figure = amount.toFixed(isExact ? 0 : 1);
  return t(
    `${isExact ? "" : "about "}${figure} ${figure === "1" ? unit.replace(/s$/, "") : unit}`,
    `${isExact ? "" : "約"}${figure}${unit}`,
  );
}

/**
 * Returns the button that leads to a mistake.
 * @param {ShownMistake} mistake
 * @param {GameName} game
 * @param {(index: number) => void} goTo
 * @returns {HTMLElement}
 */
function mistakeButton({ index, number, side, move, best, loss, exact }, game, goTo) {
  const [played, better, lost] = [
    move.toUpperCase(),
    best.toUpperCase(),
    amountWords(loss, exact, game),
  ];
  const button = html(
    "button",
    { type: "button", class: "mistake-link" },
    html("b", {}, sideChip(side), t(`Move ${number}: ${played}`, `${number}手目 ${played}`)),
    " ",
    html("span", {}, t(`loses ${lost}; ${better} is better`, `${lost}の損。最善は ${better}`)),
  );
  button.addEventListener("click", () => goTo(index));
  return button;
}

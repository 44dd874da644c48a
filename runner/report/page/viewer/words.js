// Chooses between English and Japanese text. The document's language is used if it declares one,
// and otherwise the browser's.

const LANGUAGE =
  document.documentElement.lang ||
  (navigator.languages.map((tag) => tag.slice(0, 2)).find((tag) => ["en", "ja"].includes(tag)) ??
    "en");

/**
 * Returns the text in the page's language.
 * @param {string} english
 * @param {string} japanese
 * @returns {string}
 */
function t(english, japanese) {
  return LANGUAGE === "ja" ? japanese : english;
}

/**
 * Returns the display name of a side, such as "Black". It searches the sides of all games.
 * @param {Side} side
 * @returns {string}
 */
function sideWord(side) {
  const words = [...RENDERERS.values()].map(({ sides }) => sides.get(side));
  return words.find(Boolean) ?? side;
}

/**
 * Returns a small icon for a side. The only side of a one-player game has none.
 * @param {Side} side
 * @returns {Child}
 */
function sideChip(side) {
  return (
    side !== "solo" &&
    html("span", { class: `chip ${side}`, role: "img", "aria-label": sideWord(side) })
  );
}

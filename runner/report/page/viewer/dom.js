// Helpers that create elements. Strings always become text nodes, so a player's output is never
// parsed as markup.

/** The side length of a board cell, in SVG units. */
const CELL = 10;

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {SVGElement}
 */
function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces the children of `root`. A folded text that was open stays open, and a control that had
 * the focus keeps it, if the new children have one with the same `data-key` or id. If they have
 * none, `root` takes the focus, so that Tab goes on from the same place.
 * @param {HTMLElement} root
 * @param {Child[]} children
 */
function redraw(root, children) {
  const keyOf = (/** @type {Element} */ element) => element.getAttribute("data-key") ?? element.id;
  const open = [...root.querySelectorAll("[open] > summary")].map(keyOf);
  const focused =
    root !== document.activeElement &&
    root.contains(document.activeElement) &&
    document.activeElement;
  root.replaceChildren();
  filled(root, {}, children);
  for (const element of root.querySelectorAll("[data-key], [id]")) {
    if (open.includes(keyOf(element))) element.parentElement?.toggleAttribute("open", true);
    if (focused && keyOf(focused) === keyOf(element) && element instanceof HTMLElement)
      element.focus({ preventScroll: true });
  }
  if (focused && !root.contains(document.activeElement)) {
    root.tabIndex = -1;
    root.addEventListener("blur", () => root.removeAttribute("tabindex"), { once: true });
    root.focus({ preventScroll: true });
  }
}

/**
 * Returns a text that is hidden until its title is clicked.
 * @param {string} key The name by which `redraw` knows it.
 * @param {string} title
 * @param {string} text
 * @returns {HTMLElement}
 */
function folded(key, title, text) {
  const summary = html("summary", { "data-key": key }, title);
  return html("details", {}, summary, scrollingText(`${key} text`, text));
}

/**
 * Returns a block of text. A long one can take the focus, so that the keyboard can scroll it.
 * @param {string} key The name by which `redraw` knows it.
 * @param {string} text
 * @param {string} classes
 * @returns {HTMLElement}
 */
function scrollingText(key, text, classes = "words") {
  const block = html("pre", { class: classes, "data-key": key }, text);
  if (text.length > 120 || text.split("\n").length > 6) block.tabIndex = 0;
  return block;
}

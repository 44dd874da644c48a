/** A press that ends without a click stops holding back redraws after this time. */
const MAX_PRESS_MS = 2000;

/** An element that is redrawn only when its content changes, so that it keeps the focus. */
class Slot {
  /**
   * The redraws that wait for a press on a link or a button to end, or undefined if there is no
   * such press. A click is lost if its target is replaced or moved before the release.
   * @type {Map<Slot, () => void> | undefined}
   */
  static waiting;

  static {
    let timer = 0;
    const release = () => {
      const waiting = Slot.waiting;
      Slot.waiting = undefined;
      clearTimeout(timer);
      waiting?.forEach((draw) => draw());
    };
    addEventListener("pointerdown", ({ target }) => {
      if (!(target instanceof Element && target.closest("a, button, summary"))) return;
      Slot.waiting ??= new Map();
      clearTimeout(timer);
      timer = setTimeout(release, MAX_PRESS_MS);
    });
    // A link is followed only after this listener has run, so the redraws must wait for that.
    addEventListener("click", () => setTimeout(release), { capture: true });
    for (const name of ["pointercancel", "contextmenu", "auxclick"])
      addEventListener(name, release);
  }

  /**
   * @param {Attributes} attributes
   * @param {"div" | "a"} tag
   */
  constructor(attributes = {}, tag = "div") {
    /** @type {HTMLElement} */
    this.root = html(tag, attributes);
    this.key = "";
  }

  /**
   * Replaces the content with the result of `draw`, unless `shown` has the same JSON as in the
   * previous call. `shown` must include everything that the content depends on.
   * @param {unknown} shown
   * @param {() => Child[]} draw
   * @param {() => void} [finish] Is called when the new content is in place.
   */
  fill(shown, draw, finish) {
    const key = JSON.stringify([shown]);
    if (key === this.key) return;
    this.key = key;
    const replace = () => {
      redraw(this.root, draw());
      finish?.();
    };
    if (Slot.waiting) Slot.waiting.set(this, replace);
    else replace();
  }
}

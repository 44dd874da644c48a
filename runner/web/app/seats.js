// Shows the players of a game, with their scores and clocks. A seat is a player's index in the
// game, and a frame is one turn. `t` picks the English or the Japanese text.

/**
 * @param {number} ms
 * @returns {string}
 */
function clockFace(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

class Seats {
  /** @param {Pick<GameView, "game" | "players">} view */
  constructor({ game, players }) {
    this.game = game;
    this.sides = sidesOf(game);
    this.players = players;
    this.clocks = this.sides.map(() => html("time"));
    this.slot = new Slot({ class: "seats" });
  }

  /**
   * @param {number[]} score
   * @param {number | undefined} mover The seat whose turn it is.
   */
  show(score, mover) {
    const seat = (/** @type {Side} */ side, /** @type {number} */ index) => {
      const label = this.players[index]?.label ?? "";
      const name = html("b", { title: nameOf(label) }, seatedName(this.players, index, this.game));
      const title = side === "solo" ? t("Lines", "ライン") : sideWord(side);
      return html(
        "div",
        { class: `seat card${index === mover ? " to-move" : ""}` },
        html(
          "span",
          { class: `count ${side}`, title },
          String(score[index] ?? 0),
          side === "solo" && html("small", {}, title),
        ),
        html("div", {}, name, this.clocks[index]),
      );
    };
    this.slot.fill([score, mover], () => this.sides.map(seat));
  }

  /**
   * Updates each player's time used, and the time left if the game has a clock.
   * @param {GameView} view
   * @param {Frame[]} frames
   * @param {number} age The time since the view arrived, in milliseconds.
   */
  tick({ now, question }, frames, age) {
    this.sides.forEach((side, seat) => {
      // `now` is the turn in progress, and `open` is the question that this side is answering.
      const open = now?.side === side ? question : undefined;
      const running = open ? open.elapsed_ms + age : 0;
      const turns = [...frames, now].filter((frame) => frame?.side === side);
      const used = turns.reduce((sum, frame) => sum + (frame?.ms ?? 0), running);
      const left = typeof open?.left_ms === "number" && clockFace(open.left_ms - running);
      this.clocks[seat]?.replaceChildren(
        clockFace(used) + (left ? t(` (${left} left)`, `（残り ${left}）`) : ""),
      );
    });
  }
}

// Checks that play a tower-defence game that a model wrote. They test building towers, waves,
// combat and the end of the game. Positions and distances are fractions of the canvas.
// `contract.toml` states each check's requirement in words. Most helpers are in `playing.js`, such
// as `sites` (places for towers) and `tracks` (the sampled states of each enemy).

/**
 * Checks that pressing a free spot on the canvas builds the selected tower there.
 * @param {Device} size
 */
async function places(size) {
  const game = await begin(size);
  const [type, site] = [byCost(game)[1], sites(game.path)[0]];
  const { towers } = await build(type, site);
  const isThere =
    towers.length === 1 &&
    towers.every((it) => it.type === type?.id && nearest(it, site ? [site] : []) <= 0.06);
  expect(
    isThere,
    `after a press at ${shown(site)} with ${type?.id}, the towers are ${shown(towers)}`,
  );
}

/**
 * Tries to build a tower, and fails if a tower appears or the gold changes.
 * @param {TowerType | undefined} type
 * @param {Point | undefined} at
 */
async function expectRefusal(type, at) {
  const [before, after] = [await state(), await build(type, at)];
  const told = `with ${before.gold} gold, a press at ${shown(at)} with ${type?.id}`;
  expect(after.towers.length === before.towers.length, `${told} built a tower`);
  expect(after.gold === before.gold, `${told} left ${after.gold} gold`);
}

/**
 * For each tower type, plays the first wave of a new game with one tower of that type.
 * @param {Device} size
 * @param {(type: TowerType, states: State[]) => Promise<void> | void} check
 */
async function withEachTower(size, check) {
  const game = await begin(size);
  for (const [index, type] of game.towerTypes.entries()) {
    if (index > 0) await load(size);
    await build(type, sites(game.path)[0]);
    await check(type, await playWave());
  }
}

/**
 * Starts a new game, builds the cheapest towers, and plays the first wave.
 * @returns {Promise<{ game: Snapshot, before: State, states: State[] }>}
 */
async function fight() {
  const game = await begin();
  return { game, before: await buildCheapest(game), states: await playWave() };
}

/** Plays a wave, and returns the states just before and just after the first kill. */
async function firstKill() {
  const { game, states } = await fight();
  const index = states.findIndex(({ kills }) => kills > 0);
  const [before, after] = [states[index - 1], states[index]];
  expect(before && after, "kills stayed 0 through the wave");
  const gone = before.enemies.filter(({ id }) => after.enemies.every((it) => it.id !== id));
  return { game, before, after, gone };
}

/**
 * Returns the state as text for comparing, without the tower type that is selected.
 * @type {(state: State) => string}
 */
const standing = (state) => shown({ ...state, selected: null });

const isGameOverShown = () =>
  inPage(() => {
    const element = document.getElementById("game-over");
    return (
      element?.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
      element.offsetHeight > 0
    );
  });

Object.assign(CHECKS, {
  async "starts-quiet"() {
    const game = await begin();
    const { wave, score, gold, lives, gameOver, enemies, towers } = game.state;
    const isFresh = wave + score + enemies.length + towers.length === 0 && lives > 0 && !gameOver;
    expect(
      isFresh && game.towerTypes.every(({ cost }) => cost <= gold),
      `it starts with ${standing(game.state)}`,
    );
    await advance(20_000);
    const later = standing(await state());
    expect(later === standing(game.state), `20 seconds later it has ${later}`);
  },

  async selects() {
    for (const { id } of (await begin()).towerTypes.toReversed()) {
      await press(`[data-tower="${CSS.escape(id)}"]`);
      const { selected } = await state();
      expect(selected === id, `after a press on ${id}, it is ${shown(selected)}`);
    }
  },

  "places-by-mouse": () => places(DESKTOP),
  "places-by-touch": () => places(PHONE),

  async "towers-drawn"() {
    const game = await begin();
    const { towers } = await build(byCost(game)[0], sites(game.path)[0]);
    // The game may draw a preview of a tower under the mouse pointer, so the pointer is moved away.
    await send("Input.dispatchMouseEvent", { type: "mouseMoved", x: 0, y: 0 });
    await advance(100);
    const built = await pixelsAt(towers, 3);
    await load();
    expect(
      shown(built) !== shown(await pixelsAt(towers, 3)),
      `the canvas looks as before at ${shown(towers)}`,
    );
  },

  async "building-costs"() {
    const game = await begin();
    for (const type of game.towerTypes) {
      await load();
      const { gold } = await build(type, sites(game.path)[0]);
      expect(
        gold === game.state.gold - type.cost,
        `${type.id} costs ${type.cost}, and took ${game.state.gold - gold}`,
      );
    }
  },

  async "refuses-path"() {
    const game = await begin();
    // Points at the very edge of the canvas are left out, because a press there could miss it.
    const inside = [...along(game.path, 1), ...game.path].filter(
      ({ x, y }) => Math.min(x, y, 1 - x, 1 - y) > 0.01,
    );
    for (const point of inside.slice(0, 24)) await expectRefusal(byCost(game)[0], point);
  },

  async "refuses-overlap"() {
    const game = await begin();
    const { towers } = await build(byCost(game)[0], sites(game.path)[0]);
    await expectRefusal(byCost(game)[0], towers[0]);
  },

  async "refuses-debt"() {
    const game = await begin();
    const [type, free] = [byCost(game).at(-1), sites(game.path)];
    const count = Math.floor(game.state.gold / (type?.cost ?? 0));
    expect(count <= 4, `the first gold buys ${count} of the dearest tower`);
    for (const site of free.slice(0, count)) await build(type, site);
    await expectRefusal(type, free[count]);
  },

  async "wave-starts"() {
    await load();
    const states = await playWave(3);
    expect(states.at(-1)?.wave === 1, `the wave is then ${states.at(-1)?.wave}`);
    expect(tracks(states).length > 0, "no enemy came");
  },

  async "spawns-staggered"() {
    await load();
    const arrivals = tracks(await playWave()).map(
      ([first]) => (first?.sample ?? 0) / SAMPLES_A_SECOND,
    );
    expect(arrivals.length >= 4, `${arrivals.length} came`);
    expectDistinct(arrivals, "their times of arrival, in seconds,");
  },

  async "enemies-drawn"() {
    await load();
    await playWave(3.5);
    await advance(100);
    const { enemies } = await state();
    const walking = await pixelsAt(enemies, 3);
    await load();
    expect(
      shown(walking) !== shown(await pixelsAt(enemies, 3)),
      `the canvas looks as before at ${shown(enemies)}`,
    );
  },

  async "enemies-follow-path"() {
    const { path } = await begin();
    const road = along(path, 100);
    for (const track of tracks(await playWave())) {
      const astray = track.find((enemy) => nearest(enemy, road) > 0.035);
      expect(!astray, `an enemy was off the path, as ${shown(astray)}`);
      const missed = path.find((point) => nearest(point, track) > 0.1);
      expect(!missed, `an enemy never came to ${shown(missed)}`);
      expect(
        nearest(path[0] ?? { x: 0, y: 0 }, track.slice(0, 1)) <= 0.1,
        `an enemy began as ${shown(track[0])}`,
      );
    }
  },

  async "enemy-pace"() {
    const { enemyTypes } = await begin();
    for (const track of tracks(await playWave())) {
      const steps = track.slice(1).map((to, index) => distance(to, track[index] ?? to));
      // The pace is the median distance between two samples, converted to a distance per second.
      const pace = SAMPLES_A_SECOND * (steps.sort((a, b) => a - b)[steps.length >> 1] ?? 0);
      const type = enemyTypes.find(({ id }) => id === track[0]?.type);
      const isRight = type && Math.abs(pace / type.speed - 1) <= 0.25;
      expect(
        isRight,
        `a ${track[0]?.type} moved ${shown(pace)} a second, and its speed is ${type?.speed}`,
      );
    }
  },

  async "lives-lost"() {
    const { lives } = (await begin()).state;
    const states = await playWave();
    const [count, last] = [tracks(states).length, states.at(-1)];
    expect(last?.enemies.length === 0, `${last?.enemies.length} enemies were never removed`);
    expect(
      last.lives <= lives - count,
      `${count} enemies got through, and the lives went from ${lives} to ${last.lives}`,
    );
  },

  async "waves-harder"() {
    const { enemyTypes } = await begin();
    const healths = [];
    for (const wave of [1, 2]) {
      const states = await playWave();
      const last = states.at(-1);
      expect(
        last?.wave === wave && !last.gameOver && !last.enemies.length,
        `wave ${wave} ended with ${shown(last)}`,
      );
      healths.push(tracks(states).reduce((sum, [first]) => sum + (first?.health ?? 0), 0));
      const isGrown = (/** @type {Enemy} */ { type, health }) =>
        enemyTypes.some((it) => it.id === type && it.health < health);
      expect(
        wave === 1 || states.some(({ enemies }) => enemies.some(isGrown)),
        "no enemy of wave 2 has more health than its type",
      );
    }
    expect((healths[1] ?? 0) > (healths[0] ?? 0), `the two waves have ${shown(healths)} health`);
  },

  async "all-enemies-come"() {
    const { enemyTypes } = await begin();
    const came = [...(await playWave()), ...(await playWave())].flatMap(({ enemies }) => enemies);
    const absent = enemyTypes.find(({ id }) => came.every(({ type }) => type !== id));
    expect(!absent, `no ${absent?.id} came`);
  },

  "towers-damage": () =>
    withEachTower(DESKTOP, (type, states) => {
      const isHurt = tracks(states).some(
        (track) => (track.at(-1)?.health ?? 0) < (track[0]?.health ?? 0),
      );
      expect(
        isHurt || states.at(-1)?.kills,
        `${type.id}, at ${shown(states[0]?.towers)}, hurt nobody`,
      );
    }),

  // The tower with the shortest range is built as far as possible from the start of the path. It
  // must hurt no enemy before the first one comes near.
  async "range-holds"() {
    const game = await begin();
    const [type, start] = [
      game.towerTypes.toSorted((a, b) => a.range - b.range)[0],
      game.path.slice(0, 1),
    ];
    const { towers } = await build(
      type,
      sites(game.path).sort((a, b) => nearest(b, start) - nearest(a, start))[0],
    );
    const states = await playWave();
    const reach = (type?.range ?? 0) + 0.1;
    const arrival = states.findIndex(({ enemies }) =>
      enemies.some((enemy) => nearest(enemy, towers) <= reach),
    );
    const early = arrival < 0 ? states : states.slice(0, arrival);
    const isHurt = tracks(early).some(
      (track) => (track.at(-1)?.health ?? 0) < (track[0]?.health ?? 0),
    );
    expect(
      !isHurt && !early.at(-1)?.kills,
      `${type?.id}, at ${shown(towers)}, hurt one from further than ${shown(reach)}`,
    );
  },

  async kills() {
    const { gone, after } = await firstKill();
    expect(gone.length >= after.kills, "kills rose, and the enemy was not removed");
  },

  async "kills-pay"() {
    const { game, before, after, gone } = await firstKill();
    const rewards = gone.map(
      ({ type }) => game.enemyTypes.find(({ id }) => id === type)?.reward ?? 0,
    );
    const [gain, all] = [
      after.gold - before.gold,
      rewards.reduce((sum, reward) => sum + reward, 0),
    ];
    // Several enemies may have gone between the two samples, and not all of them need be kills.
    expect(
      gain > 0 && (gain === all || rewards.includes(gain)),
      `it added ${gain}, and the reward is ${rewards}`,
    );
  },

  async "kills-score"() {
    const { before, after } = await firstKill();
    expect(after.score > before.score, `it stayed ${after.score}`);
  },

  async "hud-follows"() {
    const compare = async (/** @type {string} */ when) => {
      await advance(300);
      const current = await state();
      const texts = await inPage(
        (ids) => ids.map((id) => document.getElementById(id)?.textContent),
        HUD,
      );
      for (const [index, name] of HUD.entries()) {
        const text = texts[index]?.replace(/[\s,]/g, "");
        expect(
          text === String(current[name]),
          `${when}, #${name} says ${shown(text)}, and the state has ${current[name]}`,
        );
      }
    };
    const game = await begin();
    await compare("at the start");
    await playWave();
    await compare("after a wave with no tower");
    await buildCheapest(game);
    await compare("after building");
    await playWave();
    await compare("after a fight");
  },

  async "fights-cleanly"() {
    for (const size of [PHONE, DESKTOP]) {
      await withEachTower(size, async (type) => {
        const { exceptions } = await troubles();
        expect(
          exceptions.length === 0,
          `with ${type.id} at ${size.width}x${size.height}, it threw ${exceptions[0]}`,
        );
      });
      await playWave(8);
      await advance(100);
      await screenshot("fight");
    }
  },

  async "stays-offline"() {
    await fight();
    const { requests } = await troubles();
    expect(requests.length === 0, `it asked for ${requests[0]}`);
  },

  async "game-over"() {
    await load();
    expect(!(await isGameOverShown()), "#game-over is shown from the start");
    const states = await lose();
    const last = states.at(-1);
    expect(
      last?.gameOver && last.lives === 0,
      `wave ${last?.wave} ended with ${last?.lives} lives, and gameOver ${last?.gameOver}`,
    );
    expect(await isGameOverShown(), "#game-over is not shown");
    await screenshot("over");
  },

  async "game-over-holds"() {
    const game = await begin();
    await lose();
    const before = standing(await state());
    // The restart button may now cover the canvas. Making it inert lets the presses pass through.
    await inPage(() => document.getElementById("restart")?.toggleAttribute("inert", true));
    await build(byCost(game)[0], sites(game.path)[0]);
    await press("#start-wave");
    await advance(5000);
    const after = standing(await state());
    expect(after === before, `it went from ${before} to ${after}`);
  },

  async restart() {
    const game = await begin();
    await build(byCost(game)[0], sites(game.path).at(-1));
    await lose();
    // A reload would remove this attribute.
    await inPage(() => document.documentElement.toggleAttribute("data-not-reloaded"));
    await expectTappable("#restart");
    await press("#restart");
    await advance(5000);
    expect(
      await inPage(() => document.documentElement.hasAttribute("data-not-reloaded")),
      "it reloaded the page",
    );
    const after = standing(await state());
    expect(after === standing(game.state), `it then has ${after}`);
    expect(!(await isGameOverShown()), "#game-over is still shown");
    expect(tracks(await playWave(3)).length > 0, "no enemy comes after it");
  },
});

// Checks of the design of a tower-defence game that a model wrote: its path, tower types and enemy
// types. They are read from a snapshot, which is the data that the game's `__gameDebug.snapshot()`
// returns. Positions and distances are fractions of the canvas. `contract.toml` states each check's
// requirement in words, and the helpers are in `playing.js` and `forge/src/browser/driver.js`.

/**
 * @param {unknown[]} values
 * @param {string} what
 */
function expectDistinct(values, what) {
  expect(new Set(values.map(shown)).size === values.length, `${what} are ${shown(values)}`);
}

/**
 * Fails unless `value` has the keys and types of `example`, which has one item in each list.
 * `place` names the value in the failure message.
 * @param {any} value
 * @param {any} example
 * @param {string} place
 */
function expectShape(value, example, place) {
  if (Array.isArray(example)) {
    expect(Array.isArray(value), `${place} is no list`);
    value.forEach((item, index) => expectShape(item, example[0], `${place}[${index}]`));
  } else if (typeof example === "object") {
    for (const key of Object.keys(example))
      expectShape(value?.[key], example[key], `${place}.${key}`);
  } else {
    expect(
      typeof value === typeof example,
      `${place} is ${shown(value)}, and no ${typeof example}`,
    );
  }
}

Object.assign(CHECKS, {
  async "snapshot-shape"() {
    const point = { x: 0, y: 0 };
    const example = {
      path: [point],
      towerTypes: [{ id: "", cost: 0, damage: 0, range: 0, cooldown: 0 }],
      enemyTypes: [{ id: "", health: 0, speed: 0, reward: 0 }],
      lateWave: { health: 0, speed: 0 },
      state: {
        ...{ gold: 0, lives: 0, wave: 0, score: 0, kills: 0, gameOver: false },
        towers: [{ type: "", ...point }],
        enemies: [{ type: "", health: 0, ...point }],
      },
    };
    // NaN and Infinity arrive from the page as null, so they fail this test too.
    expectShape(await begin(), example, "snapshot()");
    expect((await state()).selected !== undefined, "snapshot().state has no selected");
    await playWave(5);
    expectShape(await snapshot(), example, "during a wave, snapshot()");
  },

  async "snapshot-is-copy"() {
    const before = await begin();
    await inPage(() => {
      // This changes every number and lengthens every list, which must not affect the game.
      const spoil = (/** @type {any} */ value) => {
        for (const [key, part] of Object.entries(value ?? {}))
          if (typeof part === "object") spoil(part);
          else if (typeof part === "number") Reflect.set(value, key, part + 1);
        if (Array.isArray(value)) Reflect.set(value, value.length, {});
      };
      spoil(__gameDebug.snapshot());
    });
    expect(shown(await snapshot()) === shown(before), "the next snapshot had the changes");
  },

  async "tower-buttons"() {
    const { towerTypes } = await begin();
    const buttons = await inPage(() =>
      [...document.querySelectorAll("button[data-tower]")].map((it) => [
        it.getAttribute("data-tower"),
        it.textContent,
      ]),
    );
    const [ids, wanted] = [buttons.map(([id]) => id), towerTypes.map(({ id }) => id)].map((all) =>
      shown(all.sort()),
    );
    expect(ids === wanted, `the buttons are for ${ids}, and the types are ${wanted}`);
    for (const { id, cost } of towerTypes) {
      const text = buttons.find(([buttonId]) => buttonId === id)?.[1] ?? "";
      expect(
        text.match(/\d+/g)?.includes(String(cost)),
        `${id} costs ${cost}, and its button says ${shown(text)}`,
      );
    }
  },

  async "path-points"() {
    const count = new Set((await begin()).path.map(shown)).size;
    expect(count >= 8, `it has ${count}`);
  },

  async "path-inside"() {
    const outside = (await begin()).path.find(
      ({ x, y }) => Math.min(x, y) < 0 || Math.max(x, y) > 1,
    );
    expect(!outside, `it has ${shown(outside)}`);
  },

  async "path-spread"() {
    const { path } = await begin();
    const spans = [path.map(({ x }) => x), path.map(({ y }) => y)].map(
      (all) => Math.max(...all) - Math.min(...all),
    );
    expect(Math.min(...spans) >= 0.5, `it spans ${shown(spans)}`);
  },

  // `sites` fails unless it finds room for six towers.
  "path-room": async () => sites((await begin()).path),

  async "path-drawn"() {
    const { path } = await begin();
    const [road, ground] = [await pixelsAt(along(path, 3), 0), await pixelsAt(sites(path), 0)];
    const unlike = road.filter((colour) => !ground.includes(colour));
    expect(
      unlike.length >= 0.8 * road.length,
      "the canvas has the same colour on it as away from it",
    );
  },

  async "four-towers"() {
    const ids = (await begin()).towerTypes.map(({ id }) => id);
    expect(ids.length === 4 && new Set(ids).size === 4, `their ids are ${shown(ids)}`);
  },

  async "tower-costs"() {
    const costs = (await begin()).towerTypes.map(({ cost }) => cost);
    expectDistinct(costs, "the costs");
    expect(Math.min(...costs) > 0, `the costs are ${shown(costs)}`);
  },

  async "tower-effects"() {
    const effects = (await begin()).towerTypes.map(({ damage, range, cooldown }) => ({
      damage,
      range,
      cooldown,
    }));
    expectDistinct(effects, "their effects");
    expect(
      effects.every(({ range }) => range >= 0.2),
      `their effects are ${shown(effects)}`,
    );
  },

  async "four-enemies"() {
    const ids = (await begin()).enemyTypes.map(({ id }) => id);
    expect(ids.length === 4 && new Set(ids).size === 4, `their ids are ${shown(ids)}`);
  },

  "enemy-health": async () =>
    expectDistinct(
      (await begin()).enemyTypes.map(({ health }) => health),
      "the values",
    ),

  "enemy-speeds": async () =>
    expectDistinct(
      (await begin()).enemyTypes.map(({ speed }) => speed),
      "the speeds",
    ),

  async "fast-enemy"() {
    const speeds = (await begin()).enemyTypes.map(({ speed }) => speed).sort((a, b) => a - b);
    expect(
      Math.max(...speeds) >= 1.5 * (speeds[1] ?? Infinity) - 1e-9,
      `the speeds are ${shown(speeds)}`,
    );
  },

  async "tank-enemy"() {
    const types = (await begin()).enemyTypes.toSorted((a, b) => a.health - b.health);
    const [usual, tank] = [types[1], types.at(-1)];
    const isTank =
      usual &&
      tank &&
      tank.health >= 2 * usual.health &&
      types.some(({ speed }) => speed > tank.speed);
    expect(isTank, `the types are ${shown(types)}`);
  },

  async "late-wave"() {
    const { lateWave } = await begin();
    expect(lateWave.health > 1 && lateWave.speed >= 1, `it is ${shown(lateWave)}`);
  },
});

// Helpers with which the checks play a tower-defence game that a model wrote, through its user
// interface, and record its state. A snapshot is the data that the game's `__gameDebug.snapshot()`
// returns. Points on the canvas are given as fractions of its width and height.

/** The longest that a wave of enemies may last. */
const WAVE_SECONDS = 90;
/** A wave counts as over once no enemy has been on the path for this long. */
const QUIET_SECONDS = 4;
/** How often `watch` records the state, which is set by `__forge.advance` in `clock.js`. */
const SAMPLES_A_SECOND = 10;

const snapshot = () => inPage(() => __gameDebug.snapshot());
const state = async () => (await snapshot()).state;

/**
 * Formats a value for a failure message, with numbers rounded to three decimals.
 * @type {(value: unknown) => string}
 */
const shown = (value) =>
  JSON.stringify(value, (_, part) => (typeof part === "number" ? Number(part.toFixed(3)) : part));

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/**
 * Loads a new game on the given device, and returns its first snapshot.
 * @param {Device} on
 * @returns {Promise<Snapshot>}
 */
async function begin(on = DESKTOP) {
  await load(on);
  return snapshot();
}

/**
 * Divides each segment of the path into `parts` equal parts, and returns the middle of each part.
 * @param {Point[]} path
 * @param {number} parts
 * @returns {Point[]}
 */
function along(path, parts) {
  return path.slice(1).flatMap((to, index) => {
    const from = path[index] ?? to;
    const shares = Array.from({ length: parts }, (_, part) => (part + 0.5) / parts);
    return shares.map((share) => ({
      x: from.x + share * (to.x - from.x),
      y: from.y + share * (to.y - from.y),
    }));
  });
}

/**
 * Returns the distance from `point` to the nearest of `others`.
 * @type {(point: Point, others: Point[]) => number}
 */
const nearest = (point, others) =>
  others.reduce((least, it) => Math.min(least, distance(point, it)), Infinity);

/**
 * Returns places where the game must allow a tower to be built, because they are far enough from
 * the path, the edges and each other. Places with more of the path nearby come first. Fails if
 * there are fewer than six.
 * @param {Point[]} path
 * @returns {Point[]}
 */
function sites(path) {
  const road = along(path, 60);
  // The candidates form a grid of 23 by 23 points, from 0.06 to 0.94 in both directions.
  const grid = Array.from({ length: 23 ** 2 }, (_, index) => ({
    x: 0.06 + 0.04 * (index % 23),
    y: 0.06 + 0.04 * Math.floor(index / 23),
  }));
  const free = grid.filter((site) => nearest(site, road) >= 0.105);
  const cover = new Map(
    free.map((site) => [site, road.filter((it) => distance(site, it) < 0.17).length]),
  );
  /** @type {Point[]} */
  const chosen = [];
  for (const site of free.sort((a, b) => (cover.get(b) ?? 0) - (cover.get(a) ?? 0)))
    if (nearest(site, chosen) >= 0.17) chosen.push(site);
  expect(chosen.length >= 6, `there is room for only ${chosen.length} towers`);
  return chosen;
}

/**
 * Returns the tower types, cheapest first.
 * @type {(game: Snapshot) => TowerType[]}
 */
const byCost = (game) => game.towerTypes.toSorted((a, b) => a.cost - b.cost);

/**
 * Tries to build a tower by selecting its type and pressing the canvas. Returns the new state.
 * @param {TowerType | undefined} type
 * @param {Point | undefined} at
 * @returns {Promise<State>}
 */
async function build(type, at) {
  expect(type && at, "there is no tower type to build");
  if ((await state()).selected !== type.id) await press(`[data-tower="${CSS.escape(type.id)}"]`);
  const canvas = await boxOf("#game");
  await pressAt(canvas.x + at.x * canvas.width, canvas.y + at.y * canvas.height);
  return state();
}

/**
 * Builds as many towers of the cheapest type as the gold allows, up to six.
 * @param {Snapshot} game
 * @returns {Promise<State>}
 */
async function buildCheapest(game) {
  const [type] = byCost(game);
  for (const site of sites(game.path).slice(0, Math.min(6, game.state.gold / (type?.cost ?? 1))))
    await build(type, site);
  return state();
}

/**
 * Lets the game run for `seconds`, or until the wave or the game is over. Returns the states that
 * were sampled meanwhile.
 * @param {number} seconds
 * @returns {Promise<State[]>}
 */
function watch(seconds) {
  return inPage(
    async (ms, quietSamples) => {
      /** @type {State[]} */
      const states = [];
      await __forge.advance(ms, () => {
        states.push(JSON.parse(JSON.stringify(__gameDebug.snapshot().state)));
        const last = states.slice(-quietSamples);
        return (
          last.at(-1)?.gameOver ||
          (last.length === quietSamples && last.every((it) => !it.enemies.length))
        );
      });
      return states;
    },
    1000 * seconds,
    QUIET_SECONDS * SAMPLES_A_SECOND,
  );
}

/**
 * Starts the next wave, and returns the states that were sampled while it ran.
 * @returns {Promise<State[]>}
 */
async function playWave(seconds = WAVE_SECONDS + QUIET_SECONDS) {
  await press("#start-wave");
  return watch(seconds);
}

/**
 * Plays up to ten waves without building, until the game is over. Returns the sampled states.
 * @returns {Promise<State[]>}
 */
async function lose() {
  /** @type {State[]} */
  const states = [];
  for (let wave = 1; wave <= 10 && !states.at(-1)?.gameOver; wave++)
    states.push(...(await playWave()));
  await advance(100);
  return states;
}

/**
 * Returns one list for each enemy, with the state of that enemy in every sample that contains it.
 * @param {State[]} states
 * @returns {(Enemy & { sample: number })[][]}
 */
function tracks(states) {
  const all = states.flatMap((it, sample) => it.enemies.map((enemy) => ({ ...enemy, sample })));
  return [...new Set(all.map(({ id }) => id))].map((id) => all.filter((enemy) => enemy.id === id));
}

/**
 * Returns the pixel data of a square around each point. `reach` is the distance from the point to
 * the sides of the square, in canvas pixels.
 * @param {Point[]} points
 * @param {number} reach
 * @returns {Promise<string[]>}
 */
function pixelsAt(points, reach) {
  return inPage(
    (wanted, half) => {
      const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("game"));
      const patch = (/** @type {Point} */ { x, y }) =>
        canvas
          .getContext("2d")
          ?.getImageData(
            x * canvas.width - half,
            y * canvas.height - half,
            2 * half + 1,
            2 * half + 1,
          );
      return wanted.map((point) => String(patch(point)?.data));
    },
    points,
    reach,
  );
}

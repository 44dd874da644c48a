// Checks of the files and the page layout of a tower-defence game that a model wrote.
// `contract.toml` states each check's requirement in words. Helpers such as `load`, `inPage` and
// `expect` are in `forge/src/browser/driver.js`.

/** The names of the counters in the heads-up display (HUD). */
const HUD = /** @type {const} */ (["gold", "lives", "wave", "score"]);

const markup = () => new DOMParser().parseFromString(files["index.html"] ?? "", "text/html");

/** @param {() => Promise<void>} check */
async function atBothSizes(check) {
  for (const size of [PHONE, DESKTOP]) {
    await load(size);
    await check().catch((error) =>
      expect(false, `at ${size.width}x${size.height}, ${error.message}`),
    );
  }
}

/** @type {(box: Box) => boolean} */
const isOnScreen = ({ x, y, width, height }) =>
  width > 0 &&
  height > 0 &&
  x >= -1 &&
  y >= -1 &&
  x + width <= device.width + 1 &&
  y + height <= device.height + 1;

/** @type {(box: Box) => string} */
const placeOf = ({ x, y, width, height }) =>
  `${Math.round(width)}x${Math.round(height)} at ${Math.round(x)},${Math.round(y)}`;

/**
 * Checks that the page needs no scrolling on the given device.
 * @param {Device} size
 */
async function fits(size) {
  await load(size);
  const [width = 0, height = 0] = await inPage(() => {
    const page = document.scrollingElement ?? document.body;
    return [page.scrollWidth, page.scrollHeight];
  });
  const canvas = placeOf(await boxOf("#game"));
  expect(
    width <= size.width && height <= size.height,
    `the page is ${width}x${height}, and its canvas ${canvas}`,
  );
}

/**
 * Returns the box, font size and contrast of each label and number of the HUD. They are undefined
 * for a text that is not visible. Over a gradient, the contrast is measured against the colour that
 * gives the best result. Over an image, the contrast is unknown and is null.
 */
function hudTexts() {
  return inPage((names) => {
    const channels = (/** @type {string} */ colour) => {
      const pen = new OffscreenCanvas(1, 1).getContext("2d");
      if (pen) pen.fillStyle = colour;
      pen?.fillRect(0, 0, 1, 1);
      return [...(pen?.getImageData(0, 0, 1, 1).data ?? [])];
    };
    // This approximates WCAG's relative luminance, plus the 0.05 that its contrast ratio adds.
    const luminance = (/** @type {number[]} */ rgb) =>
      [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, at) => sum + weight * ((rgb[at] ?? 0) / 255) ** 2.2,
        0.05,
      );
    /** @type {(element: Element | null) => number[][]} */
    const backgrounds = (element) => {
      if (!element) return [[255, 255, 255]];
      const { backgroundImage, backgroundColor } = getComputedStyle(element);
      if (backgroundImage.includes("url(")) return [];
      const colours = `${backgroundImage} ${backgroundColor}`.match(/\w+\([^()]*\)/g) ?? [];
      // A colour counts only if it is more than half opaque.
      const solid = colours.map(channels).filter((colour) => (colour[3] ?? 0) > 127);
      return solid.length > 0 ? solid : backgrounds(element.parentElement);
    };
    const contrast = (/** @type {Element} */ element) => {
      const text = luminance(channels(getComputedStyle(element).color));
      const ratios = backgrounds(element).flatMap((it) => [
        text / luminance(it),
        luminance(it) / text,
      ]);
      return ratios.length > 0 ? Math.max(...ratios) : null;
    };
    // Text in buttons is left out, so that the "wave" of a start button is not taken for a label.
    const seen = [...document.body.querySelectorAll(":not(button, button *)")].filter((it) =>
      it.checkVisibility({ opacityProperty: true, visibilityProperty: true }),
    );
    const says = (/** @type {Element} */ element, /** @type {string} */ word) =>
      [...element.childNodes].some(
        (it) => it instanceof Text && new RegExp(`\\b${word}\\b`, "i").test(it.data),
      );
    const parts = names.flatMap((name) => [
      { name, element: seen.find((it) => says(it, name)) },
      { name: `#${name}`, element: seen.find((it) => it.id === name) },
    ]);
    return parts.map(({ name, element }) => ({
      name,
      box: /** @type {Box | undefined} */ (element?.getBoundingClientRect().toJSON()),
      size: element && parseFloat(getComputedStyle(element).fontSize),
      contrast: element && contrast(element),
    }));
  }, HUD);
}

/**
 * Fails unless each matching button is on the screen, uncovered, and large enough for a finger.
 * @param {string} selector
 */
async function expectTappable(selector) {
  const buttons = await inPage(
    (query) =>
      [...document.querySelectorAll(query)].map((it) => {
        const box = it.getBoundingClientRect();
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return {
          name: it.id || it.getAttribute("data-tower"),
          box: box.toJSON(),
          isOnTop: it.contains(top),
        };
      }),
    selector,
  );
  for (const { name, box, isOnTop } of buttons) {
    expect(
      isOnScreen(box) && Math.min(box.width, box.height) >= 44,
      `the button ${name} is ${placeOf(box)}`,
    );
    expect(isOnTop, `something covers the button ${name}`);
  }
}

Object.assign(CHECKS, {
  "html-links"() {
    const has = (
      /** @type {string} */ tag,
      /** @type {string} */ key,
      /** @type {string} */ name,
    ) => markup().querySelector(`${tag}:is([${key}="${name}"], [${key}="./${name}"])`);
    expect(
      has("link[rel=stylesheet]", "href", "styles.css"),
      'there is no <link rel="stylesheet" href="styles.css">',
    );
    expect(has("script", "src", "script.js"), 'there is no <script src="script.js">');
  },

  "self-contained"() {
    // URLs at www.w3.org are allowed, because they name XML namespaces and are never fetched.
    const outside =
      /\b(?:https?|wss?):\/\/(?!www\.w3\.org\/)\S+|["'(]\/\/\w+\.\w\S+|\bimport\s*\(|@import.*/;
    for (const [name, text] of Object.entries(files))
      expect(!outside.test(text), `${name} has ${text.match(outside)?.[0]}`);
  },

  "viewport-meta"() {
    expect(markup().querySelector('meta[name=viewport][content*="device-width"]'), "there is none");
  },

  elements() {
    const wanted = [
      "canvas#game",
      ...HUD.map((id) => `#${id}`),
      "button#start-wave",
      "button#restart",
      "#game-over",
    ];
    const missing = wanted.filter((selector) => !markup().querySelector(selector));
    expect(missing.length === 0, `there is no ${missing.join(", ")}`);
  },

  loads: () =>
    atBothSizes(async () => {
      await screenshot("start");
      const { exceptions } = await troubles();
      expect(exceptions.length === 0, `it threw ${exceptions[0]}`);
    }),

  "fits-phone": () => fits(PHONE),
  "fits-desktop": () => fits(DESKTOP),

  "canvas-fits": () =>
    atBothSizes(async () => {
      const box = await boxOf("#game");
      expect(isOnScreen(box), `it is ${placeOf(box)}`);
    }),

  "canvas-size": () =>
    atBothSizes(async () => {
      const box = await boxOf("#game");
      expect(Math.min(box.width, box.height) >= 300, `it is ${placeOf(box)}`);
    }),

  "hud-labels": () =>
    atBothSizes(async () => {
      for (const { name, box } of await hudTexts())
        expect(box && isOnScreen(box), `${name} cannot be seen`);
    }),

  "hud-readable": () =>
    atBothSizes(async () => {
      for (const { name, size, contrast } of await hudTexts()) {
        // An unknown size or contrast passes. Invisible text is reported by `hud-labels`.
        expect((size ?? 12) >= 12, `${name} is ${size} pixels high`);
        expect((contrast ?? 3) >= 3, `${name} has a contrast of ${contrast?.toFixed(1)}`);
      }
    }),

  "buttons-tappable": () =>
    atBothSizes(async () => {
      await expectTappable("[data-tower], #start-wave");
      if (await inPage(() => document.getElementById("restart")?.checkVisibility()))
        await expectTappable("#restart");
    }),
});

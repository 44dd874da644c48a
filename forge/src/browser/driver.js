// The functions that check scripts can call to test a web page that a model wrote, such as a game.
// The scripts belong to a contract, which describes the page to write and the checks on it. This
// file and those scripts run in a separate driver page, which the page under test cannot reach.
// The "host" is the aireversi-forge process, which controls both pages.

/** @typedef {{ width: number, height: number, isPhone: boolean }} Device */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/** @type {Device} */
const PHONE = { width: 390, height: 844, isPhone: true };
/** @type {Device} */
const DESKTOP = { width: 1280, height: 720, isPhone: false };

/**
 * The checks, keyed by id. A contract's scripts add them, and a check fails by throwing.
 * @type {Record<string, () => unknown>}
 */
const CHECKS = {};
/** @type {Record<string, string>} The text of each file that the model wrote, keyed by name. */
let files = {};
let device = DESKTOP;
/** @type {(request: object) => void} */
let toHost = () => {};
/** @type {(answer: any) => void} */
let fromHost = () => {};

/**
 * Starts a check. The promise resolves when the check calls `send` or ends, and holds the request
 * or the outcome. The host (`mod.rs`) carries out each request and passes the answer to `proceed`,
 * until it receives the outcome.
 * @param {string} id
 * @param {Record<string, string>} texts
 * @returns {Promise<object>}
 */
function startCheck(id, texts) {
  files = texts;
  return new Promise((resolve) => {
    toHost = resolve;
    (async () => CHECKS[id]?.())().then(
      () => toHost({ passed: true }),
      (error) =>
        toHost({
          failure: error instanceof Error ? error.message : String(error),
          // The page under test cannot make a name undefined here.
          isScriptFault: error instanceof ReferenceError,
        }),
    );
  });
}

/**
 * Passes the host's answer to the running check, and resolves to its next request or its outcome.
 * @param {unknown} answer
 * @returns {Promise<object>}
 */
function proceed(answer) {
  return new Promise((resolve) => {
    toHost = resolve;
    fromHost(answer);
  });
}

/**
 * Sends a DevTools command to the page under test, or a `Forge.*` command to the host.
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
async function send(method, params = {}) {
  const answer = await new Promise((resolve) => {
    fromHost = resolve;
    toHost({ method, params });
  });
  if (answer.error) throw new Error(`the page is gone or reloading (${answer.error.message})`);
  return answer.result;
}

/**
 * Fails the current check with the message `otherwise`, unless `holds` is truthy.
 * @param {unknown} holds
 * @param {string} otherwise
 * @returns {asserts holds}
 */
function expect(holds, otherwise) {
  if (!holds) throw new Error(otherwise);
}

/**
 * Calls a function in the page under test. The function is sent as source text, so it can use its
 * arguments but no variables of the driver page.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} work
 * @param {Arguments} given
 * @returns {Promise<Awaited<Result>>}
 */
async function inPage(work, ...given) {
  const expression = `(${work})(...${JSON.stringify(given)})`;
  const answer = await send("Runtime.evaluate", {
    expression,
    returnByValue: true,
    awaitPromise: true,
  });
  expect(!answer.exceptionDetails, answer.exceptionDetails?.exception?.description?.split("\n")[0]);
  return answer.result.value;
}

/**
 * Moves time forward in the page under test, whose clock otherwise stands still. `clock.js`
 * replaces that clock, and defines `__forge` in the page.
 * @param {number} ms
 */
async function advance(ms) {
  await inPage((time) => __forge.advance(time), ms);
}

/**
 * Reloads the page under test on an emulated device, and lets it draw its first frames.
 * @param {Device} on
 */
async function load(on = DESKTOP) {
  device = on;
  const { width, height, isPhone } = on;
  await send("Emulation.setDeviceMetricsOverride", {
    width,
    height,
    mobile: isPhone,
    deviceScaleFactor: 1,
  });
  await send("Emulation.setTouchEmulationEnabled", { enabled: isPhone });
  await send("Forge.load");
  await inPage(() => __forge.settle());
  await advance(100);
}

/**
 * Returns the page's uncaught exceptions since it was loaded, and its requests for anything other
 * than its own files.
 * @returns {Promise<{ exceptions: string[], requests: string[] }>}
 */
async function troubles() {
  await inPage(() => __forge.settle());
  return send("Forge.troubles");
}

/** @param {string} name */
async function screenshot(name) {
  await send("Forge.screenshot", { name: `${name}-${device.width}x${device.height}` });
}

/**
 * Sends a real tap if the device is a phone, and otherwise a real mouse click.
 * @param {number} x
 * @param {number} y
 */
async function pressAt(x, y) {
  if (device.isPhone) {
    await send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
    await send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await inPage(() => __forge.settle());
  } else {
    await send("Input.dispatchMouseEvent", { type: "mouseMoved", x, y });
    for (const type of ["mousePressed", "mouseReleased"])
      await send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
  }
  await advance(50);
}

/**
 * Returns the bounding box of the element that matches `selector`. Fails if there is none.
 * @param {string} selector
 * @returns {Promise<Box>}
 */
async function boxOf(selector) {
  const box = await inPage(
    (query) => document.querySelector(query)?.getBoundingClientRect().toJSON(),
    selector,
  );
  expect(box, `there is no ${selector}`);
  return box;
}

/**
 * Clicks or taps the centre of the element that matches `selector`.
 * @param {string} selector
 */
async function press(selector) {
  const { x, y, width, height } = await boxOf(selector);
  await pressAt(x + width / 2, y + height / 2);
}

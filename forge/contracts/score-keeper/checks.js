/**
 * Loads the page, presses these buttons, and compares what it then shows with `expected`.
 * @param {string[]} buttons
 * @param {{ home: string, away: string, result: string }} expected
 */
async function expectAfter(buttons, expected) {
  await load(DESKTOP);
  for (const id of buttons) await press(`#${id}`);
  const when = buttons.length ? `after pressing ${buttons.join(", ")}` : "at the start";
  for (const [id, text] of Object.entries(expected)) {
    const shown = await inPage((it) => document.getElementById(it)?.textContent?.trim(), id);
    expect(shown !== undefined, `there is no element with the id ${id}`);
    expect(shown === text, `${when}, #${id} should show "${text}", but shows "${shown}"`);
  }
}

CHECKS.starts = () => expectAfter([], { home: "0", away: "0", result: "" });

/** @type {(team: string, count: number) => string[]} */
const points = (team, count) => Array(count).fill(`add-${team}`);

CHECKS.counts = () =>
  expectAfter(["add-home", "add-away", "add-home"], { home: "2", away: "1", result: "" });

CHECKS["declares-winner"] = async () => {
  const level = [...points("home", 4), ...points("away", 4)];
  await expectAfter(level, { home: "4", away: "4", result: "" });
  await expectAfter(points("home", 5), { home: "5", away: "0", result: "Home wins" });
  await expectAfter([...level, "add-away"], { home: "4", away: "5", result: "Away wins" });
};

CHECKS.stops = async () => {
  const more = ["add-home", "add-away"];
  await expectAfter([...points("home", 5), ...more], { home: "5", away: "0", result: "Home wins" });
  await expectAfter([...points("away", 5), ...more], { home: "0", away: "5", result: "Away wins" });
};

CHECKS.resets = async () => {
  await expectAfter(["add-home", "add-away", "reset"], { home: "0", away: "0", result: "" });
  const again = [...points("home", 5), "reset", "add-away", "add-home"];
  await expectAfter(again, { home: "1", away: "1", result: "" });
};

CHECKS["fits-phone"] = async () => {
  await load(PHONE);
  await screenshot("start");
  const width = await inPage(() => document.documentElement.scrollWidth);
  expect(width <= PHONE.width, `it is ${width} px wide on a phone of ${PHONE.width} px`);
};

// Shows a report or a leaderboard in the reader's language, and starts the viewer with the replays
// that are embedded in it.

function showLanguage() {
  document.documentElement.lang = LANGUAGE;
  const japanese = /** @type {HTMLTemplateElement} */ (document.getElementById("japanese"));
  if (LANGUAGE === "ja") {
    document.title = japanese.dataset.title ?? "";
    document.getElementById("page")?.replaceChildren(japanese.content);
  }
  document.querySelector(".languages")?.removeAttribute("hidden");
  document.querySelector(`.languages [lang=${LANGUAGE}]`)?.setAttribute("aria-current", "true");
}

/**
 * Turns each figure into a link to the first replay of its player and task, if there is one.
 * @param {ReportReplaySet["replays"]} replays
 * @param {Viewer} viewer
 */
function linkFigures(replays, viewer) {
  for (const figure of document.querySelectorAll("[data-task]:not(:empty)")) {
    const player = figure.closest("tr")?.querySelector("[data-player]")?.textContent ?? "";
    const task = figure.getAttribute("data-task");
    const index = replays.findIndex((it) => it.task === task && it.players.includes(player));
    if (index < 0) continue;
    const title = replays[index]?.title ?? "";
    const link = html("a", { href: "#replays", title }, figure.textContent);
    link.addEventListener("click", () => {
      viewer.chooser.selectedIndex = index;
      viewer.open();
      // Following the link moves the focus, so the viewer takes it afterwards.
      setTimeout(() => viewer.root.focus({ preventScroll: true }));
    });
    figure.replaceChildren(link);
  }
}

/** @param {ReportReplaySet} replaySet */
function translate({ replays, japanese }) {
  for (const [index, replay] of replays.entries()) {
    const texts = japanese[index];
    for (const frame of replay.frames)
      frame.player = texts?.players[replay.players.indexOf(frame.player)] ?? frame.player;
    Object.assign(replay, texts);
  }
}

function showReplays() {
  const data = document.getElementById("replaySet")?.textContent;
  if (!data) return;
  /** @type {ReportReplaySet} */
  const replaySet = JSON.parse(data);
  if (LANGUAGE === "ja") translate(replaySet);
  const review = JSON.parse(document.getElementById("gameReview")?.textContent ?? "null");
  const viewer = new Viewer(replaySet, review ?? undefined);
  document.getElementById("viewer")?.replaceChildren(viewer.root);
  linkFigures(replaySet.replays, viewer);
  // The arrows work without a click. Home and End still scroll the page, and so does any key in a
  // table.
  document.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    const isArrow = event.key.startsWith("Arrow") && !target.closest(".scroll");
    if (isArrow || viewer.root.contains(target)) viewer.onKey(event);
  });
}

showLanguage();
showReplays();

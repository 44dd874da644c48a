// Starts the viewer with the replays that are embedded in the report.

{
  /** @type {ReplaySet} */
  const replaySet = JSON.parse(document.getElementById("replaySet")?.textContent ?? "");
  const review = JSON.parse(document.getElementById("gameReview")?.textContent ?? "null");
  const viewer = new Viewer(replaySet, review ?? undefined);
  document.getElementById("viewer")?.replaceChildren(viewer.root);
  // The arrows work without a click. Home and End still scroll the page, and so does any key in a
  // table.
  document.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    const isArrow = event.key.startsWith("Arrow") && !target.closest(".scroll");
    if (isArrow || viewer.root.contains(target)) viewer.onKey(event);
  });
}

// Starts the viewer with the replays that are embedded in the report.

{
  /** @type {ReplaySet} */
  const replaySet = JSON.parse(document.getElementById("replaySet")?.textContent ?? "");
  document.getElementById("viewer")?.replaceChildren(new Viewer(replaySet).root);
}

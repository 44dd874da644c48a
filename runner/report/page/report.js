// Gives the viewer the replays that are embedded in a report.

{
  /** @type {ReplaySet} */
  const replaySet = JSON.parse(document.getElementById("replaySet")?.textContent ?? "");
  document.getElementById("viewer")?.replaceChildren(new Viewer(replaySet).root);
}

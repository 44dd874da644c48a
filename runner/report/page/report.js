// Gives the viewer the replays that are embedded in a report.

{
  /** @type {Reel} */
  const reel = JSON.parse(document.getElementById("reel")?.textContent ?? "");
  document.getElementById("viewer")?.replaceChildren(new Viewer(reel).root);
}

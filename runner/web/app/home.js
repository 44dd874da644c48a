// The home scene (screen), with the form for a new game and the list of runs.

/** @returns {Scene} */
function homeScene() {
  document.title = "aireversi-tour";
  const root = html("div", { class: "home" });
  const list = new RunList();
  const show = async (/** @type {Home} */ { players }) => {
    if (players) return root.replaceChildren(newGameForm(players), list.root);
    // A page that is only for watching one run goes straight to that run.
    const [run] = (await ask("/runs", { words: [], page: 0 })).runs;
    if (!run) throw errorOf({ error: "", is_missing: true });
    if (root.isConnected) location.replace(linkToRun(run));
  };
  ask("/home")
    .then(show)
    .catch((why) => root.replaceChildren(problem(why)));
  return { root };
}

// Starts the page. It shows one scene (screen) at a time: the home scene, a tournament or a game.
// The URL names the scene, so that a reload or a link returns to it. For example, `#/runs/cup` is
// the tournament named cup, and `#/runs/cup/3` is its game number 3.

{
  /** @type {Scene | undefined} */
  let scene;
  const route = () => {
    const [, place, run, game] = location.hash.split("/");
    // `URLSearchParams` decodes the name. Unlike `decodeURIComponent`, it never throws.
    const name = place === "runs" && run ? new URLSearchParams(`run=${run}`).get("run") : null;
    scene?.close?.();
    scene =
      name === null
        ? homeScene()
        : /^\d{1,15}$/.test(game ?? "")
          ? new GameScene(name, Number(game))
          : new TournamentScene(name);
    document.querySelector("main")?.replaceChildren(scene.root);
    scrollTo(0, 0);
  };
  document.documentElement.lang = LANGUAGE;
  addEventListener("hashchange", route);
  route();
}

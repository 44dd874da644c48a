// Shows the scene that the URL names, so that a reload or a link returns to the same scene.

{
  /** @type {Scene | undefined} */
  let scene;
  const route = () => {
    const [, place, run, game] = location.hash.split("/");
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

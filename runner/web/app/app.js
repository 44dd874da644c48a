// Starts the page. It shows one scene (screen) at a time: the home scene, a tournament or a game.
// The URL names the scene, so that a reload or a link returns to it. For example, `#/runs/cup` is
// the tournament named cup, and `#/runs/cup/3` is its game number 3.

{
  /** @type {Scene | undefined} */
  let scene;
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const route = () => {
    const [, place, run, game] = location.hash.split(/[/?]/);
    // `URLSearchParams` decodes the name. Unlike `decodeURIComponent`, it never throws.
    const name = place === "runs" && run ? new URLSearchParams(`run=${run}`).get("run") : null;
    scene?.close?.();
    if (place === "review") scene = new ImportedGameScene(hashQuery());
    else if (name === null) scene = homeScene();
    else if (/^\d{1,15}$/.test(game ?? "")) scene = new GameScene(name, Number(game));
    else scene = new TournamentScene(name);
    main.replaceChildren(scene.root);
    scrollTo(0, 0);
  };

  // The first click of a double click may replace a button, or the whole scene. The second click
  // is then dropped, because it would press something that the person has never seen.
  /** @type {unknown[]} */
  let firstClicked = [];
  const dropStrayClick = (/** @type {MouseEvent} */ event) => {
    const control = /** @type {Element} */ (event.target).closest("button, a");
    const clicked = [scene, control?.id ?? ""];
    if (event.detail <= 1) firstClicked = clicked;
    else if (clicked.some((part, index) => part !== firstClicked[index])) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", dropStrayClick, { capture: true });

  document.documentElement.lang = LANGUAGE;
  // The runner answers an address that it cannot serve with this page, and puts the error in it.
  if (main.dataset.error)
    main.replaceChildren(errorScreen(errorOf(JSON.parse(main.dataset.error))));
  else {
    addEventListener("hashchange", () => {
      route();
      // The control that had the focus is gone. Tab now leads to the first one of the new scene.
      main.focus({ preventScroll: true });
    });
    route();
  }
}

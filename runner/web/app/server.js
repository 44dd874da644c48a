// Communicates with the runner, which is the aireversi-tour process that serves this page.

/**
 * @param {string} run
 * @returns {string}
 */
function runPath(run) {
  return `/runs/${encodeURIComponent(run)}`;
}

/**
 * Sends an API request. If the runner refuses it, this throws an error with the runner's message.
 * @param {string} path
 * @param {object} [body]
 * @param {string} [otherwise] See `runnerError`.
 * @returns {Promise<any>}
 */
async function ask(path, body, otherwise) {
  const headers = { "Content-Type": "application/json" };
  const request = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`/api${path}`, request).catch(() => {
    throw new Error(
      t(
        "The runner does not answer. Is it still running?",
        "ランナーが応答しません。起動していますか？",
      ),
    );
  });
  const answer = await response.json().catch(() => {
    throw new Error(
      t(
        `The runner refused the request (${response.status}).`,
        `ランナーがリクエストを拒否しました（${response.status}）。`,
      ),
    );
  });
  if (!response.ok) throw errorOf(answer, otherwise);
  return answer;
}

/**
 * Shows or hides the notice that the connection is lost.
 * @param {boolean} isLost
 */
function showConnection(isLost) {
  const badge = /** @type {HTMLElement} */ (document.getElementById("connection"));
  badge.textContent = t("Connection lost; trying again", "接続が切れました。再接続しています");
  badge.hidden = !isLost;
}

/**
 * Subscribes to the runner's updates at `path`, and calls `show` for each until `show` returns
 * false. If the runner sends an error, this calls `refuse` instead and stops. Returns a function
 * that ends the subscription early.
 *
 * After a lost connection, the browser reconnects by itself, and the runner then sends everything
 * again from the beginning.
 * @template View
 * @param {string} path
 * @param {(view: View) => boolean} show
 * @param {(why: Error) => void} refuse
 * @returns {() => void}
 */
function follow(path, show, refuse) {
  /** @type {EventSource | undefined} */
  let source;
  const watch = new AbortController();
  const stop = () => {
    watch.abort();
    source?.close();
    showConnection(false);
  };
  const connect = () => {
    source?.close();
    // A browser allows only six connections per host, so a hidden tab gives up its connection until
    // it is visible again. It still makes the first connection.
    if (document.hidden && source) return;
    source = new EventSource(`/api${path}`);
    source.addEventListener("error", () => showConnection(true));
    source.addEventListener("message", (event) => {
      const view = JSON.parse(event.data);
      showConnection(false);
      if (view.error) refuse(errorOf(view));
      if (view.error || !show(view)) stop();
    });
  };
  document.addEventListener("visibilitychange", connect, { signal: watch.signal });
  connect();
  return stop;
}

// Shows errors. The runner writes its errors in English, so a Japanese page puts a sentence of its
// own above each. `t` picks the English or the Japanese text.

/**
 * The Japanese sentence for each kind of the runner's errors. The first match is used.
 * @type {[RegExp, string][]}
 */
const JAPANESE_ERRORS = [
  [/there is no player/, "このプレイヤーは見つかりません。名前とマニフェストを確認してください。"],
  [
    /llama-server is not on the PATH/,
    "llama-server が見つかりません。llama.cpp をインストールしてください。",
  ],
  [
    /\w+ is not set/,
    "API キーなどの環境変数が設定されていません。設定してから起動し直してください。",
  ],
  [
    /there is no file/,
    "必要なファイルがありません。モデルをダウンロードするか、パスを直してください。",
  ],
  [
    /llama-server (did not|had not|does not)/,
    "モデルを起動できませんでした。モデルのファイルと設定を確認してください。",
  ],
  [
    / is damaged: |cannot read .*run\.json/,
    "記録のファイルが壊れています。元のファイルに戻すか、壊れた行を削除してください。",
  ],
  [
    /this version reads formats/,
    "新しいバージョンで保存された記録です。aireversi-tour を更新してください。",
  ],
  [
    /since this game began/,
    "対局の開始後に設定が変わったため、再開できません。元に戻すか、新しい対局を始めてください。",
  ],
  [/another runner is using/, "この対局は別のプロセスで進行中です。"],
  [/cannot start games/, "このページは観戦専用のため、対局を始められません。"],
  [/a probe has no live view/, "プローブには観戦画面がありません。レポートを開いてください。"],
  [
    /(cost|token) limit of .* is reached|\b(quota|credit)\b/,
    "費用またはトークン数の上限に達しました。上限や残高を確認してから再開してください。",
  ],
  [/aireversi-tour check/, "プレイヤーを起動できませんでした。"],
];

/**
 * Returns the error for a message of the runner. In Japanese, that message is its `cause`.
 * @param {string} text
 * @param {string} otherwise The Japanese sentence for a message of no known kind.
 * @returns {Error}
 */
function runnerError(text, otherwise = "エラーが発生しました。詳細は次のとおりです。") {
  if (LANGUAGE !== "ja") return new Error(text);
  const sentence = JAPANESE_ERRORS.find(([pattern]) => pattern.test(text))?.[1];
  return new Error(sentence ?? otherwise, { cause: text });
}

/**
 * @param {ApiError} answer
 * @param {string} [otherwise] See `runnerError`.
 * @returns {Error}
 */
function errorOf({ error, is_missing }, otherwise) {
  if (!is_missing) return runnerError(error, otherwise);
  return new Error(
    t(
      "This game or run is not here. Its folder under runs/ may have been deleted or renamed.",
      "この対局や実行は見つかりません。runs/ のフォルダーが削除されたか、名前が変わった可能性があります。",
    ),
  );
}

/**
 * Returns the elements with an error's message and its technical detail.
 * @param {unknown} why
 * @returns {HTMLElement[]}
 */
function errorParts(why) {
  const { message, cause } = why instanceof Error ? why : new Error(String(why));
  // An error of several lines may quote a file, and point to a column of it.
  const sentence = html(message.includes("\n") ? "pre" : "p", { class: "words" }, message);
  if (typeof cause !== "string") return [sentence];
  return [sentence, html("pre", { class: "words", lang: "en" }, cause)];
}

/**
 * Returns an element that shows an error, and tells a screen reader of it.
 * @param {unknown} why
 * @returns {HTMLElement}
 */
function problem(why) {
  return html("div", { class: "problem", role: "alert" }, ...errorParts(why));
}

/**
 * Explains why a run was stopped, and what to do.
 * @param {Problem} stop
 * @returns {Error}
 */
function stopError({ kind, text }) {
  if (kind === "error") return runnerError(text ?? "");
  const words = {
    evicted: t(
      "It was stopped to make room for another game.",
      "別の対局を始めるため、中断されました。",
    ),
    overloaded: t(
      "The machine is too busy for this clock. Stop other programs, and then go on.",
      "マシンの負荷が高く、持ち時間を守れません。他のプログラムを止めてから再開してください。",
    ),
    outages: t(
      "The model's server kept failing. Check that it works, and then press Go on. No move is lost.",
      "モデルのサーバーの障害が続きました。サーバーを確認してから「続きから」を押してください。着手は失われません。",
    ),
    limit: t(
      "A limit on cost or tokens has been reached.",
      "費用またはトークン数の上限に達しました。",
    ),
    cut_off: t(
      "The model's replies keep being cut off, so it needs more room than its settings give it.",
      "モデルの返答が何度も途中で打ち切られました。設定の上限を引き上げる必要があります。",
    ),
    outdated: t(
      "It was begun by another version of aireversi-tour, which played differently.",
      "動作の異なる別のバージョンの aireversi-tour で開始されたため、再開できません。",
    ),
  }[kind];
  return new Error(words, { cause: text });
}

/**
 * Returns what is shown in place of a scene that cannot be opened.
 * @param {unknown} why
 * @returns {HTMLElement}
 */
function errorScreen(why) {
  const home = html(
    "a",
    { class: "button", href: "/#/" },
    t("Back to the start", "最初のページへ"),
  );
  const title = html("h1", {}, t("This cannot be shown", "表示できません"));
  return html("div", { class: "error-screen" }, title, problem(why), home);
}

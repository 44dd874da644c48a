// Runs before `viewer/words.js`. The file declares English for readers without scripts. This puts
// the language of the switch in its place, or none, so that the browser's is used.

document.documentElement.lang = location.search.match(/[?&]lang=(en|ja)\b/)?.[1] ?? "";

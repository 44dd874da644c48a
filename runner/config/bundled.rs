//! The files that are built into the binary: the manifests (TOML descriptions) of the bundled
//! players, and the example files that the `init` command writes.

use aireversi_games::GAMES;

/// Pairs each player's name with the text of `players/NAME.toml`.
macro_rules! manifests {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../players/", $name, ".toml")))),*] };
}

/// The name and the manifest text of each bundled player.
pub const PLAYERS: &[(&str, &str)] = manifests!(
    "random",
    "beginner",
    "intermediate",
    "advanced",
    "champion",
    "strongest",
    "stacker",
    "column-4",
    "perfect",
    "human",
    "pixel",
    "tiny-vlm",
    "smolvlm",
    "nemotron"
);

/// Pairs each path with the text of the repository's file at that path. An entry of the form
/// `"path" = "source"` takes its text from the file `source` instead.
macro_rules! files {
    (@ $path:literal $($unused:literal)?) => { include_str!(concat!("../../", $path)) };
    ($($path:literal $(= $source:literal)?),*) => { [$(($path, files!(@ $($source)? $path))),*] };
}

/// Returns the path and text of each file that `init` writes.
pub fn starter_files() -> impl Iterator<Item = (String, &'static str)> {
    let files = files!(
        "tournaments/levels.toml",
        "tournaments/my-bot.toml",
        "tournaments/vision.toml",
        "tournaments/tetris.toml",
        "tournaments/tetris-modes.toml",
        "tournaments/shards.sbatch",
        "tournaments/ablation.toml",
        "tournaments/prompts/fences-allowed.txt",
        "players/python-bot.toml" = "players/examples/python/python-bot.toml",
        "players/bot.py" = "players/examples/python/bot.py",
        "players/tetris-bot.toml" = "players/examples/python/tetris-bot.toml",
        "players/tetris_bot.py" = "players/examples/python/tetris_bot.py",
        "players/c-bot.toml" = "players/examples/c/c-bot.toml",
        "players/bot.c" = "players/examples/c/bot.c"
    );
    let files =
        files.into_iter().chain([("players/aireversi_player.h", aireversi_protocol::abi::HEADER)]);
    files.map(|(path, text)| (path.to_owned(), text)).chain(prompt_files())
}

/// Returns the bundled prompts for models, as files. The prompts of the default game, which is the
/// first in `GAMES`, go directly in `prompts/`, and each other game has a subfolder.
/// `NAME-choices.toml` is the variant of the prompt `NAME` for pictures that show the possible
/// moves with numbers, where the model answers with a number.
fn prompt_files() -> Vec<(String, &'static str)> {
    let mut files = Vec::new();
    for (index, game) in GAMES.iter().enumerate() {
        let folder = if index == 0 { String::new() } else { format!("{}/", game.name()) };
        for prompt in game.assets().prompts {
            let stem = format!("tournaments/prompts/{folder}{}", prompt.name);
            files.push((format!("{stem}.toml"), prompt.text));
            files.extend(prompt.for_choices.map(|text| (format!("{stem}-choices.toml"), text)));
        }
    }
    files
}

//! The files that are built into the binary.

/// Pairs each name with the text of its file.
macro_rules! manifests {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../players/", $name, ".toml")))),*] };
}

pub const PLAYERS: &[(&str, &str)] = manifests!(
    "random",
    "beginner",
    "intermediate",
    "advanced",
    "champion",
    "strongest",
    "stacker",
    "column-4",
    "human",
    "pixel",
    "smolvlm",
    "nemotron"
);

pub const BALANCED_OPENINGS: &str = include_str!("../../tournaments/openings/balanced.txt");

/// Pairs each path with the text of that file, or of the one after `=`.
macro_rules! files {
    (@ $path:literal $($unused:literal)?) => { include_str!(concat!("../../", $path)) };
    ($($path:literal $(= $source:literal)?),*) => { [$(($path, files!(@ $($source)? $path))),*] };
}

/// What `init` writes, by path.
pub fn starter_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let files = files!(
        "tournaments/levels.toml",
        "tournaments/my-bot.toml",
        "tournaments/vision.toml",
        "tournaments/tetris.toml",
        "tournaments/tetris-modes.toml",
        "tournaments/shards.sbatch",
        "tournaments/ablation.toml",
        "tournaments/prompts/fences-allowed.txt",
        "tournaments/prompts/en.toml",
        "tournaments/prompts/ja.toml",
        "tournaments/prompts/tetris/en.toml",
        "tournaments/prompts/tetris/en-choices.toml",
        "tournaments/prompts/tetris/ja.toml",
        "tournaments/prompts/tetris/ja-choices.toml",
        "players/python-bot.toml" = "players/examples/python/python-bot.toml",
        "players/bot.py" = "players/examples/python/bot.py",
        "players/tetris-bot.toml" = "players/examples/python/tetris-bot.toml",
        "players/tetris_bot.py" = "players/examples/python/tetris_bot.py",
        "players/c-bot.toml" = "players/examples/c/c-bot.toml",
        "players/bot.c" = "players/examples/c/bot.c"
    );
    files.into_iter().chain([("players/aireversi_player.h", aireversi_protocol::abi::HEADER)])
}

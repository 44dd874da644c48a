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
    "human",
    "pixel",
    "smolvlm",
    "nemotron"
);

pub const PROMPTS: &[(&str, &str)] = &[
    ("en", include_str!("../../tournaments/prompts/en.toml")),
    ("ja", include_str!("../../tournaments/prompts/ja.toml")),
];

pub const BALANCED_OPENINGS: &str = include_str!("../../tournaments/openings/balanced.txt");

/// What `init` writes, by path.
pub const STARTER_FILES: &[(&str, &str)] = &[
    ("tournaments/levels.toml", include_str!("../../tournaments/levels.toml")),
    ("tournaments/my-bot.toml", include_str!("../../tournaments/my-bot.toml")),
    ("tournaments/vision.toml", include_str!("../../tournaments/vision.toml")),
    ("tournaments/shards.sbatch", include_str!("../../tournaments/shards.sbatch")),
    ("tournaments/ablation.toml", include_str!("../../tournaments/ablation.toml")),
    (
        "tournaments/prompts/fences-allowed.txt",
        include_str!("../../tournaments/prompts/fences-allowed.txt"),
    ),
    ("tournaments/prompts/en.toml", PROMPTS[0].1),
    ("tournaments/prompts/ja.toml", PROMPTS[1].1),
    ("players/python-bot.toml", include_str!("../../players/examples/python/python-bot.toml")),
    ("players/bot.py", include_str!("../../players/examples/python/bot.py")),
    ("players/c-bot.toml", include_str!("../../players/examples/c/c-bot.toml")),
    ("players/bot.c", include_str!("../../players/examples/c/bot.c")),
    ("players/aireversi_player.h", aireversi_protocol::abi::HEADER),
];

//! Single words in both languages: the nouns that are counted, and the words that games and records
//! supply.

use aireversi_games::GAMES;

use super::{Bilingual, counted, tr};

/// The words for answers, their faults and the aids of players that all games share.
const COMMON_TERMS: [(&str, &str); 15] = [
    ("choice", "選択肢"),
    ("out of range", "範囲外"),
    ("repeated", "同じ答え"),
    ("resigned", "投了"),
    ("refused", "回答拒否"),
    ("format", "形式違い"),
    ("truncated", "途中切れ"),
    ("empty", "空の返答"),
    ("garbled", "文字化け"),
    ("rings", "合法手の印"),
    ("assisted", "候補付き"),
    ("text", "テキスト"),
    ("legal moves", "合法手の一覧"),
    ("thinking", "思考あり"),
    ("default effort", "既定の思考量"),
];

#[derive(Clone, Copy)]
pub enum Noun {
    Game,
    Pair,
    Player,
    Position,
    Request,
    Time,
    Trial,
}

impl Noun {
    /// Formats a count with this noun, such as "2 games".
    pub fn counted(self, count: u64) -> Bilingual {
        let (english, japanese) = match self {
            Self::Game => ("game", "局"),
            Self::Pair => ("pair", "ペア"),
            Self::Player => ("player", "人"),
            Self::Position => ("position", "局面"),
            Self::Request => ("request", "件"),
            Self::Time => ("time", "回"),
            Self::Trial => ("trial", "問"),
        };
        let english = counted(count, english);
        tr!("{english}", "{count} {japanese}")
    }
}

/// Translates a word that is data, such as a game's name for a cell or the reason why an answer was
/// rejected. An unknown word stays as it is.
pub fn term(word: &str) -> Bilingual {
    let of_games = GAMES.iter().flat_map(|game| game.info().japanese);
    let found = COMMON_TERMS.iter().chain(of_games).find(|(english, _)| *english == word);
    let japanese = found.map_or(word, |(_, japanese)| japanese);
    tr!("{word}", "{japanese}")
}

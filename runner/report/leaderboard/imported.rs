//! Reads the games of a PGN or GGF file for a leaderboard, and finds their pairs. A pair is two games
//! of the same players from one opening, with the colours swapped.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use aireversi_games::reversi::files::FileGame;
use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Position, Status};

use super::SetApart;
use crate::arbiter::{GameResult, Termination};
use crate::config::GameFile;
use crate::diagnostic::Diagnostics;
use crate::plan::{MAX_NAME_BYTES, Opening};
use crate::text::{Noun, printable, shortened, tr};

/// The size limit of a file. A million games take about 500 MiB as PGN.
const MAX_FILE_MIB: u64 = 1024;

pub struct ImportedFile {
    pub path: PathBuf,
    /// The players' names. `games` refers to them by their indices, until the roster replaces those
    /// with its own.
    pub names: Vec<String>,
    pub games: Vec<LooseGame>,
    without_names: u64,
    without_result: u64,
    against_itself: u64,
}

/// A game whose pair is not known.
pub struct LooseGame {
    /// The players, in the order of their seats.
    pub players: [usize; 2],
    /// The start position, and all moves.
    pub moves: Opening,
    pub winning_seat: Option<usize>,
    /// The final score, if the game was played to its end.
    pub score: Option<[u32; 2]>,
    pub is_forfeit: bool,
}

impl ImportedFile {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let mut file = Self {
            path: path.to_owned(),
            names: Vec::new(),
            games: Vec::new(),
            without_names: 0,
            without_result: 0,
            against_itself: 0,
        };
        let mut indices = HashMap::new();
        GameFile::open_up_to(MAX_FILE_MIB, path, &Default::default())?.each(
            None,
            |game, end| {
                file.add(game, end, &mut indices);
                Ok(())
            },
        )?;
        Ok(file)
    }

    fn add(&mut self, game: FileGame, end: ReversiPosition, indices: &mut HashMap<String, usize>) {
        let is_over = matches!(end.status(), Status::Over { .. });
        let score = <[u32; 2]>::try_from(end.score()).ok().filter(|_| is_over && !game.is_forfeit);
        // The stored result comes first, because a player may have lost a won position on time.
        let lead = game.margin.or(score.map(|[black, white]| black as i32 - white as i32));
        // PGN writes an unknown name as `?`, and no name as `-`.
        let known = |name: String| {
            Some(name.trim().to_owned()).filter(|it| !["", "?", "-"].contains(&&**it))
        };
        match (game.players.map(|name| known(name?)), lead) {
            ([None, _] | [_, None], _) => self.without_names += 1,
            ([black, white], _) if black == white => self.against_itself += 1,
            (_, None) => self.without_result += 1,
            ([Some(black), Some(white)], Some(lead)) => {
                let players = [black, white].map(|name| {
                    *indices.entry(name).or_insert_with_key(|name| {
                        let one_line = printable(name).replace(['\n', '\t'], " ");
                        self.names.push(shortened(&one_line, MAX_NAME_BYTES));
                        self.names.len() - 1
                    })
                });
                let start = (game.start != ReversiPosition::START).then(|| game.start.to_string());
                self.games.push(LooseGame {
                    players,
                    moves: Opening { start, transcript: Reversi.transcript(&game.moves) },
                    winning_seat: (lead != 0).then_some(usize::from(lead < 0)),
                    score,
                    is_forfeit: game.is_forfeit,
                });
            }
        }
    }

    pub fn unused_games(&self) -> impl Iterator<Item = SetApart> {
        let counts = [
            (
                self.without_names,
                tr!("the names of both players are needed", "両方のプレイヤーの名前が必要です"),
            ),
            (self.without_result, tr!("there is no result", "結果がありません")),
            (
                self.against_itself,
                tr!("both players have the same name", "両方のプレイヤーが同じ名前です"),
            ),
        ];
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, reason)| {
            SetApart::new(
                tr!("{} of {}", "{1} の {0}", Noun::Game.counted(count), self.path.display()),
                reason,
            )
        })
    }
}

impl LooseGame {
    pub fn of(game: GameResult, players: [usize; 2]) -> Self {
        Self {
            players,
            winning_seat: game.winning_seat(),
            score: game.score.try_into().ok().filter(|_| game.end == Termination::Finished),
            is_forfeit: game.end.is_forfeit(),
            moves: Opening { start: game.start, transcript: game.transcript },
        }
    }

    /// Returns the two players in ascending order.
    pub fn pairing(&self) -> [usize; 2] {
        let [black, white] = self.players;
        [black.min(white), black.max(white)]
    }

    /// Returns the seat of the first player of `pairing`.
    pub fn seat_of_first_player(&self) -> usize {
        usize::from(self.players[0] > self.players[1])
    }
}

/// Calls `each` for every pair of the games. Two games that begin alike and have opposite colours are
/// taken for a pair. The rest are put in twos as they come, which is valid for independent games too.
/// That leaves at most one single game for each two players.
pub fn each_pair(mut games: Vec<LooseGame>, mut each: impl FnMut(LooseGame, Option<LooseGame>)) {
    use rayon::slice::ParallelSliceMut;
    // The result and the colours complete the key, so that the order of the input does not matter.
    fn key(game: &LooseGame) -> impl Ord {
        let Opening { start, transcript } = &game.moves;
        (game.pairing(), start, transcript, game.players, game.winning_seat)
    }
    games.par_sort_unstable_by(|a, b| key(a).cmp(&key(b)));
    let mut games = games.into_iter().peekable();
    // These games have no pair yet. They are all of one pairing, with the same colours.
    let mut waiting = Vec::<LooseGame>::new();
    while let Some(game) = games.next() {
        let is_last_of_pairing = games.peek().is_none_or(|next| next.pairing() != game.pairing());
        match waiting.pop_if(|other| other.players != game.players) {
            Some(other) => each(other, Some(game)),
            None => waiting.push(game),
        }
        while let Some(game) = waiting.pop_if(|_| is_last_of_pairing) {
            each(game, waiting.pop());
        }
    }
}

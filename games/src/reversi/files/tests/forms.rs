//! Writes random games in many *forms*, and reads them back. A form is the way in which one Othello
//! program, such as Edax, Logistello or Egaroucid, or a person writes a game.

use serde_json::json;

use super::*;
use crate::reversi::{Colour, squares};
use crate::{Move, Status, replay};

/// The kind of entry that a form can hold.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// A position without moves.
    Position,
    /// At least two moves from the standard start.
    Transcript,
    /// A whole game from the standard start.
    WholeGame,
    /// Any game from any position.
    Anything,
}

struct Form {
    holds: Holds,
    /// The text before the first entry.
    header: &'static str,
    /// Whether a file can hold only one entry.
    is_single: bool,
    write: fn(&FileGame) -> String,
}

impl Form {
    fn new(holds: Holds, write: fn(&FileGame) -> String) -> Self {
        Self { holds, header: "", is_single: false, write }
    }

    fn under(self, header: &'static str) -> Self {
        Self { header, ..self }
    }

    fn single(self) -> Self {
        Self { is_single: true, ..self }
    }

    fn random_entry(&self, rng: &mut Rng) -> FileGame {
        loop {
            let game = random_game(rng);
            let end = game.end().unwrap();
            let is_over = matches!(end.status(), Status::Over { .. });
            let is_transcript = game.start == ReversiPosition::START && game.moves.len() >= 2;
            match self.holds {
                Holds::Position if !is_over => {
                    return FileGame { start: end, ..FileGame::default() };
                }
                Holds::Transcript if is_transcript => return game,
                Holds::WholeGame if is_transcript && is_over => return game,
                Holds::Anything => return game,
                _ => {}
            }
        }
    }

    /// Returns a file, and its games as transcripts.
    fn random_file(&self, rng: &mut Rng) -> (String, Vec<String>) {
        let count = if self.is_single { 1 } else { 1 + rng.below(3) };
        let games = Vec::from_iter((0..count).map(|_| self.random_entry(rng)));
        let entries = games.iter().map(|game| (self.write)(game) + "\n");
        let text = self.header.to_owned() + &String::from_iter(entries);
        (text, games.iter().map(plain::write).collect())
    }
}

/// Returns the name of each turn's move. `pass` is the text to use for a pass, such as `--`.
fn words(game: &FileGame, pass: &'static str) -> Vec<&'static str> {
    game.turns().into_iter().map(|(_, played)| played.map_or(pass, Move::name)).collect()
}

fn moves(game: &FileGame) -> String {
    Reversi.transcript(&game.moves)
}

fn numbered(game: &FileGame, pass: &'static str, between: &str) -> String {
    let words = words(game, pass);
    let pairs =
        words.chunks(2).zip(1..).map(|(pair, number)| format!("{number}. {}", pair.join(" ")));
    Vec::from_iter(pairs).join(between)
}

/// Returns the 64 squares, with the given marks for Black, White, an empty square and a legal move.
fn marks(game: &FileGame, [black, white, empty, legal]: [char; 4]) -> String {
    let mark = |square| match game.start.disc(square) {
        Some(Colour::Black) => black,
        Some(Colour::White) => white,
        None if game.start.is_legal(square.into()) => legal,
        None => empty,
    };
    squares(u64::MAX).map(mark).collect()
}

fn side<'a>(game: &FileGame, [black, white]: [&'a str; 2]) -> &'a str {
    if game.start.to_string().ends_with('X') { black } else { white }
}

fn rows(marks: &str) -> Vec<&str> {
    (0..8).map(|row| &marks[8 * row..][..8]).collect()
}

/// Draws the 64 `marks` as the engine Edax does, with labels on all sides and notes beside two
/// rows.
fn labelled(marks: &str, beside_second_row: &str) -> String {
    let lines = rows(marks).into_iter().zip(1..).map(|(row, label)| {
        let spaced = String::from_iter(row.chars().flat_map(|mark| [mark, ' ']));
        let note =
            ["", beside_second_row, "", " O: discs = 9    moves = 3"].get(label - 1).copied();
        format!("{label} {spaced}{label}{}\n", note.unwrap_or(""))
    });
    format!("  A B C D E F G H\n{}  A B C D E F G H", String::from_iter(lines))
}

fn edax_pgn(game: &FileGame) -> String {
    let tags = "[Event \"?\"]\n[Date \"2001.??.??\"]\n[Date \"0.0.0\"]\n[Result \"1-0\"]";
    let fen = board::to_fen(&game.start);
    format!("{tags}\n[FEN \"{fen}\"]\n\n {}\n{{? wins 40-24}} 1-0\n", numbered(game, "pass", " "))
}

fn edax_sgf(game: &FileGame) -> String {
    let [black, white] = [Colour::Black, Colour::White].map(|colour| {
        String::from_iter(squares(board::discs(&game.start, colour)).map(|it| format!("[{it}]")))
    });
    let turns = game.turns().into_iter().map(|(seat, played)| {
        format!("{}[{}];\n", ["B", "W"][seat], played.map_or("PA", Move::name))
    });
    let side = side(game, ["B", "W"]);
    format!("(;FF[4]GM[2]\nSZ[8]AB{black}AW{white}PL[{side}]\n{})", String::from_iter(turns))
}

fn logistello(game: &FileGame) -> String {
    let turns = game.turns().into_iter();
    let signed =
        turns.filter_map(|(seat, played)| Some(format!("{}{}", ["+", "-"][seat], played?)));
    String::from_iter(signed) + ": -04 10"
}

fn egaroucid(game: &FileGame) -> String {
    let mut file = json!({ "black_player": "a", "black_discs": -1 });
    for played in 0..=game.moves.len() {
        let mut position = game.start;
        if played > 0 {
            replay(&mut position, &game.moves[..played]).unwrap();
        }
        let board = position.board();
        file[board.empty().count_zeros().to_string()] = json!({
            "board_player": board.mover.reverse_bits(),
            "board_opponent": board.opponent.reverse_bits(),
            "player": u8::from(position.to_string().ends_with('O')),
        });
    }
    format!("{file:#}")
}

/// Converts ASCII to the full-width characters of Japanese text.
fn full_width(text: &str) -> String {
    text.chars().map(|letter| char::from_u32(letter as u32 + 0xfee0).unwrap()).collect()
}

fn wrapped(game: &FileGame) -> String {
    Vec::from_iter(words(game, "pa").chunks(23).map(|line| line.join(" "))).join("\n")
}

fn forms() -> Vec<Form> {
    use Holds::*;
    // The marks of OBF, a format for positions.
    const OBF: [char; 4] = ['X', 'O', '-', '-'];
    vec![
        Form::new(Anything, ggf::write),
        Form::new(Anything, pgn::write),
        Form::new(Anything, plain::write),
        Form::new(Anything, edax_pgn),
        Form::new(Anything, edax_sgf),
        Form::new(Anything, egaroucid).single(),
        Form::new(Anything, |game| format!("{};{}", game.start, moves(game).to_uppercase())),
        Form::new(Anything, |game| format!("7,{},\"a, b\",{}", game.start, moves(game)))
            .under("game,start,black,transcript\n"),
        Form::new(Position, |game| board::to_fen(&game.start)),
        Form::new(Position, |game| format!("{}; A2:+38; B1:-2;", game.start)),
        Form::new(Position, |game| format!("{} % hard", game.start)).under("%\n% Endgames\n"),
        Form::new(Position, |game| {
            format!("{} {}", marks(game, ['b', 'w', '.', '.']), side(game, ["b", "w"]))
        }),
        Form::new(Position, |game| {
            let marks = marks(game, ['*', 'O', '-', '-']);
            format!("{} {}", rows(&marks).join(" "), side(game, ["*", "O"]))
        }),
        Form::new(Position, |game| {
            format!("{}\n{} to move\nMy own note", marks(game, OBF), side(game, ["Black", "White"]))
        })
        .single(),
        Form::new(Position, |game| {
            format!("{}\n{}", rows(&marks(game, OBF)).join("\n"), side(game, ["X", "O"]))
        }),
        Form::new(Position, |game| {
            labelled(&marks(game, ['*', 'O', '-', '.']), side(game, [" * to move", " O to move"]))
        }),
        Form::new(Position, |game| {
            let side = side(game, ["Black (x)", "White (o)"]);
            format!("{side} to play:\n{}", labelled(&marks(game, ['x', 'o', '-', '-']), ""))
        }),
        Form::new(Position, |game| {
            let side = side(game, ["Black (X)", "White (O)"]);
            format!("{}\n{side} to move.", game.start.diagram(false))
        }),
        Form::new(Transcript, logistello),
        Form::new(Transcript, |game| words(game, "--").join(" ")),
        Form::new(Transcript, |game| words(game, "PS").concat()),
        Form::new(Transcript, |game| words(game, "pass").join(", ") + " 30-34"),
        Form::new(Transcript, |game| words(game, "pa").join("-") + "\t-4"),
        Form::new(Transcript, |game| full_width(&moves(game))),
        Form::new(Transcript, |game| numbered(game, "-", "\n   ")),
        Form::new(Transcript, |game| numbered(game, "pass", " ").replace('.', "")),
        Form::new(Transcript, |game| format!("{}\nRound: \nBlack: a\nNotes: ", moves(game))),
        Form::new(Transcript, |game| format!("12,-1,{}", moves(game)))
            .under("id,winner,game_moves\n"),
        Form::new(Transcript, |game| format!("a;{};1,5", words(game, "pa").join(",")))
            .under("Club night 3;;\n;;\nBlack;Moves;Points\n"),
        Form::new(Transcript, |game| format!("{}\tTiger", moves(game))),
        Form::new(WholeGame, wrapped),
    ]
}

#[test]
fn the_games_that_are_written_in_any_form_are_read_back_exactly() {
    let mut rng = Rng::new(1, "forms");
    for form in forms() {
        for line_end in ["\n", "\r\n", "\r", "  \n\n"].repeat(15) {
            let (text, expected) = form.random_file(&mut rng);
            let text = text.replace('\n', line_end);
            assert_eq!(transcripts(&text), expected, "{text}");
            assert_eq!(transcripts(text.trim_end()), expected, "{text}");
        }
    }
}

/// Returns the games of `text`, or `None` if a command would refuse it.
fn accepted(text: &str) -> Option<Vec<FileGame>> {
    let entries = Vec::from_iter(read(text));
    assert!(entries.iter().all(|(span, _)| text.get(span.clone()).is_some()), "{text}");
    entries.into_iter().map(|(_, game)| game.ok()?.filter(|game| game.end().is_ok())).collect()
}

#[test]
fn a_file_with_a_stray_character_is_refused_or_gives_the_same_games() {
    let mut rng = Rng::new(1, "stray");
    // `#` and `%` are left out because they start comments, and `;` because it may do so.
    let strays = Vec::from_iter("[](){}\\\"z黒/:|!=".chars());
    for form in forms() {
        for _ in 0..300 {
            let (text, expected) = form.random_file(&mut rng);
            let mut letters = Vec::from_iter(text.chars());
            letters.insert(rng.below(letters.len()), *rng.pick(&strays).unwrap());
            let text = String::from_iter(letters);
            if let Some(games) = accepted(&text) {
                assert_eq!(Vec::from_iter(games.iter().map(plain::write)), expected, "{text}");
            }
        }
    }
}

#[test]
fn any_game_that_is_read_from_a_damaged_file_can_be_written_again() {
    let mut rng = Rng::new(1, "damage");
    let replacements = Vec::from_iter("[](){};\\\"\n 1.黒/:8,-".chars());
    for form in forms() {
        for _ in 0..200 {
            let mut letters = Vec::from_iter(form.random_file(&mut rng).0.chars());
            for _ in 0..=rng.below(4) {
                let at = rng.below(letters.len());
                letters[at] = *rng.pick(&replacements).unwrap();
            }
            let text = String::from_iter(&letters[..=rng.below(letters.len())]);
            for game in accepted(&text).unwrap_or_default() {
                assert_eq!(transcripts(&ggf::write(&game)), [plain::write(&game)], "{text}");
            }
        }
    }
}

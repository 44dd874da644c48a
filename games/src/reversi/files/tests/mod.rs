//! Tests of reading and writing files of Reversi games, in formats such as GGF, SGF, PGN and WTHOR.

mod forms;
mod refusals;

use super::*;
use crate::reversi::{Reversi, ReversiPosition};
use crate::{Game, Position, Rng};

const START: &str = "---------------------------OX------XO---------------------------";

fn imported_games(text: &str) -> Vec<Option<FileGame>> {
    read(text)
        .map(|(_, game)| game.unwrap_or_else(|error| panic!("{error} in\n{text:.2000}")))
        .collect()
}

fn transcripts(text: &str) -> Vec<String> {
    imported_games(text).iter().flatten().map(plain::write).collect()
}

/// Returns a random game. Some games start from a midgame position, and some stop early.
fn random_game(rng: &mut Rng) -> FileGame {
    let mut imported = FileGame::default();
    let skipped = rng.below(2) * rng.below(50);
    while let Some(&next) =
        rng.pick(&imported.end().unwrap().legal_moves()).filter(|_| rng.below(100) > 0)
    {
        imported.moves.push(next);
        if imported.moves.len() == skipped && imported.start == ReversiPosition::START {
            (imported.start, imported.moves) =
                (imported.end().unwrap().to_string().parse().unwrap(), Vec::new());
        }
    }
    let names = ["a", "名人", r#"x]"\[;)(; {y"#];
    let players = [(); 2].map(|()| rng.pick(&names).map(|name| name.to_string()));
    let fallbacks = imported.moves.iter().copied().filter(|_| rng.below(30) == 0).collect();
    FileGame {
        players,
        fallbacks,
        margin: Some(2 * rng.below(65) as i32 - 64),
        is_forfeit: rng.below(4) == 0,
        ..imported
    }
}

#[test]
fn what_is_written_is_read_back() {
    let mut rng = Rng::new(1, "files");
    let games = Vec::from_iter((0..300).map(|_| random_game(&mut rng)));
    let file = |write: fn(&FileGame) -> String| {
        String::from_iter(games.iter().map(|game| write(game) + "\n"))
    };
    for write in [ggf::write, pgn::write] {
        assert_eq!(imported_games(&file(write)), Vec::from_iter(games.iter().cloned().map(Some)));
    }
    assert_eq!(transcripts(&file(plain::write)), Vec::from_iter(games.iter().map(plain::write)));
}

#[test]
fn a_win_by_one_disc_is_still_a_win_in_pgn() {
    let game = plain::read_line("d3c3").unwrap();
    for (margin, result) in [(1, "33-31"), (-1, "31-33"), (0, "32-32"), (2, "33-31"), (63, "64-0")]
    {
        let written = pgn::write(&FileGame { margin: Some(margin), ..game.clone() });
        assert!(written.contains(&format!("[Result \"{result}\"]")), "{written}");
    }
}

/// A fallback move is one that was chosen at random because the player gave no legal move.
#[test]
fn fallback_moves_are_marked_and_counted_for_the_side_that_made_them() {
    // Black passes before e3, so White makes the last two moves.
    let mut game = plain::read_line("d3c3b3b2f5a3a1c1e3").unwrap();
    for unmarked in [ggf::write(&game), pgn::write(&game)] {
        assert!(!unmarked.to_lowercase().contains("fallback"));
    }
    game.fallbacks = Reversi.parse_transcript("b3c1e3").unwrap();
    let ggf = ggf::write(&game);
    assert!(ggf.contains("PW[?]CO[random fallback moves: Black 1, White 2]RE"), "{ggf}");
    assert!(ggf.contains("W[C3]B[B3]CO[fallback]W[B2]"), "{ggf}");
    assert!(ggf.ends_with("W[C1]CO[fallback]B[PA]W[E3]CO[fallback];)"), "{ggf}");
    let pgn = pgn::write(&game);
    assert!(pgn.contains("[BlackFallbacks \"1\"]\n[WhiteFallbacks \"2\"]\n"), "{pgn}");
    assert!(pgn.ends_with("2. B3 {fallback} B2 3. F5 A3 4. A1 C1 {fallback} 5. E3 {fallback} *\n"));
    assert_eq!(plain::write(&game), "d3c3b3b2f5a3a1c1e3");
}

#[test]
fn ggf_is_read_as_servers_write_it() {
    let rows = "-------- -------- -------- ---O*--- ---*O--- -------- -------- --------";
    let text = format!(
        "2 (;GM[Othello]TY[4]BO[4 ---- -O*- -*O- ---- *]B[A2];)\r\n(;gm[othello]TI[1:05:00//02:00]TY[8k]KB[E6]KM[-1.5]RE[+3.5]\nBO[8 {rows} *]B[F5/1.0/2]w[d6//0.01];)"
    );
    let [small, Some(game)] = &imported_games(&text)[..] else { panic!() };
    assert_eq!((small, plain::write(game).as_str(), game.margin), (&None, "f5d6", Some(2)));
    assert_eq!(ggf::seconds(text.lines().skip(1).collect::<String>().as_str()), Some(3900));
}

#[test]
fn pgn_is_read_with_comments_passes_and_without_tags() {
    let text = "[Result \"1-0\"]\n1.d3 {good; 1. a1} c3 2. B3! (2. c4 (2. e6)) 2... b2 ; why\n3. f5 a3 4. a1 c1 5. pass e3 1-0\n1. F5 D6 *\n";
    assert_eq!(transcripts(text), ["d3c3b3b2f5a3a1c1e3", "f5d6"]);
    assert_eq!(imported_games(text)[0].as_ref().unwrap().margin, None);
    assert_eq!(transcripts("1. f5 {good} 1... d6"), ["f5d6"]);
    for (discs, margin) in [("40-20", 24), ("30-33", -4), ("31-31", 0), ("0-64", -64)] {
        assert_eq!(
            imported_games(&format!("[Result \"{discs}\"] *"))[0].as_ref().unwrap().margin,
            Some(margin)
        );
    }
    assert_eq!(transcripts("[FEN \"8/8/8/3pP3/3Pp3/8/8/8 b - - 0 1\"]\n1. f5"), ["f5"]);
}

#[test]
fn wthor_squares_are_read_as_row_and_column_digits_and_damaged_files_are_refused() {
    // The file has a header of 16 bytes and one game of 68. The bytes that are set are the number
    // of games, Black's discs and two moves.
    let mut file = vec![0; 16 + 68];
    (file[4], file[16 + 6], file[16 + 8], file[16 + 9]) = (1, 40, 56, 64);
    let game = wthor::read(&file).unwrap().next().unwrap().1.unwrap().unwrap();
    assert_eq!((Reversi.transcript(&game.moves).as_str(), game.margin), ("f5d6", Some(16)));
    // This adds a fourth move, although the third is missing.
    file[16 + 11] = 33;
    assert!(wthor::read(&file).unwrap().next().unwrap().1.is_err());
    assert!(wthor::read(&file[..80]).is_err() && wthor::read(&[]).is_err());
}

#[test]
fn pgn_games_without_moves_stay_apart() {
    let fen = |side| format!("[FEN \"8/8/8/3pP3/3Pp3/8/8/8 {side} - - 0 1\"]\n");
    let expected = [format!("{START} X"), format!("{START} O")];
    assert_eq!(transcripts(&(fen('b') + &fen('w'))), expected);
    assert_eq!(transcripts(&(fen('w') + "1. -- e3")), [format!("{START} O e3")]);
    assert_eq!(transcripts("[Site \"a\"] 0-64\n[Round \"2\"] 1. f5"), [&expected[0], "f5"]);
}

#[test]
fn a_ggf_game_that_is_commented_out_is_skipped() {
    assert_eq!(transcripts("Game 1\n(;B[f5];)\n# (;B[d3];)\nGame 3\n(;B[c4];)"), ["f5", "c4"]);
}

#[test]
fn sgf_follows_the_main_line() {
    let text = "(;GM[2]SZ[6];B[c2])\n(\n;GM[2]RE[W+R];B[f5]C[:-) (;B[a1\\]](;W[d6];B[c3])(;W[f6]))";
    let [None, Some(game)] = &imported_games(text)[..] else { panic!() };
    assert_eq!(plain::write(game), "f5d6c3");
    assert_eq!((game.margin, game.is_forfeit), (Some(-64), true));
    assert_eq!(transcripts("(;GM[2]AB[e4][d5]AW[d4][e5];W[e3])"), [format!("{START} O e3")]);
}

#[test]
fn names_and_results_are_kept() {
    let files = [
        "White;Black;Result;Moves\nBo;\"Al; jr\";40-24;f5d6\n",
        "f5d6\nRound: 1\nBlack: Al; jr\nWhite: Bo\nBlack disks: 40\nWhite disks: 24\nNotes: or\nf5f6",
        "(;GM[2]PB[Al; jr]PW[Bo]RE[B+16];B[f5];W[d6])",
    ];
    for text in files {
        let [Some(game)] = &imported_games(text)[..] else { panic!("{text}") };
        assert_eq!(game.players, ["Al; jr", "Bo"].map(|name| Some(name.to_owned())));
        assert_eq!((plain::write(game).as_str(), game.margin), ("f5d6", Some(16)));
    }
    for text in ["f5d6 40-24", "f5d6 (40 – 24)", "f5d6,+16", "+f5-d6: +16 10", "1. f5 d6 40:24"] {
        assert_eq!(imported_games(text)[0].as_ref().unwrap().margin, Some(16), "{text}");
    }
}

#[test]
fn lines_that_are_games_of_their_own_are_not_joined() {
    for text in ["f5 f6\n\ne6 f4\n", "f5f6\r\n\r\ne6f4", "f5f6\n# The second\ne6f4"] {
        assert_eq!(transcripts(text), ["f5f6", "e6f4"]);
    }
    assert_eq!(transcripts("f5f6\ne6f4\nf5d6\n"), ["f5f6", "e6f4", "f5d6"]);
    assert_eq!(transcripts(&format!("{START} X\n\nf5d6\n")), [&format!("{START} X"), "f5d6"]);
}

#[test]
fn the_fallback_turns_of_a_table_count_passes() {
    // Black passes in the ninth turn.
    let table = |turns| format!("transcript,fallback_turns\nd3c3b3b2f5a3a1c1e3,{turns}");
    let game = imported_games(&table("3 10")).remove(0).unwrap();
    assert_eq!(Reversi.transcript(&game.fallbacks), "b3e3");
    for wrong in ["0", "9", "11", "x"] {
        let error = read(&table(wrong)).next().unwrap().1.unwrap_err();
        assert_eq!(error, FileError::FallbackTurn(wrong.to_owned()));
    }
}

#[test]
fn a_quoted_note_of_several_lines_may_mention_a_game() {
    let table = format!(
        "id,moves,note\n1,f5d6,\"Compare it with this position:\n{START} X\nf5f6\"\n2,d3c3,\n"
    );
    assert_eq!(transcripts(&table), ["f5d6", "d3c3"]);
}

#[test]
fn the_detail_of_a_forfeit_may_hold_any_text() {
    let mut rng = Rng::new(1, "details");
    let ggf = ggf::write(&FileGame::default());
    let parts = [START, " X", "f5f6", "\nf5f6\n", &ggf, "\n", "\r\n", ",", ";", "\t", "\"\"", "#"];
    for _ in 0..500 {
        let detail = String::from_iter((0..rng.below(30)).map(|_| *rng.pick(&parts).unwrap()));
        let table = format!("game,transcript,detail\n0,f5d6,\"Al crashed\n{detail}\"\n1,d3c3,\n");
        assert_eq!(transcripts(&table), ["f5d6", "d3c3"], "{table}");
    }
}

#[test]
fn a_table_gives_the_result_by_scores_or_by_the_winner_of_a_forfeit() {
    for (cells, margin, is_forfeit) in [
        ("19,45,Bo,finished", Some(-26), false),
        ("32,32,,finished", Some(0), false),
        ("13,0,,12:30", Some(64), false),
        ("1,0,,", None, false),
        ("19,,,", None, false),
        ("8,5,Bo,crash", Some(-64), true),
        ("5,8,Al,resign", Some(64), true),
        ("8,5,,timeout", None, true),
    ] {
        let header = "moves,black,white,black_score,white_score,winner,end";
        let game = imported_games(&format!("{header}\nf5d6,Al,Bo,{cells}")).remove(0).unwrap();
        assert_eq!((game.margin, game.is_forfeit), (margin, is_forfeit), "{cells}");
    }
}

#[test]
fn a_table_gives_its_column_of_moves() {
    assert_eq!(transcripts("Opening,Moves\nf5d6,f5d6c3\n,\nd3c3,d3c3c4\n"), ["f5d6c3", "d3c3c4"]);
    assert_eq!(transcripts("moves\nf5\nf5,d6,c3\n"), ["f5", "f5d6c3"]);
    assert_eq!(transcripts("Nr;Züge\n1;f5,d6\nTotal;\n"), ["f5d6"]);
    assert_eq!(transcripts("#,moves,notes\n#1,\"f5\nd6\",\"two\nlines\"\n"), ["f5d6"]);
}

//! Tests of files of Reversi games that must be refused, because reading them could give other
//! games than they hold.

use super::*;

fn first_error(text: &str) -> Option<FileError> {
    read(text).find_map(|(_, game)| game.and_then(|game| game.map(|it| it.end()).transpose()).err())
}

#[track_caller]
fn refused(text: &str, expected: FileError) {
    assert_eq!(first_error(text), Some(expected), "{text}");
}

#[test]
fn the_error_for_an_unsupported_file_says_what_it_seems_to_be() {
    let unsupported = FileError::Unsupported;
    refused(r#"{"position": {"moves": [{"m": "f5"}]}}"#, unsupported(OtherFormat::QuestJson));
    refused("{\"moves\": \"f5d6\"}\n{\"moves\": \"f5f6\"}", unsupported(OtherFormat::Json));
    refused("[\n  \"f5d6\"\n]", unsupported(OtherFormat::Json));
    refused("<!DOCTYPE html>\nf5d6", unsupported(OtherFormat::Markup));
    refused("[Black \"a\"]\n1. 56 64 2. 33 34 *", FileError::NumericMoves);
    refused("56 64 33\n", FileError::NumericMoves);
    refused("566433\n", FileError::NumericMoves);
    refused(&format!("{} 0", START.replace('X', "0").replace('O', "1")), FileError::DigitBoard);
    refused("c5c6d6", FileError::MirroredStart);
    refused("1. f5f6\n2. e6f4", FileError::NumberedList);
    refused("2001,Al,Bo,40,24\n2002,Bo,Al,30,34\n", FileError::NoGameColumn);
    refused("(;GM[1]SZ[19];B[dd])", FileError::OtherGame);
    refused("(;GM[Amazons]TY[8];)", FileError::OtherGame);
    refused("1. e4 e5 2. Nf3", FileError::OtherGame);
    refused("4k3/8/8/8/8/8/8/4K3 w - - 0 1", FileError::OtherGame);
    refused("My openings\nf5d6", FileError::UnknownLine);
}

#[test]
fn a_mistyped_position_gets_the_same_error_with_and_without_scores() {
    for position in [
        format!("{} X", START.replace('O', "0")),
        format!("{} X", START.replace("--", "—")),
        format!("{} Y", START),
    ] {
        let error = first_error(&position).unwrap();
        refused(&format!("{position}; D3:+0; C4:+0;"), error);
    }
}

#[test]
fn passes_and_colours_must_agree_with_the_rules() {
    refused("f5 pass d6", FileError::UnforcedPass { number: 2 });
    refused("1. f5 d6 2. pass c3", FileError::UnforcedPass { number: 3 });
    refused("(;GM[Othello]W[f5];)", FileError::WrongSide { number: 1 });
    refused("(;GM[2];B[f5];B[d6])", FileError::WrongSide { number: 2 });
    refused("+f5+d6", FileError::WrongSide { number: 2 });
    refused("(;GM[2];B[f5];AB[a1];W[d6])", FileError::EditedBoard);
}

#[test]
fn moves_are_never_skipped() {
    for text in [
        "f5;d6;c3",
        "f5d6; c3",
        "f5d6;Al;f5d6c3",
        "1. f5 d6; 2. c3 d3",
        &format!("{START} X; f5 d6"),
    ] {
        refused(text, FileError::MovesInComment);
    }
    refused("1. f5 {good d6\n1. f5 {bad} f6", FileError::Unclosed { open: "{", close: "}" });
    refused("1. f5 (d6\n[Event \"a (b)\"]", FileError::Unclosed { open: "(", close: ")" });
    refused(
        "(;GM[Othello]B[f5]\n(;GM[Othello]B[d3];)",
        FileError::Unclosed { open: "(;", close: ";)" },
    );
    refused("(;GM[Othello]B[f5];)\nGM[Othello]B[d3];)", FileError::MovesBetweenGames);
    refused("(;GM[Othello]B[f5];)\nf5d6", FileError::MovesBetweenGames);
    refused("[Event \"a\"]\n[Moves \"f5d6\"]\n*", FileError::NoMoves);
    refused("[Event \"a\"]\n1. f5 *\n[Event \"b\"]", FileError::NoMoves);
    refused("1. f5 f6 +2 2. e6 f4 -1", FileError::MovesAfterResult);
    refused("f5d6\nc3d3", FileError::UnclearContinuation);
    for text in ["1. f5.d6", "f5d6 33", "f5d63-1", "d3\n1. f5 f6\n2. e6 f4", "f5d6\n--"] {
        assert!(first_error(text).is_some(), "{text}");
    }
}

#[test]
fn lines_that_may_be_one_game_or_several_are_refused() {
    for text in [
        "f5 f6\ne6 f4\n",
        "f5 f6\r\ne6 f4\r\n",
        "f5f6\ne6f4",
        "d3c3\n\nf5f6\ne6f4\n\nf5d6",
        "f5 d6\nf5 f6\ne6 f4\nf5 f4",
        &format!("{START} X\nf5d6"),
    ] {
        refused(text, FileError::UnclearContinuation);
    }
}

#[test]
fn a_board_is_never_guessed() {
    let rows =
        |count| String::from_iter((0..count).map(|row| format!("{}\n", &START[8 * row..][..8])));
    refused(START, FileError::NoSideToMove);
    refused(&rows(8), FileError::NoSideToMove);
    refused("8/8/8/3pP3/3Pp3/8/8/8", FileError::NoSideToMove);
    refused("(;GM[2]AB[e4][d5]AW[d4][e5])", FileError::NoSideToMove);
    refused(&(rows(7) + "X"), FileError::DiagramRows);
    refused(&format!("X\n{}O", rows(8)), FileError::NoBoard);
    let upwards = rows(8)
        .lines()
        .zip((1..=8).rev())
        .map(|(row, label)| format!("{label} {row}\n"))
        .collect::<String>();
    refused(&(upwards + "X"), FileError::DiagramRows);
    refused("8/8/7/4Pp3/3pP3/8/8/8 b", FileError::FenRows);
    refused(&format!("{} X", START.replacen('-', "*", 1)), FileError::MixedMarks('X', '*'));
    refused(&format!("{} X", START.replacen('-', "B", 1)), FileError::MixedMarks('B', 'X'));
}

#[test]
fn an_egaroucid_game_must_follow_from_its_first_board() {
    let start = r#""4": {"board_player": 34628173824, "board_opponent": 68853694464, "player": 0}"#;
    let edited =
        r#""5": {"board_player": 68853694465, "board_opponent": 34628173824, "player": 1}"#;
    assert_eq!(transcripts(&format!("{{{start}}}")), [format!("{START} X")]);
    refused(&format!("{{{start}, {edited}}}"), FileError::EditedBoard);
    let partial = r#""5": {"board_player": 1}"#;
    refused(&format!("{{{start}, {partial}}}"), FileError::EgaroucidBoard("5".to_owned()));
}

#[test]
fn a_table_must_have_one_clear_column_of_games() {
    refused("a,b\nf5d6,f5f6", FileError::SeveralGameColumns);
    refused(&format!("board,moves\n{START} O,f5d6"), FileError::SeveralGameColumns);
    refused("name,moves\nAl,f5d6,c3", FileError::MisalignedRow);
    refused("Al,f5d6,c3", FileError::MisalignedRow);
    refused("moves,name\nf5d6,\"Al\nf5f6,Bo\n", FileError::RowsInCell);
    refused("moves,name\nf5d6,\"Al\nf5f6,\"Bo\"\n", FileError::RowsInCell);
    refused("moves,name\nf5d6,\"\nf5f6,\"\n", FileError::RowsInCell);
    refused("moves,detail\nf5d6,\"Al\nf5f6,Bo\n", FileError::RowsInCell);
    refused("Al,x5d6\nBo,f5d6", FileError::UnknownLine);
}

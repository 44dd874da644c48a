//! The fuzz target for each game's positions, moves and transcripts, and for Othello file formats.

use aireversi_games::reversi::files::{self, Entry, ggf, pgn, plain, wthor};
use aireversi_games::{ActionSpace, GAMES, Game, View, replay};

/// Parses the input in every file format and in every game's notation. Checks that whatever was
/// parsed can be written and parsed again. Returns whether any parser accepted the input.
pub fn notations(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let mut entries: Vec<Entry> = files::read(&text).collect();
    entries.extend(ggf::read(&text).chain(pgn::read(&text)).chain(plain::read(&text)));
    assert!(entries.iter().all(|(span, _)| text.get(span.clone()).is_some()));
    entries.extend(wthor::read(input).into_iter().flatten());
    let records =
        entries.into_iter().filter_map(|(_, record)| record.ok()?).filter(|it| it.end().is_ok());
    let mut any_parsed = false;
    for record in records {
        for written in [ggf::write(&record), pgn::write(&record), plain::write(&record)] {
            let entries = Vec::from_iter(files::read(&written));
            let [(_, Ok(Some(reparsed)))] = &entries[..] else {
                panic!("the exported game {written} is read as {entries:?}")
            };
            assert_eq!(
                (reparsed.start.to_string(), &reparsed.moves),
                (record.start.to_string(), &record.moves)
            );
        }
        any_parsed = true;
    }
    GAMES.iter().fold(any_parsed, |any_parsed, &game| any_parsed | notation(game, &text))
}

/// Reads the first line of `text` as a position of `game`, and the rest as moves from there.
/// Returns whether the position was valid or the moves could be played.
fn notation(game: &dyn Game, text: &str) -> bool {
    let (first, rest) = text.split_once('\n').unwrap_or((text, text));
    let read = game.parse_position(first);
    let any_parsed = read.is_ok();
    let mut position = read.unwrap_or_else(|_| game.start(1));
    if let Some(cells) = game.parse_cells(first) {
        assert_eq!(cells.len(), game.info().columns.len() * game.info().rows);
    }
    let moves = game.parse_transcript(rest).unwrap_or_default();
    assert_eq!(game.parse_transcript(&game.transcript(&moves)).as_ref(), Ok(&moves));
    let is_played = replay(&mut *position, &moves).is_ok() && !moves.is_empty();
    let reparsed =
        game.parse_position(&position.to_string()).expect("a written position can be parsed");
    assert_eq!(
        (reparsed.status(), reparsed.legal_moves()),
        (position.status(), position.legal_moves())
    );
    for view in [View::DEFAULT, View { choices: true, ..View::DEFAULT }.for_game(game)] {
        let actions = ActionSpace::new(game, &*position, Some(&view));
        assert!(actions.read(rest).is_none_or(|action| actions.read(&action.word) == Some(action)));
    }
    any_parsed || is_played
}

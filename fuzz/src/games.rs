//! Positions, moves and transcripts of each game, and the files of Othello programs.

use aireversi_games::reversi::files::{self, Entry, ggf, pgn, plain, wthor};
use aireversi_games::{ActionSpace, GAMES, Game, View, replay};

pub fn notations(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let mut entries: Vec<Entry> =
        ggf::read(&text).chain(pgn::read(&text)).chain(plain::read(&text)).collect();
    assert!(entries.iter().all(|(span, _)| text.get(span.clone()).is_some()));
    entries.extend(wthor::read(input).into_iter().flatten());
    let sheets =
        entries.into_iter().filter_map(|(_, sheet)| sheet.ok()?).filter(|it| it.end().is_ok());
    let mut is_read = false;
    for sheet in sheets {
        for written in [ggf::write(&sheet), pgn::write(&sheet), plain::write(&sheet)] {
            let again = files::read(&written).next().and_then(|(_, sheet)| sheet.ok()?);
            let again = again.unwrap_or_else(|| panic!("it cannot read its own {written}"));
            assert_eq!(
                (again.start.to_string(), &again.moves),
                (sheet.start.to_string(), &sheet.moves)
            );
        }
        is_read = true;
    }
    GAMES.iter().fold(is_read, |is_read, &game| is_read | notation(game, &text))
}

fn notation(game: &dyn Game, text: &str) -> bool {
    let (first, rest) = text.split_once('\n').unwrap_or((text, text));
    let read = game.parse_position(first);
    let is_read = read.is_ok();
    let mut position = read.unwrap_or_else(|_| game.start(1));
    if let Some(cells) = game.parse_cells(first) {
        assert_eq!(cells.len(), game.info().columns.len() * game.info().rows);
    }
    let moves = game.parse_transcript(rest).unwrap_or_default();
    assert_eq!(game.parse_transcript(&game.transcript(&moves)).as_ref(), Ok(&moves));
    let is_played = replay(&mut *position, &moves).is_ok() && !moves.is_empty();
    let again = game.parse_position(&position.to_string()).expect("it reads what it writes");
    assert_eq!((again.status(), again.legal_moves()), (position.status(), position.legal_moves()));
    for view in [View::DEFAULT, View { choices: true, ..View::DEFAULT }.for_game(game)] {
        let actions = ActionSpace::new(game, &*position, Some(&view));
        assert!(actions.read(rest).is_none_or(|action| actions.read(&action.word) == Some(action)));
    }
    is_read || is_played
}

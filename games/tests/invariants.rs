//! Checks that every game has the properties that the tournament runner relies on. A `View` holds
//! the options for drawing a position, and an `ActionSpace` parses a player's answers.

use std::collections::HashSet;

use aireversi_games::{ActionSpace, GAMES, Game, Move, Position, Rng, Status, Style, View, replay};

const SEEDS: u64 = 40;

/// Calls `check` on every position of some random games, including the final position. It also
/// passes the game's seed and the moves so far.
fn each_position(mut check: impl FnMut(&dyn Game, &mut dyn Position, (u64, &[Move]))) {
    for (&game, seed) in GAMES.iter().flat_map(|game| (0..SEEDS).map(move |seed| (game, seed))) {
        let mut position = game.start(seed);
        let mut moves = vec![];
        let mut rng = Rng::new(seed, "moves");
        loop {
            check(game, &mut *position, (seed, &moves));
            match position.status() {
                Status::Over { .. } => break,
                Status::MustPass(_) => position.pass(),
                Status::ToMove(_) => {
                    moves.push(*rng.pick(&position.legal_moves()).unwrap());
                    position.try_play(moves[moves.len() - 1]).unwrap();
                }
            }
            assert!(moves.len() < 1000, "random play never ends {}", game.name());
        }
    }
}

#[test]
fn every_move_has_one_name_and_one_index() {
    for game in GAMES {
        for (index, &one) in game.all_moves().iter().enumerate() {
            assert_eq!(one.index(), index);
            assert_eq!(game.parse_move(&one.name().to_uppercase()), Some(one));
            assert!(!one.name().contains(char::is_whitespace));
            let parts = game.info().move_fields.len().max(1);
            assert_eq!(one.name().split(',').count(), parts);
        }
        assert_eq!(["", "pass", "é"].map(|text| game.parse_move(text)), [None; 3]);
    }
}

#[test]
fn the_status_the_list_of_moves_and_playing_agree() {
    each_position(|game, position, _| {
        let legal = position.legal_moves();
        let before = position.to_string();
        match position.status() {
            Status::ToMove(seat) => assert!(seat < game.sides().len() && !legal.is_empty()),
            _ => assert_eq!(legal, []),
        }
        let mut listed = String::new();
        position.push_legal_moves(&mut listed);
        assert_eq!(listed, String::from_iter(legal.iter().map(|it| format!(" {it}"))));
        assert_eq!(HashSet::<_>::from_iter(legal.iter().map(|it| it.index())).len(), legal.len());
        for &one in game.all_moves() {
            assert_eq!(position.is_legal(one), legal.contains(&one), "{one} in {before}");
            if !legal.contains(&one) {
                assert!(position.try_play(one).is_err() && !position.why_illegal(one).is_empty());
            }
        }
        assert_eq!(position.to_string(), before);
    });
}

#[test]
fn a_position_that_is_parsed_from_its_text_has_the_same_status_and_moves() {
    each_position(|game, position, _| {
        let text = position.to_string();
        let read = game.parse_position(&text).unwrap();
        assert_eq!(
            (read.to_string(), read.status(), read.legal_moves(), read.facts()),
            (text, position.status(), position.legal_moves(), position.facts())
        );
    });
}

#[test]
fn the_seed_and_the_transcript_make_the_same_game_again() {
    each_position(|game, position, (seed, moves)| {
        if !matches!(position.status(), Status::MustPass(_)) {
            let mut again = game.start(seed);
            replay(&mut *again, &game.parse_transcript(&game.transcript(moves)).unwrap()).unwrap();
            assert_eq!(
                (again.to_string(), again.score(), again.metrics(), again.choices()),
                (position.to_string(), position.score(), position.metrics(), position.choices())
            );
        }
    });
}

#[test]
fn positions_match_the_game_info() {
    each_position(|game, position, _| {
        let info = game.info();
        let cells = game.parse_cells(&position.to_string()).unwrap();
        assert_eq!(cells.len(), info.columns.len() * info.rows);
        assert!(cells.chars().all(|cell| cell == '-' || info.marks.contains(cell)));
        assert_eq!(game.parse_cells(&cells), Some(cells));
        assert_eq!(position.score().len(), game.sides().len());
        assert_eq!(position.facts().len(), info.facts.len());
        assert_eq!(position.metrics().len(), info.metrics.len());
        assert_eq!(info.metrics.is_empty(), !game.is_solo());
        assert!(!position.diagram(false).contains('\x1b'));
    });
}

#[test]
fn the_answer_counts_of_an_action_space_match_the_answers_that_it_accepts() {
    each_position(|game, position, _| {
        for view in [View::DEFAULT, View { choices: true, ..View::DEFAULT }.for_game(game)] {
            let actions = ActionSpace::new(game, position, Some(&view));
            let words = ActionSpace::all_answers(game, Some(&view));
            let legal =
                words.iter().filter_map(|word| actions.read(word).unwrap().legal_in(position));
            let fields = ActionSpace::fields(game, Some(&view)).len();
            // If answers consist of numbers (`fields > 0`), one that is out of range, such as
            // `90,90`, is parsed but names no move. Otherwise the text is empty, and parsing fails.
            let out_of_range = actions.read(&vec!["90"; fields].join(","));
            assert_eq!(out_of_range.map(|action| action.named), (fields > 0).then_some(None));
            assert_eq!(actions.answer_counts(position), (words.len(), legal.count()));
        }
    });
}

#[test]
fn only_the_listed_view_keys_change_the_picture() {
    each_position(|game, position, (seed, moves)| {
        // A view has six on/off options. Drawing is slow, so only two positions of each game are
        // used.
        for index in (0..6).filter(|_| seed < 2 && moves.len() == 4) {
            let mut view = View::DEFAULT;
            let (key, switch) = view.switches().into_iter().nth(index).unwrap();
            *switch = !*switch;
            let has_effect = position.picture(&view) != position.picture(&View::DEFAULT);
            assert_eq!(has_effect, game.info().view_keys.contains(&key), "{key}");
        }
        for style in Style::ALL.into_iter().filter(|_| seed == 0 && moves.len() == 4) {
            let plain = View { size: 128, ..View::DEFAULT };
            let view = View { style, ..plain };
            let has_effect = position.picture(&view) != position.picture(&plain);
            assert_eq!(has_effect, view.for_game(game) != plain, "{style:?}");
        }
    });
}

#[test]
fn any_position_can_be_drawn_at_the_smallest_size() {
    each_position(|game, position, (seed, _)| {
        for choices in [false, true].into_iter().filter(|_| seed < 3) {
            let view = View { size: *View::SIZES.start(), choices, ..View::DEFAULT }.for_game(game);
            assert!(position.picture(&view).png().starts_with(b"\x89PNG"));
        }
    });
}

#[test]
fn a_stated_position_count_is_the_number_of_reachable_positions_with_a_move() {
    for game in GAMES.iter().filter(|game| game.info().position_count.is_some()) {
        let mut seen = HashSet::new();
        let mut open = vec![game.start(0).to_string()];
        while let Some(text) = open.pop() {
            let moves = game.parse_position(&text).unwrap().legal_moves();
            if !moves.is_empty() && seen.insert(text.clone()) {
                for chosen in moves {
                    let mut next = game.parse_position(&text).unwrap();
                    replay(&mut *next, &[chosen]).unwrap();
                    open.push(next.to_string());
                }
            }
        }
        assert_eq!(Some(seen.len()), game.info().position_count);
    }
}

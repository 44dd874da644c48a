use super::*;
use crate::reversi::Reversi;
use crate::{Game, Rng};

fn imported_games(text: &str) -> Vec<Option<ImportedGame>> {
    read(text).map(|(_, imported)| imported.unwrap()).collect()
}

fn transcripts(text: &str) -> Vec<String> {
    imported_games(text).iter().flatten().map(plain::write).collect()
}

/// Returns a random game. Some games start from a midgame position, and some stop early.
fn random_game(rng: &mut Rng) -> ImportedGame {
    let mut imported = ImportedGame::default();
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
    ImportedGame {
        players,
        margin: Some(2 * rng.below(65) as i32 - 64),
        is_forfeit: rng.below(4) == 0,
        ..imported
    }
}

#[test]
fn what_is_written_is_read_back() {
    let mut rng = Rng::new(1, "files");
    let games = Vec::from_iter((0..300).map(|_| random_game(&mut rng)));
    let file = |write: fn(&ImportedGame) -> String| {
        String::from_iter(games.iter().map(|game| write(game) + "\n"))
    };
    for write in [ggf::write, pgn::write] {
        assert_eq!(imported_games(&file(write)), Vec::from_iter(games.iter().cloned().map(Some)));
    }
    assert_eq!(transcripts(&file(plain::write)), Vec::from_iter(games.iter().map(plain::write)));
}

#[test]
fn damaged_files_give_errors_within_their_text() {
    let mut rng = Rng::new(1, "damage");
    for round in 0..6000 {
        let write = [ggf::write, pgn::write, plain::write][round % 3];
        let mut letters = Vec::from_iter((write(&random_game(&mut rng)) + "\n").repeat(2).chars());
        for _ in 0..=rng.below(4) {
            let at = rng.below(letters.len());
            letters[at] = *rng.pick(&Vec::from_iter("[](){};\\\"\n 1.黒/:8".chars())).unwrap();
        }
        let text = String::from_iter(&letters[..=rng.below(letters.len())]);
        for (span, imported) in read(&text) {
            assert!(text.get(span).is_some(), "{text}");
            imported.into_iter().flatten().for_each(|imported| {
                assert_eq!(
                    imported.end().is_ok(),
                    imported.turns().iter().flat_map(|turn| turn.1).eq(imported.moves)
                )
            });
        }
    }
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
            imported_games(&format!("[Result \"{discs}\"]"))[0].as_ref().unwrap().margin,
            Some(margin)
        );
    }
    assert_eq!(transcripts("[FEN \"8/8/8/3pP3/3Pp3/8/8/8 b - - 0 1\"]\n1. f5"), ["f5"]);
}

#[test]
fn wthor_gives_rows_in_tens_and_checks_its_size() {
    let mut file = vec![0; 16 + 68];
    (file[4], file[16 + 6], file[16 + 8], file[16 + 9]) = (1, 40, 56, 64);
    let game = wthor::read(&file).unwrap().next().unwrap().1.unwrap().unwrap();
    assert_eq!((Reversi.transcript(&game.moves).as_str(), game.margin), ("f5d6", Some(16)));
    assert!(wthor::read(&file[..80]).is_err() && wthor::read(&[]).is_err());
}

//! Tests a probe's headline, its diagnosis, and probes of the user's own positions.

use aireversi_games::reversi::{Board, Colour, Reversi, ReversiPosition, Square, squares};
use aireversi_games::{Game, Move, Position, Rng, Status, View, random_move, replay};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::test_env::*;

/// Returns positions from the middle of random games, in which Black is to move.
fn positions() -> Vec<ReversiPosition> {
    let position = |seed| {
        let mut rng = Rng::new(seed, "moves");
        let mut position = ReversiPosition::START;
        for _ in 0..24 {
            let next = random_move(&position, &mut rng)?;
            replay(&mut position, &[next]).unwrap();
        }
        (position.status() == Status::ToMove(0)).then_some(position)
    };
    (0..).filter_map(position).take(16).collect()
}

/// A model that gets every step right but one.
struct StandIn(&'static str);

impl StandIn {
    /// Returns the board that it makes out in a picture.
    fn seen(&self, board: Board) -> Board {
        let upside_down =
            Board { mover: board.mover.swap_bytes(), opponent: board.opponent.swap_bytes() };
        if self.0 == "seeing" { upside_down } else { board }
    }

    /// Returns the moves that it believes to be legal.
    fn moves(&self, board: Board) -> u64 {
        if self.0 == "rules" { board.empty() & !board.moves() } else { board.moves() }
    }

    fn choice(&self, board: Board, moves: u64) -> Value {
        let position = ReversiPosition::new(board.mover, board.opponent, Colour::Black);
        let grade = (aireversi_search::EVALUATOR.new_grader)()(&position.to_string()).unwrap();
        let sign = if self.0 == "strategy" { -1.0 } else { 1.0 };
        let score = |it: &Square| sign * grade.scores.get(it.name()).unwrap_or(&0.0);
        let best = squares(moves).max_by(|a, b| score(a).total_cmp(&score(b))).unwrap();
        if self.0 == "format" { json!("Let me think.") } else { json!({ "move": best.name() }) }
    }

    /// Returns the fake server's `answers` for one position.
    fn answers(&self, position: &ReversiPosition) -> [Value; 4] {
        let board = position.board();
        let seen = self.seen(board);
        let view = View { size: 128, ..View::DEFAULT };
        let picture = BASE64_STANDARD.encode(position.picture(&view).png());
        let cells = position.to_string().replace('-', ".");
        let row =
            |row: usize| String::from_iter(cells[8 * row..][..8].chars().flat_map(|it| [' ', it]));
        let diagram = String::from_iter((0..8).map(|it| format!("\n{}{}", it + 1, row(it))));
        let names = |set| Vec::from_iter(squares(set).map(Square::name));
        [
            (
                &picture,
                "List every",
                json!({ "black": names(seen.mover), "white": names(seen.opponent) }),
            ),
            (&picture, "Choose", self.choice(seen, self.moves(seen))),
            (&diagram, "List every", json!({ "moves": names(self.moves(board)) })),
            (&diagram, "Your legal moves are", self.choice(board, board.moves())),
        ]
        .map(|(board, question, reply)| json!([board, question, reply.to_string()]))
    }
}

fn diagnose(fault: &'static str) -> Option<(ModelEnv, Value)> {
    let positions = positions();
    let answers = Vec::from_iter(positions.iter().flat_map(|it| StandIn(fault).answers(it)));
    let env = ModelEnv::with(json!({ "answers": answers }))?;
    env.write("positions.txt", String::from_iter(positions.iter().map(|it| format!("{it}\n"))));
    let line = "probe 'model[legal_marks=false,attempts=1]' --positions positions.txt \
        --skip blank,text --out run --json";
    // The diagnosis is added to a finished probe, whose answers are not asked for again.
    env.run(line).exits(0);
    let player =
        env.run(&format!("{line} --diagnose --extend")).exits(0).json()["players"][0].take();
    assert_eq!(env.lines("run/trials.jsonl").len(), 4 * positions.len());
    Some((env, player))
}

#[test]
fn a_model_that_fails_only_at_seeing_is_told_so() {
    let Some((env, player)) = diagnose("seeing") else { return };
    let sentence = "first breaks down at seeing: it reads 0% of the boards exactly; with the board \
        as text, it knows the rules, and it chooses well from a list of the legal moves.";
    assert_eq!(player["diagnosis"]["step"], "seeing");
    assert!(env.run("report run").exits(0).stdout.trim_end().ends_with(sentence));
    assert_contains(&env.read("run/report.html"), sentence);
    assert_eq!(player["legal"]["exact"]["rate"], 1.0);
    assert_eq!(player["choose"]["mean"], 0.0);
    // Only the task `choose` is told the legal moves.
    let requests = env.board_requests();
    let told = requests.iter().filter(|it| it.to_string().contains("Your legal moves are"));
    assert_eq!(told.count(), positions().len());
}

#[test]
fn a_model_that_fails_only_at_the_rules_is_told_so() {
    let Some((_, player)) = diagnose("rules") else { return };
    assert_eq!(player["diagnosis"]["step"], "rules");
    assert_eq!(player["diagnosis"]["is_certain"], true);
    assert_eq!(player["legal"]["right"]["rate"], 0.0);
    // It never finds a legal move, which counts for more than a random move.
    assert!(player["loss"]["low"].as_f64() > player["loss"]["chance"].as_f64(), "{player}");
}

#[test]
fn a_model_that_fails_only_at_strategy_or_format_or_nowhere_is_told_so() {
    for (fault, step) in
        [("strategy", json!("strategy")), ("format", json!("format")), ("", Value::Null)]
    {
        let Some((_, player)) = diagnose(fault) else { return };
        assert_eq!(player["diagnosis"]["step"], step, "{player}");
        assert_eq!(player["diagnosis"]["is_certain"], true);
    }
}

#[test]
fn a_diagnosis_is_refused_where_it_cannot_be_made() {
    let env = TestEnv::new();
    env.run("probe stacker --diagnose").exits(2).says("tetris has no diagnosis");
    env.run("probe pixel --diagnose --skip read").exits(2).says("needs the task `read`");
}

#[test]
fn a_probe_opens_with_one_row_a_player_and_keeps_its_tables_for_details() {
    let env = TestEnv::new();
    let text = env.run("probe intermediate random --positions 150 --out run").exits(0).stdout;
    let lines = Vec::from_iter(text.lines());
    assert_contains(lines[0], "Discs lost");
    assert_eq!(lines[2].matches("intermediate").count(), 2, "{text}");
    assert!(!text.contains("Choosing among legal moves"));
    env.run("report run --details").exits(0).says("Choosing among legal moves");
    let players = env.run("report run --json").json()["players"].take();
    assert_eq!(players[0]["plays_like"]["level"], "intermediate");
    assert_eq!(players[1]["plays_like"]["low"], "random");
}

#[test]
fn a_blind_player_does_not_seem_to_see_in_positions_that_are_all_alike() {
    // D3 is legal in all these positions, but in few sampled ones.
    let d3 = Reversi.parse_move("d3").unwrap();
    let line = |seed| {
        let mut rng = Rng::new(seed, "moves");
        let mut position = ReversiPosition::START;
        let mut play =
            || random_move(&position, &mut rng).inspect(|&it| position.try_play(it).unwrap());
        let moves: Vec<Move> = (0..6).map_while(|_| play()).collect();
        position.is_legal(d3).then(|| Reversi.transcript(&moves) + "\n")
    };
    let env = TestEnv::new();
    env.write("openings.txt", String::from_iter((0..).filter_map(line).take(40)));
    env.bot("blind", "echo move d3");
    let probe = env.run("probe ./blind --positions openings.txt --json").exits(0).json();
    let player = &probe["players"][0];
    assert_eq!(player["playing"]["first_legal"]["rate"], 1.0);
    assert_eq!((&player["sees"], &player["plays_like"]), (&json!(false), &Value::Null));
}

#[test]
fn a_file_of_positions_is_checked_and_its_repeats_are_left_out() {
    let env = TestEnv::new();
    env.write("twice.txt", "f5d6\nF5 D6\nf5f6\n");
    env.write("files/probe.toml", "players = ['random']\npositions = '../twice.txt'");
    assert_eq!(env.run("probe files/probe.toml --json").exits(0).json()["positions"], 2);
    env.write("over.txt", format!("f5\n{}\n", crate::fake::WHOLE_GAME));
    env.run("probe random --positions over.txt").exits(2).says("over.txt:2").says("game is over");
    env.run("probe random --positions 1O0").exits(2).says("give a number of positions");
    env.run("probe stacker --positions twice.txt").exits(2).says("give their number");
}

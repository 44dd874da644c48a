//! The engine side of the protocol of NBoard, a Reversi GUI. The GUI (the *host*) sends games in
//! the Generic Game Format (GGF), and a pass is written `PA`.
//!
//! The host sends `ping` to make the engine stop thinking and answer `pong`. This engine finishes
//! its current search before it answers, because every search has a limit. The analysis of a whole
//! game runs one search for each position, and a `ping` can end it between two searches.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use aireversi_games::reversi::files::ggf;
use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Move, Position, Status};
use aireversi_protocol::Go;

use super::{Console, NAME, clock, retrograde, stdin_lines};
use crate::SearchBot;

/// The number of input lines that may be read ahead while the engine is busy.
const MAX_WAITING_LINES: usize = 1024;

/// A host sends a time of zero both if there is no clock and if less than a second is left. The
/// engine assumes that there is a clock if it already had less than this left in the same game.
const LOW_CLOCK_MS: u64 = 2000;

pub struct Nboard {
    bot: SearchBot,
    limits: Go,
    depth: Option<u32>,
    /// The game's first position, and the position after each move or pass. An invalid game or move
    /// empties the list, and it stays empty until the next `set game`.
    positions: Vec<ReversiPosition>,
    /// The number of pings that have been read but not yet answered.
    waiting_pings: Arc<AtomicUsize>,
}

impl Nboard {
    pub fn new(bot: SearchBot, limits: Go) -> Self {
        let positions = vec![ReversiPosition::START];
        Self { bot, limits, depth: None, positions, waiting_pings: Arc::default() }
    }

    fn set_game(&mut self, game: &str) -> Option<()> {
        let earlier = std::mem::take(&mut self.positions);
        let imported = ggf::read(game).next()?.1.ok()??;
        let mut positions = vec![imported.start];
        for &played in &imported.moves {
            push_move(&mut positions, played)?;
        }
        // `imported.moves` has no passes, and `push_move` adds only a pass that a move follows. So
        // this looks in the GGF text for a pass at the very end, such as `B[PA]`.
        if game.rsplit('[').next()?.get(..2)?.eq_ignore_ascii_case("pa") {
            push_pass_if_due(&mut positions);
        }
        let own = self.limits.time.filter(|_| positions.starts_with(&earlier));
        self.limits.time = ggf::seconds(game)
            .filter(|&seconds| seconds > 0 || own.is_some_and(|own| own < LOW_CLOCK_MS))
            .map(|seconds| clock::time_left(seconds.saturating_mul(1000), own));
        self.positions = positions;
        Some(())
    }

    fn play(&mut self, written: &str) -> Option<()> {
        let mut positions = std::mem::take(&mut self.positions);
        let name = written.get(..2)?;
        if !(name.eq_ignore_ascii_case("pa") && push_pass_if_due(&mut positions)) {
            push_move(&mut positions, Reversi.parse_move(name)?)?;
        }
        self.positions = positions;
        Some(())
    }

    /// Returns the limits for `hint` and `analyze`, to which the game's clock does not apply.
    fn analysis_limits(&self) -> Go {
        Go { time: None, ..self.limits }
    }

    fn go(&mut self) -> String {
        let Some(position) = self.positions.last().filter(|it| it.board().moves() != 0) else {
            return "=== PA".to_owned();
        };
        let started = Instant::now();
        let (chosen, found) = self.bot.think(position, &self.limits, self.depth);
        clock::charge(&mut self.limits, started);
        let name = chosen.map_or("pa", |square| square.name()).to_uppercase();
        let seconds = started.elapsed().as_secs_f64();
        match found {
            Some(found) => format!(
                "nodestats {} {seconds:.3}\n=== {name}/{:.2}/{seconds:.3}",
                found.nodes, found.score
            ),
            None => format!("=== {name}//{seconds:.3}"),
        }
    }

    fn hint(&mut self, count: usize) -> String {
        let limits = self.analysis_limits();
        let position = self.positions.last();
        let moves = position.map_or(Vec::new(), |it| self.bot.analyse(it, &limits, self.depth));
        let lines = moves.iter().take(count).map(|one| {
            let depth = if one.exact { "100%".to_owned() } else { one.depth.to_string() };
            format!("search {} {:.2} 0 {depth}\n", one.square.name().to_uppercase(), one.score)
        });
        String::from_iter(lines) + "status"
    }

    /// Writes the score of each position of the game as soon as it is known, from the last position
    /// to the first. Scores are for Black, because that is how NBoard draws them in its graph.
    fn analyze(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.positions.is_empty() {
            return writeln!(out, "status there is no game to analyze");
        }
        writeln!(out, "status analyzing")?;
        let limits = self.analysis_limits();
        // A script may send `ping` just to wait for the result, so a ping ends only an analysis
        // that has already taken as long as one move may take.
        let min_time = Duration::from_millis(limits.movetime.unwrap_or(0));
        let started = Instant::now();
        let scores = retrograde::black_scores(&self.positions, |it| {
            self.bot.analyse(it, &limits, self.depth)
        });
        for (moves_made, score) in (0..self.positions.len()).rev().zip(scores) {
            writeln!(out, "analysis {moves_made} {score:.2}")?;
            if self.waiting_pings.load(Ordering::Relaxed) > 0 && started.elapsed() >= min_time {
                break;
            }
        }
        writeln!(out, "status")
    }

    fn pong(&self, number: &str) -> String {
        // Only `input` counts pings, so the count is zero if a test passed the line to `answer`.
        let one_less = |count: usize| count.checked_sub(1);
        _ = self.waiting_pings.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_less);
        format!("pong {number}")
    }
}

/// Adds the position after a pass, if the side to move has to pass. Returns whether it did so.
fn push_pass_if_due(positions: &mut Vec<ReversiPosition>) -> bool {
    let Some(mut position) = positions.last().copied() else { return false };
    let must_pass = matches!(position.status(), Status::MustPass(_));
    if must_pass {
        position.pass();
        positions.push(position);
    }
    must_pass
}

/// Adds the position after a move. A pass that the host has left out is added first.
fn push_move(positions: &mut Vec<ReversiPosition>, played: Move) -> Option<()> {
    push_pass_if_due(positions);
    let mut position = *positions.last()?;
    position.try_play(played).ok()?;
    positions.push(position);
    Some(())
}

impl Console for Nboard {
    /// Reads ahead on another thread, so that an analysis can notice a ping.
    fn input(&self) -> Box<dyn Iterator<Item = io::Result<String>>> {
        let (sender, receiver) = mpsc::sync_channel(MAX_WAITING_LINES);
        let waiting_pings = Arc::clone(&self.waiting_pings);
        thread::spawn(move || {
            stdin_lines().try_for_each(|line| {
                if let Ok(line) = &line
                    && let ["ping", _] = *Vec::from_iter(line.split_whitespace())
                {
                    waiting_pings.fetch_add(1, Ordering::Relaxed);
                }
                sender.send(line)
            })
        });
        Box::new(receiver.into_iter())
    }

    fn answer(&mut self, line: &str, out: &mut dyn Write) -> io::Result<bool> {
        let error_status = |done: Option<()>, what: &str| {
            done.is_none().then(|| format!("status cannot follow that {what}"))
        };
        let reply = match *Vec::from_iter(line.split_whitespace()) {
            ["quit"] => return Ok(false),
            ["nboard", ..] => Some(format!("set myname {NAME}")),
            ["set", "depth", depth] => {
                self.depth = depth.parse().ok().filter(|&depth| depth > 0);
                None
            }
            ["set", "game", ..] => error_status(self.set_game(line), "game"),
            ["move", written, ..] => error_status(self.play(written), "move"),
            ["go"] => Some(self.go()),
            ["hint", count] => Some(self.hint(count.parse().unwrap_or(1))),
            ["analyze"] => return self.analyze(out).map(|()| true),
            ["ping", number] => Some(self.pong(number)),
            ["learn"] => Some("learned".to_owned()),
            _ => None,
        };
        reply.map_or(Ok(()), |reply| out.write_all((reply + "\n").as_bytes())).map(|()| true)
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::files::plain;

    use super::*;
    use crate::Level;

    #[test]
    fn go_and_hint_handle_passes_and_go_does_not_change_the_position() {
        let game = ggf::write(&plain::read_line("d3c3b3b2f5a3a1c1").unwrap());
        let passed = game.replace(";)", "B[PA];)");
        let script = format!(
            "nboard 2\nset depth 4\nset game {game}\ngo\nmove PA/0/0\nhint 9\nmove a8\ngo\nset game {passed}\ngo\ngo\nping 3"
        );
        let said = super::super::run_script(
            Nboard::new(SearchBot::new(Level::Strongest), Go::default()),
            &script,
        );
        let said = Vec::from_iter(said.lines().filter(|line| !line.starts_with("nodestats")));
        assert_eq!(
            [said[0], said[1], said[4], said[5], said[6], said[9]],
            [
                "set myname aireversi",
                "=== PA",
                "status",
                "status cannot follow that move",
                "=== PA",
                "pong 3"
            ]
        );
        let best = &said[2]["search ".len()..][..2];
        assert!(["E3", "F6"].contains(&best) && said[2].ends_with(" 0 4"), "{said:?}");
        assert!(
            said[7..9].iter().all(|answer| answer.starts_with(&format!("=== {best}/"))),
            "{said:?}"
        );
    }

    fn engine() -> Nboard {
        Nboard::new(SearchBot::new(Level::Strongest), Go::default())
    }

    #[test]
    fn a_clock_of_zero_is_the_last_second_only_in_a_game_that_was_short_of_time() {
        let game = |transcript, clock| {
            ggf::write(&plain::read_line(transcript).unwrap()).replace("00:00", clock)
        };
        let time_left = |first_clock, next_transcript| {
            let mut engine = Nboard::new(SearchBot::new(Level::Beginner), Go::default());
            engine.set_game(&game("f5d6", first_clock)).unwrap();
            engine.go();
            engine.set_game(&game(next_transcript, "00:00")).unwrap();
            engine.limits.time
        };
        assert!(time_left("00:01", "f5d6c3d3").is_some_and(|left| (1..1000).contains(&left)));
        assert_eq!(time_left("00:01", "f5f6e6f4"), None);
        assert_eq!(time_left("15:00", "f5d6c3d3"), None);
        assert_eq!(time_left("00:00", "f5d6c3d3"), None);
    }

    fn set_game(transcript: &str) -> String {
        format!("set depth 2\nset game {}", ggf::write(&plain::read_line(transcript).unwrap()))
    }

    #[test]
    fn analysis_scores_every_position_for_black_from_the_last_to_the_first() {
        // Black takes every disc with the ninth move.
        let script = format!("{}\nmove F4\nanalyze", set_game("d3c3b3d2e1d6d7e3"));
        let said = super::super::run_script(engine(), &script);
        let said = Vec::from_iter(said.lines());
        assert_eq!(said[..3], ["status analyzing", "analysis 9 64.00", "analysis 8 64.00"]);
        assert_eq!(said[11..], ["status"]);
        for (line, moves_made) in said[3..11].iter().zip((0..8).rev()) {
            let score = line.strip_prefix(&format!("analysis {moves_made} ")).unwrap();
            assert!(score.parse::<f64>().unwrap().abs() < 64.0, "{said:?}");
        }
    }

    #[test]
    fn analysis_counts_a_pass_as_a_move_however_it_was_sent() {
        let before_pass = set_game("d3c3b3b2f5a3a1c1");
        let [in_game, sent, left_out] = [
            set_game("d3c3b3b2f5a3a1c1e3"),
            format!("{before_pass}\nmove PA\nmove E3"),
            format!("{before_pass}\nmove E3"),
        ]
        .map(|game| super::super::run_script(engine(), &format!("{game}\nanalyze")));
        assert!(in_game == sent && sent == left_out);
        let words = Vec::from_iter(sent.lines().map(|line| Vec::from_iter(line.split(' '))));
        assert_eq!([words[1][1], words[2][1], words[3][1]], ["10", "9", "8"]);
        assert_eq!(words[2][2], words[3][2]);
    }

    #[test]
    fn a_waiting_ping_ends_only_one_analysis_and_an_invalid_game_is_not_analysed() {
        let engine = engine();
        engine.waiting_pings.store(1, Ordering::Relaxed);
        let script = format!("{}\nanalyze\nping 4\nanalyze\nmove a1\nanalyze", set_game("f5d6"));
        let said = super::super::run_script(engine, &script);
        let (before, after) = said.split_once("pong 4").unwrap();
        assert_eq!([before, after].map(|part| part.matches("analysis").count()), [1, 3]);
        assert!(after.ends_with("status there is no game to analyze\n"));
    }
}

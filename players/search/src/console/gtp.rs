//! The engine side of the Go Text Protocol (GTP), as it is used for Reversi. The *host* is the
//! program that sends the commands. When a side has no legal move, the host may send its pass or
//! leave it out.

use std::io::{self, Write};

use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Position, Seat, Status};
use aireversi_protocol::Go;

use super::{Console, NAME, clock};
use crate::SearchBot;
use crate::budget::for_move;

const COMMANDS: [&str; 18] = [
    "protocol_version",
    "name",
    "version",
    "known_command",
    "list_commands",
    "quit",
    "set_game",
    "list_games",
    "boardsize",
    "clear_board",
    "komi",
    "play",
    "genmove",
    "undo",
    "time_settings",
    "time_left",
    "showboard",
    "final_score",
];

/// The cap on times from the host, which keeps the clock arithmetic from overflowing.
const MAX_SECONDS: f64 = 1e9;

pub struct Gtp {
    bot: SearchBot,
    /// The limits that apply until the host sets a clock.
    default_limits: Go,
    /// The main time for the whole game, and the time per move after that has run out (overtime),
    /// in milliseconds. A zero means that the clock has no time of that kind.
    clock_ms: [u64; 2],
    /// The current search limits of each seat. Seat 0 is Black, and seat 1 is White.
    limits: [Go; 2],
    position: ReversiPosition,
    history: Vec<ReversiPosition>,
}

/// Why a command failed. Hosts compare these messages, so they keep the usual wording of GTP.
#[derive(Debug, thiserror::Error)]
enum GtpError {
    #[error("unknown command")]
    UnknownCommand,
    #[error("syntax error")]
    Syntax,
    #[error("unsupported game")]
    UnsupportedGame,
    #[error("unacceptable size")]
    UnacceptableSize,
    #[error("illegal move")]
    IllegalMove,
    #[error("wrong color")]
    WrongColour,
    #[error("cannot undo")]
    CannotUndo,
    #[error("cannot score")]
    CannotScore,
}

type Reply = Result<String, GtpError>;

impl Gtp {
    pub fn new(bot: SearchBot, limits: Go) -> Self {
        Self {
            bot,
            default_limits: limits,
            clock_ms: [0; 2],
            limits: [limits; 2],
            position: ReversiPosition::START,
            history: Vec::new(),
        }
    }

    fn execute(&mut self, words: &[&str]) -> Reply {
        match *words {
            ["protocol_version"] => return Ok("2".to_owned()),
            ["name"] => return Ok(NAME.to_owned()),
            ["version"] => return Ok(env!("CARGO_PKG_VERSION").to_owned()),
            ["known_command", name] => return Ok(COMMANDS.contains(&name).to_string()),
            ["list_commands"] => return Ok(COMMANDS.join("\n")),
            ["list_games"] => return Ok("Othello".to_owned()),
            ["showboard"] => return Ok(format!("\n{}", self.position.diagram(false).trim_end())),
            ["final_score"] => return self.final_score(),
            ["genmove", colour] => return self.generate(seat(colour)?),
            ["quit"] | ["komi", _] | ["set_game", "othello" | "reversi"] => {}
            ["set_game", ..] => return Err(GtpError::UnsupportedGame),
            ["boardsize", "8"] | ["clear_board"] => {
                self.position = ReversiPosition::START;
                self.history.clear();
                self.reset_clocks();
            }
            ["boardsize", _] => return Err(GtpError::UnacceptableSize),
            ["play", colour, square] => self.play(seat(colour)?, square)?,
            ["undo"] => self.position = self.history.pop().ok_or(GtpError::CannotUndo)?,
            // In overtime, a player has `period` seconds for every `moves` moves.
            ["time_settings", game, period, moves] => {
                let per_move =
                    ms(period)?.checked_div(moves.parse().map_err(|_| GtpError::Syntax)?);
                self.clock_ms = [ms(game)?, per_move.unwrap_or(0)];
                self.reset_clocks();
            }
            // `left` is the time for the next `moves` moves, or for the game if `moves` is 0.
            ["time_left", colour, left, moves] => {
                let left = ms(left)?;
                let moves = moves.parse().map_err(|_| GtpError::Syntax)?;
                let seat = seat(colour)?;
                let for_game = (moves == 0).then(|| clock::time_left(left, self.limits[seat].time));
                self.limits[seat] = self.limits_with(left.checked_div(moves), for_game);
            }
            [name, ..] if COMMANDS.contains(&name) => return Err(GtpError::Syntax),
            _ => return Err(GtpError::UnknownCommand),
        }
        Ok(String::new())
    }

    fn limits_with(&self, movetime: Option<u64>, time: Option<u64>) -> Go {
        Go { movetime, time, ..self.default_limits }
    }

    /// Returns the limits of a seat's next move. Overtime is used as soon as it gives the move more
    /// time than its share of the main time does.
    fn limits_now(&self, seat: Seat) -> Go {
        let [_, overtime] = self.clock_ms;
        let in_overtime = self.limits_with(Some(overtime), None);
        let time = |limits| for_move(limits, self.position.board().empty().count_ones()).time;
        let limits = &self.limits[seat];
        if limits.time.is_some() && time(limits) < time(&in_overtime) {
            in_overtime
        } else {
            *limits
        }
    }

    fn reset_clocks(&mut self) {
        self.limits = [match self.clock_ms {
            [0, 0] => self.default_limits,
            [0, per_move] => self.limits_with(Some(per_move), None),
            [game, _] => self.limits_with(None, Some(game)),
        }; 2];
    }

    /// Returns a copy of the current position. If the opponent of `seat` has to pass, the pass is
    /// played in the copy, because the host may have left it out.
    fn turn_of(&self, seat: Seat) -> ReversiPosition {
        let mut position = self.position;
        if position.status() == Status::MustPass(1 - seat) {
            position.pass();
        }
        position
    }

    fn play(&mut self, seat: Seat, square: &str) -> Result<(), GtpError> {
        let mut position = self.turn_of(seat);
        match (position.status(), square) {
            (Status::MustPass(_), "pass") => position.pass(),
            (Status::Over { .. }, "pass") => {}
            (Status::ToMove(mover), _) if mover == seat => position
                .try_play(Reversi.parse_move(square).ok_or(GtpError::IllegalMove)?)
                .map_err(|_| GtpError::IllegalMove)?,
            _ => return Err(GtpError::IllegalMove),
        }
        self.history.push(std::mem::replace(&mut self.position, position));
        Ok(())
    }

    fn generate(&mut self, seat: Seat) -> Reply {
        let position = self.turn_of(seat);
        let started = std::time::Instant::now();
        let chosen = match position.status() {
            Status::ToMove(mover) if mover != seat => return Err(GtpError::WrongColour),
            Status::ToMove(_) => self.bot.think(&position, &self.limits_now(seat), None).0,
            _ => None,
        };
        clock::charge(&mut self.limits[seat], started);
        let name = chosen.map_or("pass", |square| square.name());
        self.play(seat, name)
            .map(|()| if chosen.is_some() { name.to_uppercase() } else { name.to_owned() })
    }

    fn final_score(&self) -> Reply {
        let Status::Over { winner } = self.position.status() else {
            return Err(GtpError::CannotScore);
        };
        let score = self.position.score();
        Ok(winner.map_or("0".to_owned(), |seat| {
            format!("{}+{}", ["B", "W"][seat], score[0].abs_diff(score[1]))
        }))
    }
}

fn seat(colour: &str) -> Result<Seat, GtpError> {
    match colour {
        "b" | "black" => Ok(0),
        "w" | "white" => Ok(1),
        _ => Err(GtpError::Syntax),
    }
}

fn ms(seconds: &str) -> Result<u64, GtpError> {
    seconds
        .parse::<f64>()
        .map(|seconds| (seconds.min(MAX_SECONDS) * 1000.0) as u64)
        .map_err(|_| GtpError::Syntax)
}

impl Console for Gtp {
    fn answer(&mut self, line: &str, out: &mut dyn Write) -> io::Result<bool> {
        let line = line.split('#').next().unwrap_or("").to_lowercase();
        let words = Vec::from_iter(line.split_whitespace());
        // A command may start with a number, which the reply repeats.
        let (id, words) = match words.split_first() {
            None => return Ok(true),
            Some((id, rest)) if id.bytes().all(|digit| digit.is_ascii_digit()) => (*id, rest),
            Some(_) => ("", &words[..]),
        };
        let reply = self
            .execute(words)
            .map_or_else(|why| format!("?{id} {why}\n\n"), |text| format!("={id} {text}\n\n"));
        out.write_all(reply.as_bytes()).map(|()| words != ["quit"])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;

    fn replies(script: &str) -> Vec<String> {
        let gtp = Gtp::new(SearchBot::new(Level::Intermediate), Go::default());
        super::super::run_script(gtp, script)
            .split_terminator("\n\n")
            .map(|reply| reply.trim().to_owned())
            .collect()
    }

    fn plays(transcript: &str) -> String {
        let moves = Reversi.parse_transcript(transcript).unwrap();
        moves
            .iter()
            .zip(["B", "WHITE"].iter().cycle())
            .map(|(square, colour)| format!("play {colour} {square}\n"))
            .collect()
    }

    #[test]
    fn overtime_is_used_when_the_main_time_runs_low() {
        let mut gtp = Gtp::new(SearchBot::new(Level::Intermediate), Go::default());
        gtp.execute(&["time_settings", "600", "5", "1"]).unwrap();
        assert_eq!(gtp.limits_now(0).time, Some(600_000));
        gtp.limits[0].time = Some(1000);
        assert_eq!([gtp.limits_now(0).time, gtp.limits_now(0).movetime], [None, Some(5000)]);
    }

    #[test]
    fn the_last_second_is_used_although_the_host_rounds_it_down() {
        let mut gtp = Gtp::new(SearchBot::new(Level::Beginner), Go::default());
        gtp.execute(&["time_settings", "1", "0", "0"]).unwrap();
        gtp.execute(&["genmove", "b"]).unwrap();
        let counted = gtp.limits_now(0).time.unwrap();
        gtp.execute(&["time_left", "b", "0", "0"]).unwrap();
        assert!((1..1000).contains(&counted));
        assert_eq!(gtp.limits_now(0).time, Some(counted));
    }

    #[test]
    fn a_pass_may_be_sent_asked_for_or_left_out() {
        for pass in ["play black PASS\n", "genmove b\n", ""] {
            let said = replies(&format!(
                "{}{pass}play w e3\nundo\n7 genmove w",
                plays("d3c3b3b2f5a3a1c1")
            ));
            assert!(said.iter().all(|reply| reply.starts_with('=')), "{said:?}");
            assert!(["=7 E3", "=7 F6"].contains(&said[said.len() - 1].as_str()));
        }
    }

    #[test]
    fn invalid_commands_get_gtp_errors_and_a_finished_game_gets_its_score() {
        let script = "\n# hello\nplay b a1\nplay w d3\nplay b pass\ngenmove w\nboardsize 10\nundo\nfinal_score\nplay b\nfly";
        let errors = [
            "illegal move",
            "illegal move",
            "illegal move",
            "wrong color",
            "unacceptable size",
            "cannot undo",
            "cannot score",
            "syntax error",
            "unknown command",
        ];
        assert_eq!(replies(script), errors.map(|why| format!("? {why}")));
        assert_eq!(
            replies(&format!("{}genmove w\nfinal_score", plays("d3c3b3d2e1d6d7e3f4")))[9..],
            ["= pass", "= B+64"]
        );
    }
}

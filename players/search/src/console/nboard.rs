//! The engine side of the NBoard protocol. Every search has a limit, so `ping` waits for the search
//! instead of aborting it.

use std::io::{self, Write};
use std::time::Instant;

use aireversi_games::reversi::files::ggf;
use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Position, Status};
use aireversi_protocol::Go;

use super::{Console, NAME};
use crate::SearchBot;

pub struct Nboard {
    bot: SearchBot,
    limits: Go,
    depth: Option<u32>,
    /// The current position. It is `None` from an invalid game or move until the next `set game`.
    position: Option<ReversiPosition>,
}

impl Nboard {
    pub fn new(bot: SearchBot, limits: Go) -> Self {
        Self { bot, limits, depth: None, position: Some(ReversiPosition::START) }
    }

    fn set_game(&mut self, game: &str) -> Option<()> {
        self.position = None;
        let imported = ggf::read(game).next()?.1.ok()??;
        let mut position = imported.start;
        for (_, played) in imported.turns() {
            match played {
                Some(played) => position.try_play(played).ok()?,
                None => position.pass(),
            }
        }
        // An imported game omits passes, so a pass at the very end is detected in the text.
        let last = game.rsplit('[').next()?.get(..2)?;
        self.position = imported
            .end()
            .ok()
            .map(|end| if last.eq_ignore_ascii_case("pa") { end } else { position });
        self.limits.time = ggf::seconds(game)
            .filter(|&seconds| seconds > 0)
            .map(|seconds| seconds.saturating_mul(1000));
        self.position.map(drop)
    }

    fn play(&mut self, written: &str) -> Option<()> {
        let mut position = self.position.take()?;
        let name = written.get(..2)?;
        let passes = matches!(position.status(), Status::MustPass(_));
        if passes {
            position.pass();
        }
        if !(passes && name.eq_ignore_ascii_case("pa")) {
            position.try_play(Reversi.parse_move(name)?).ok()?;
        }
        self.position = Some(position);
        Some(())
    }

    fn go(&mut self) -> String {
        let Some(position) = self.position.filter(|it| it.board().moves() != 0) else {
            return "=== PA".to_owned();
        };
        let started = Instant::now();
        let (chosen, found) = self.bot.think(&position, &self.limits, self.depth);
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
        let moves =
            self.position.map_or(Vec::new(), |it| self.bot.analyse(&it, &self.limits, self.depth));
        let lines = moves.iter().take(count).map(|one| {
            let depth = if one.exact { "100%".to_owned() } else { one.depth.to_string() };
            format!("search {} {:.2} 0 {depth}\n", one.square.name().to_uppercase(), one.score)
        });
        String::from_iter(lines) + "status"
    }
}

impl Console for Nboard {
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
            ["ping", number] => Some(format!("pong {number}")),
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
    fn it_passes_hints_and_does_not_play_its_own_move() {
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
}

//! Suggests to a player's author why the player seemed not to answer.

use aireversi_games::Game;
use aireversi_protocol::{Answer, Reply};

use super::connection::Undelivered;
use crate::plan::HumanDuration;

/// The hint for a player that has not answered and is waiting for more input, if no better hint is
/// found.
pub const WAITS_FOR_INPUT: &str = "print the reply on a line of its own, on standard output and without a prompt, and then flush the output";

/// Returns whether the line is a reply that the runner may be waiting for. `info` and `board` lines
/// do not count, because a player may print them while it thinks.
pub fn is_answer(line: &str) -> bool {
    !matches!(Reply::parse(line), None | Some(Reply::Info(_) | Reply::Answer(Answer::Board(_))))
}

/// Returns the likely reason why no answer arrived from a player that speaks the runner's own text
/// protocol. `replies` are the lines that it did send.
pub fn for_silence<'a>(
    game: &dyn Game,
    mut replies: impl Iterator<Item = &'a str>,
    undelivered: &Undelivered,
) -> Option<String> {
    if let Some(late_by) = undelivered.late_by {
        return Some(format!(
            "its answer came {} too late; make it faster, or allow more with --move",
            HumanDuration(late_by)
        ));
    }
    if let Some(hint) = replies.find_map(|line| misspelling_hint(game, line)) {
        return Some(hint);
    }
    if is_answer(&undelivered.unfinished_line) {
        return Some("its answer has no line break; end every line with \\n".to_owned());
    }
    let flush = "forgets to flush: use print(..., flush=True) in Python, or fflush(stdout) in C";
    undelivered.lines_after_close.iter().find(|line| is_answer(line)).map(|line| match Reply::parse(line) {
        Some(Reply::Hello(_)) => format!("`{line}` came only once its input was closed. Either it reads all input before it answers, or it {flush}"),
        _ => format!("`{line}` came after its time. Either it is too slow for this clock, or it {flush}"),
    })
}

/// Returns a hint if the line is not valid protocol but looks like an attempt at a reply.
pub fn misspelling_hint(game: &dyn Game, line: &str) -> Option<String> {
    if Reply::parse(line).is_some() {
        return None;
    }
    let meant = match *line.to_lowercase().split_whitespace().collect::<Vec<_>>() {
        [word] | ["move" | "move:" | "bestmove" | "play" | "=", word, ..]
            if game.parse_move(word).is_some() =>
        {
            format!("move {word}")
        }
        ["ready" | "readyok" | "ok"] => "ready".to_owned(),
        ["hello", ..] => "hello".to_owned(),
        ["?", ..] => {
            return Some(format!(
                "`{line}` looks like GTP; if so, use --protocol gtp, or protocol = \"gtp\" in its manifest"
            ));
        }
        [">" | ">>" | ">>>", ..] => {
            return Some(format!(
                "`{line}` begins with a prompt, and is ignored; read input without printing a prompt"
            ));
        }
        _ => return None,
    };
    Some(format!("it printed `{line}`, which is ignored; print `{meant}` instead"))
}

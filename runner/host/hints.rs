//! Likely causes of a player's silence, in the words that its author needs.

use aireversi_games::Game;
use aireversi_protocol::Reply;

use super::conversation::Undelivered;

/// Why a player that speaks the line protocol may have seemed not to answer.
pub fn for_silence<'a>(
    game: &dyn Game,
    mut replies: impl Iterator<Item = &'a str>,
    undelivered: &Undelivered,
) -> Option<String> {
    let is_answer = |line: &str| !matches!(Reply::parse(line), None | Some(Reply::Info(_)));
    if let Some(hint) = replies.find_map(|line| misspelt(game, line)) {
        return Some(hint);
    }
    if is_answer(&undelivered.unfinished_line) {
        return Some("its answer has no line break; end every line with \\n".to_owned());
    }
    undelivered.last_words.iter().find(|line| is_answer(line)).map(|line| {
        format!(
            "`{line}` came only after its input was closed. Unless it was just slow, it forgets to \
             flush: use print(..., flush=True) in Python, or fflush(stdout) in C"
        )
    })
}

fn misspelt(game: &dyn Game, line: &str) -> Option<String> {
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
        _ => return None,
    };
    Some(format!("it printed `{line}`, which is ignored; print `{meant}` instead"))
}

//! Writes a game's record as JSON. The bytes are those that `Serialize` gives, but a turn that has
//! only a move and a time is written with ready-made keys. In a run between fast players, serde
//! would otherwise spend 5% of the total time on escaping those keys.

use serde_json::to_writer;

use crate::arbiter::{GameRecord, MoveSource, Turn, TurnLog};

pub(super) fn write_game(line: &mut Vec<u8>, game: &GameRecord) -> serde_json::Result<()> {
    let GameRecord { result, turns, last_turn } = game;
    to_writer(&mut *line, result)?;
    // The other fields go into the same object, so its closing brace is removed.
    line.pop();
    line.extend_from_slice(br#","turns":["#);
    for (index, turn) in turns.iter().enumerate() {
        if index > 0 {
            line.push(b',');
        }
        write_turn(line, turn)?;
    }
    line.push(b']');
    if let Some(last_turn) = last_turn {
        line.extend_from_slice(br#","last_turn":"#);
        to_writer(&mut *line, last_turn)?;
    }
    line.push(b'}');
    Ok(())
}

fn write_turn(line: &mut Vec<u8>, turn: &Turn) -> serde_json::Result<()> {
    let Turn { played, by, log: TurnLog { ms, image, info, attempts } } = turn;
    match ms {
        Some(ms)
            if *by == MoveSource::Player
                && image.is_none()
                && info.is_empty()
                && attempts.is_empty() =>
        {
            line.extend_from_slice(br#"{"move":"#);
            to_writer(&mut *line, played)?;
            line.extend_from_slice(br#","by":"player","ms":"#);
            to_writer(&mut *line, ms)?;
            line.push(b'}');
            Ok(())
        }
        _ => to_writer(line, turn),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_bytes_are_those_of_the_derived_serializer() {
        let turns = [
            json!({ "move": "d3", "by": "player", "ms": 12 }),
            json!({ "move": "c3", "by": "opening" }),
            json!({ "move": "\"", "by": "player", "ms": 0 }),
            json!({ "move": "c4", "by": "fallback", "ms": 1 }),
            json!({ "move": "c5", "by": "player", "ms": 1, "image": "images/a.png" }),
            json!({ "move": "c6", "by": "player", "ms": 1, "info": { "depth": 3 } }),
            json!({ "move": "c7", "by": "player", "ms": 1, "attempts": [{ "verdict": "legal", "ms": 1 }] }),
        ];
        for count in 0..=turns.len() {
            let game: GameRecord = serde_json::from_value(json!({
                "id": 3, "players": ["a", "b"], "transcript": "d3", "score": [4, 1], "end": "resign",
                "turns": turns[..count], "last_turn": (count % 2 == 1).then(|| json!({ "ms": 5 })),
            }))
            .unwrap();
            let mut line = Vec::new();
            write_game(&mut line, &game).unwrap();
            assert_eq!(String::from_utf8(line).unwrap(), serde_json::to_string(&game).unwrap());
        }
    }
}

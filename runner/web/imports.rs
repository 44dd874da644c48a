//! Reads and reviews the games that are pasted or dropped on the page. They are not saved.

use std::path::Path;

use aireversi_games::{Game, Status};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::finished_game::analysis;
use crate::assess::Grades;
use crate::config::{GivenGame, Located, game_named};
use crate::diagnostic::Diagnostic;
use crate::plan::Opening;
use crate::report::Frame;
use crate::report::review::PlayedTurn;
use crate::text::{printable, shortened};

/// The size limit of a pasted text or a dropped file. `app/start_choice.js` has the same.
const MAX_FILE_MIB: usize = 1;
/// A request holds the file in Base64, which is a third longer.
pub const MAX_REQUEST_BYTES: usize = (2 * MAX_FILE_MIB) << 20;
const MAX_LISTED_GAMES: usize = 500;
const MAX_NAME_BYTES: usize = 80;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImportRequest {
    game: String,
    /// The file's name, which tells its format. No file of this name is opened.
    name: String,
    base64: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    game: String,
    opening: Opening,
}

fn game_of(name: String) -> Result<&'static dyn Game, Diagnostic> {
    game_named(&Located::unlocated(name))
}

/// Returns `Imported` of `app/types.d.ts`.
pub fn import(ImportRequest { game, name, base64 }: ImportRequest) -> anyhow::Result<Value> {
    let name = printable(&name);
    let bytes =
        BASE64_STANDARD.decode(base64).map_err(|error| Diagnostic::new(error.to_string()))?;
    if bytes.len() > MAX_FILE_MIB << 20 {
        let cause = format!("{name} is larger than the limit of {MAX_FILE_MIB} MiB");
        return Err(Diagnostic::new(cause).fix("use `aireversi-tour play --from`").into());
    }
    let games = GivenGame::read_all(game_of(game)?, Path::new(&name), bytes)?;
    let describe = |given: &GivenGame| {
        let names = given
            .players
            .each_ref()
            .map(|name| Some(printable(&shortened(name.as_ref()?, MAX_NAME_BYTES))));
        json!({
            "opening": given.opening(), "players": names, "moves": given.moves.len(),
            "position": given.last_position().to_string(), "is_over": given.is_over(),
        })
    };
    let listed = Vec::from_iter(games.iter().take(MAX_LISTED_GAMES).map(describe));
    Ok(json!({ "games": listed, "count": games.len() }))
}

/// Returns `ImportedReview` of `app/types.d.ts`.
pub fn review(ReviewRequest { game, opening }: ReviewRequest) -> anyhow::Result<Value> {
    let game = game_of(game)?;
    let given = GivenGame::of_opening(game, &opening)?;
    let mut turns =
        PlayedTurn::of_moves(0, &mut *given.first_position(), &given.moves, game.sides())?;
    let mut frames = Vec::new();
    for turn in &turns {
        let mut frame = json!(Frame::last(&*game.parse_position(&turn.position)?));
        frame["side"] = json!(game.sides()[turn.seat]);
        frame["move"] = json!(turn.played.map(|played| played.name()));
        frame["by"] = json!(turn.by);
        frames.push(frame);
    }
    let last = given.last_position();
    frames.push(json!(Frame::last(&*last)));
    // The last position of an unfinished game is graded too, as that of a turn without a move.
    if let Status::ToMove(seat) = last.status() {
        turns.push(PlayedTurn::at(0, &*last, seat, game.sides()[seat]));
    }
    let seats = Vec::from_iter(game.sides().iter().map(|&side| (side, false)));
    let analysis = analysis(game, &turns, &seats, Grades::load(&[] as &[&Path], game));
    let start = given.opening().start;
    Ok(
        json!({ "frames": frames, "analysis": analysis, "start": start, "is_over": given.is_over() }),
    )
}

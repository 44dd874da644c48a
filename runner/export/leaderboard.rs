//! Exports a leaderboard as CSV. A player has one row for its games, and one for its probes.

use serde_json::{Value, json};

use super::spreadsheet::cell;
use crate::report::Leaderboard;

/// Each column, with the place of its value in a player's JSON.
const COLUMNS: [(&str, &str); 26] = [
    ("from", "/from"),
    ("rank", "/rank"),
    ("player", "/name"),
    ("aids", "/aids"),
    ("elo", "/rating/elo"),
    ("elo_low", "/rating/elo_low"),
    ("elo_high", "/rating/elo_high"),
    ("games", "/games"),
    ("positions", "/playing/turns"),
    ("legal_at_once", "/playing/first_legal/rate"),
    ("legal_at_once_low", "/playing/first_legal/rate_low"),
    ("legal_at_once_high", "/playing/first_legal/rate_high"),
    ("legal_by_chance", "/playing/first_legal/chance"),
    ("loss", "/loss/mean"),
    ("loss_low", "/loss/low"),
    ("loss_high", "/loss/high"),
    ("random_loss", "/loss/chance"),
    ("plays_like", "/plays_like/level"),
    ("plays_like_low", "/plays_like/low"),
    ("plays_like_high", "/plays_like/high"),
    ("seconds_per_move", "/seconds_per_move/mean"),
    ("seconds_per_move_low", "/seconds_per_move/low"),
    ("seconds_per_move_high", "/seconds_per_move/high"),
    ("cost_per_move", "/cost_per_move/mean"),
    ("cost_per_move_low", "/cost_per_move/low"),
    ("cost_per_move_high", "/cost_per_move/high"),
];

/// Returns the file, without the columns that no row has a value for.
pub fn leaderboard_csv(leaderboard: &Leaderboard) -> anyhow::Result<Vec<u8>> {
    let rated = leaderboard.rated_players().into_iter().map(|player| ("games", json!(player)));
    let probed = leaderboard.probed_players().iter().map(|player| ("probes", json!(player)));
    let rows = rated.zip(1..).chain(probed.zip(1..)).map(|((from, mut row), rank)| {
        row["from"] = from.into();
        row["rank"] = json!(rank);
        if let Some(aids) = row["aids"].as_array() {
            row["aids"] = Vec::from_iter(aids.iter().filter_map(Value::as_str)).join(", ").into();
        }
        row
    });
    let rows = Vec::from_iter(rows);
    let text = |row: &Value, place| row.pointer(place).map(cell).unwrap_or_default();
    let is_used = |(_, place): &(_, _)| rows.iter().any(|row| !text(row, *place).is_empty());
    let columns = Vec::from_iter(COLUMNS.into_iter().filter(is_used));
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.iter().map(|(title, _)| title))?;
    for row in &rows {
        writer.write_record(columns.iter().map(|(_, place)| text(row, place)))?;
    }
    Ok(writer.into_inner()?)
}

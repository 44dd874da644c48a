//! Tells from the record whether a run was given up because all replies of a model were cut off.

use std::path::Path;

use aireversi_protocol::Answer;
use serde_json::Value;

use super::games::GAMES_FILE;
use super::lines::read_lines;
use super::recorder::{journal_ids, read_journal};
use super::trials::TRIALS_FILE;
use super::{History, history::PlayerHistory};
use crate::arbiter::{JournalEntry, Response};

/// The supervisor stops a run after this many replies, if all were cut off and held no answer.
pub const MAX_CUT_OFF_REPLIES: u32 = 10;

/// Returns whether a model's token limit has stopped the run, which it would then do again.
pub fn is_stopped_by_cut_offs(folder: &Path) -> anyhow::Result<bool> {
    let is_hopeless =
        |it: &PlayerHistory| it.cut_off_replies == it.replies && it.replies >= MAX_CUT_OFF_REPLIES;
    if !History::read(&[folder.to_owned()])?.players().any(is_hopeless) {
        return Ok(false);
    }
    // The log of requests does not say whether a reply held an answer before it was cut off.
    let mut has_answer = false;
    for id in journal_ids(folder) {
        has_answer |= read_journal(folder, id)?.iter().any(|entry| match entry {
            JournalEntry::Answer(Response { answer: Answer::Unreadable(_), .. }) => false,
            JournalEntry::Answer(it) => it.info.get("cut_off") == Some(&Value::Bool(true)),
            JournalEntry::Help { .. } => false,
        });
    }
    // Games and trials hold their attempts in different places, so any object may be one.
    for path in [GAMES_FILE, TRIALS_FILE].map(|file| folder.join(file)) {
        read_lines(&path, "delete that line", |line: Value, _| {
            has_answer |= has_cut_off_move(&line);
            Ok(())
        })?;
    }
    Ok(!has_answer)
}

fn has_cut_off_move(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            (value["cut_off"] == true && value["verdict"] != "unreadable")
                || fields.values().any(has_cut_off_move)
        }
        Value::Array(items) => items.iter().any(has_cut_off_move),
        _ => false,
    }
}

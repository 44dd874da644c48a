//! Writes the log of requests to models, in such a way that none is missing from it even if the
//! runner is killed.
//!
//! A request is added to `requests.jsonl` when it ends. Before it is sent, it is also added to
//! `sent.jsonl`, which is removed whenever no request is in progress. When a run is resumed, each
//! request that is only in `sent.jsonl` is added to the log as cancelled, with an assumed cost.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::lines::SyncedLines;
use super::requests::{FIX, REQUESTS_FILE};
use super::{History, RequestRecord};
use crate::process::TrackedPath;

const SENT_FILE: &str = "sent.jsonl";

pub struct RequestLog(Mutex<Files>);

struct Files {
    ended: SyncedLines,
    sent: SyncedLines,
    open_requests: usize,
}

impl RequestLog {
    /// Opens the log of a run, and returns the history of the requests that the run has made.
    pub fn open(run: &TrackedPath) -> anyhow::Result<(Self, History)> {
        let files = Files {
            ended: SyncedLines::at(run.join(REQUESTS_FILE)),
            sent: SyncedLines::at(run.join(SENT_FILE)),
            open_requests: 0,
        };
        let key = |record: &RequestRecord| (record.sent, record.player.clone(), record.game);
        let mut lost = BTreeMap::new();
        files.sent.read_and_repair(FIX, |record| _ = lost.insert(key(&record), record))?;
        let mut history = History::default();
        files.ended.read_and_repair(FIX, |record| {
            lost.remove(&key(&record));
            history.add(&record);
        })?;
        for mut record in lost.into_values() {
            // The cost is assumed to be that of the player's most expensive request so far.
            let peak = history.of(&record.player).map(|it| it.peak).unwrap_or_default();
            peak.fill_in(&mut record.usage);
            files.ended.append(&record)?;
            history.add(&record);
        }
        files.remove_sent_if_idle();
        Ok((Self(Mutex::new(files)), history))
    }

    /// Saves a request that is about to be sent. `record` is what the log will say about it if
    /// `end` is never called.
    pub fn begin(&self, record: &RequestRecord) -> anyhow::Result<()> {
        let mut files = self.0.lock().unwrap();
        files.sent.append(record)?;
        files.open_requests += 1;
        Ok(())
    }

    /// Saves the result of a request that was passed to `begin`.
    pub fn end(&self, record: &RequestRecord) -> anyhow::Result<()> {
        let mut files = self.0.lock().unwrap();
        files.ended.append(record)?;
        files.open_requests -= 1;
        files.remove_sent_if_idle();
        Ok(())
    }
}

impl Files {
    fn remove_sent_if_idle(&self) {
        if self.open_requests == 0 {
            // A file that is left over does no harm, because all its requests are in the log.
            let _ = self.sent.remove();
        }
    }
}

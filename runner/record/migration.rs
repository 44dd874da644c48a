//! Upgrades a run folder from version 0.1.0, so that the run can be resumed. Reading the results of
//! an old folder needs no upgrade.
//!
//! Version 0.1.0 wrote no `requests.jsonl`, and cut replies off at 512 tokens by default. It also
//! parsed some replies as a different move than this version does.

use std::path::Path;

use aireversi_chat::{Completion, Finish, Metadata, Served};
use aireversi_protocol::Answer;
use aireversi_vision::{Prompt, REVISION, read_move};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::requests::REQUESTS_FILE;
use super::run_file::write_run_spec;
use super::trials::read_trials;
use super::{
    Outcome, Purpose, ReplayStep, RequestRecord, Usage, journal_ids, read_games, read_journal,
    write_atomically,
};
use crate::arbiter::{GameRecord, JournalEntry, TurnLog};
use crate::plan::{PlayerSpec, RunSpec, V0_1_MAX_TOKENS};
use crate::schedule::Schedule;
use crate::text::counted;

/// A model's reply as it is stored in the run folder.
struct SavedReply {
    /// The player's name. This is `None` for a reply from a journal (the saved answers of an
    /// unfinished game), because a journal does not store names.
    player: Option<String>,
    game: u64,
    /// The move that was parsed from the reply when it was saved, or `None` if it was unreadable.
    chosen: Option<String>,
    /// Whether the reply is a transcription of the board, and not a move.
    is_board: bool,
    info: Map<String, Value>,
}

/// Upgrades the folder if it needs that, and returns its spec. The caller must hold the folder's
/// lock.
pub(super) fn migrate(folder: &Path, mut run_spec: RunSpec) -> anyhow::Result<RunSpec> {
    let is_old = PlayerSpec::is_v0_1_vision_player;
    let lacks_requests = run_spec.has_model() && !folder.join(REQUESTS_FILE).exists();
    if !lacks_requests && !run_spec.players().iter().any(is_old) {
        return Ok(run_spec);
    }
    // A run that this version cannot continue must stay usable by the version that began it.
    if run_spec.needs_other_version() {
        return Ok(run_spec);
    }
    let replies = saved_replies(folder, &run_spec)?;
    let old_players = Vec::from_iter(run_spec.players().iter().filter(|player| is_old(player)));
    let changed = replies.iter().filter(|reply| reply.is_read_differently(&old_players)).count();
    if changed > 0 {
        // The players keep their old revision (the version number of the bundled program that asks
        // a model), so resuming the run will be refused instead of mixing results from two parsers.
        let changed = counted(changed as u64, "saved answer");
        tracing::warn!("this version would read {changed} of the run differently");
        return Ok(run_spec);
    }
    if lacks_requests {
        let requests = replies.iter().filter_map(SavedReply::request);
        let lines = requests.map(|request| serde_json::json!(request).to_string() + "\n");
        write_atomically(&folder.join(REQUESTS_FILE), String::from_iter(lines))?;
    }
    // If the old token limit has affected the results so far, it must apply to the rest of the run
    // too.
    let was_cut_off = replies.iter().any(|reply| reply.completion().metadata.finish.is_cut_off());
    for player in run_spec.players_mut().iter_mut().filter(|player| is_old(player)) {
        player.fingerprint.revision = Some(REVISION);
        if was_cut_off {
            player.options.entry("max_tokens").or_insert(V0_1_MAX_TOKENS.into());
        }
    }
    write_run_spec(folder, &run_spec)?;
    Ok(run_spec)
}

fn saved_replies(folder: &Path, run_spec: &RunSpec) -> anyhow::Result<Vec<SavedReply>> {
    let mut replies = Vec::new();
    let mut add = |step: &ReplayStep| {
        let TurnLog { attempts, info, .. } = step.log;
        let reply = |chosen, is_board, info: &Map<_, _>| SavedReply {
            player: Some(step.player.name.clone()),
            game: step.id,
            chosen,
            is_board,
            info: info.clone(),
        };
        if step.player.model.is_some() {
            replies.extend(attempts.iter().map(|it| reply(it.attempted.clone(), false, &it.info)));
            // A model's replies with a move are all in `attempts`. So if the turn has its own
            // `info`, that is a reply in which the model wrote down the board.
            replies.extend((!info.is_empty()).then(|| reply(None, true, info)));
        }
        Ok(())
    };
    match run_spec {
        RunSpec::Tournament(plan) => {
            let schedule = Schedule::of(plan);
            read_games(folder, plan, |game: GameRecord, _| {
                ReplayStep::each_of_game(plan, &schedule, &game, &mut add).map(drop)
            })?
        }
        RunSpec::Probe(probe) => read_trials(folder, probe, |_, trial, _| {
            ReplayStep::of_trial(probe, &trial, &mut add)?
        })?,
    };
    for game in journal_ids(folder) {
        let answers = read_journal(folder, game)?.into_iter().filter_map(|entry| match entry {
            JournalEntry::Answer(response) => Some(response),
            JournalEntry::Help { .. } => None,
        });
        replies.extend(answers.map(|response| SavedReply {
            player: None,
            game,
            is_board: matches!(response.answer, Answer::Board(_)),
            chosen: if let Answer::Move(chosen) = response.answer { Some(chosen) } else { None },
            info: response.info,
        }));
    }
    Ok(replies)
}

impl SavedReply {
    fn text(&self, key: &str) -> Option<String> {
        self.info.get(key)?.as_str().map(str::to_owned)
    }

    fn completion(&self) -> Completion {
        let is_cut_off = self.info.get("cut_off").is_some_and(|value| value == true);
        let tokens =
            self.info.get("tokens").and_then(|tokens| Deserialize::deserialize(tokens).ok());
        Completion {
            content: self.text("reply").unwrap_or_default(),
            reasoning: self.text("reasoning").unwrap_or_default(),
            metadata: Metadata {
                finish: if is_cut_off { Finish::Length } else { Finish::Stop },
                tokens: tokens.unwrap_or_default(),
                ..Metadata::default()
            },
        }
    }

    /// Returns whether this version would parse the reply differently. Only replies that went
    /// through the vision player (the bundled program that asks a model) are checked. They are
    /// recognised by the key `strict` in their `info`.
    fn is_read_differently(&self, old_players: &[&PlayerSpec]) -> bool {
        let candidates = old_players
            .iter()
            .filter(|it| self.player.as_ref().is_none_or(|name| *name == it.name));
        let readings = Vec::from_iter(candidates.filter_map(|player| {
            let prompt: Prompt = serde_json::from_str(player.option("prompt")?).ok()?;
            Some(
                read_move(
                    &prompt.answer,
                    &self.completion(),
                    player.option("strict") == Some("true"),
                )
                .ok(),
            )
        }));
        !self.is_board
            && self.info.contains_key("strict")
            && !readings.is_empty()
            && !readings.contains(&self.chosen)
    }

    /// Reconstructs the line of `requests.jsonl` for this reply. Returns `None` if the player is
    /// unknown.
    fn request(&self) -> Option<RequestRecord> {
        let completion = self.completion();
        Some(RequestRecord {
            sent: None,
            expects_thinking: false,
            passed_image_check: false,
            time: jiff::Timestamp::now(),
            player: self.player.clone()?,
            game: Some(self.game),
            purpose: Purpose::Question,
            outcome: Outcome::of(completion.metadata.finish),
            usage: Usage::of_request(Some(&completion.metadata), 0, false, None),
            thinking: !completion.thoughts().is_empty(),
            served: Served::default(),
            weights: None,
            constraint: self.text("constraint"),
            unsupported: Default::default(),
        })
    }
}

//! Estimates the minimum and maximum number of requests to models that a run would make, for
//! `--dry-run`. A run is a tournament of games, or a probe, which consists of trials (questions
//! about fixed positions).

use std::fmt;

use aireversi_games::replay;
use serde::Serialize;

use crate::plan::{PlayerSpec, RunSpec, first_position};
use crate::schedule::{IdSet, RunSchedule, ScheduledGame};
use crate::terminal::plain_table;
use crate::text::counted;

/// The most test requests that it takes to find a constraint, which is a way to make the server
/// force replies into JSON. There is one request for each form of constraint, and one without any.
const MAX_CONSTRAINT_TESTS: u64 = 4;

#[derive(Serialize)]
pub struct Estimate {
    /// The number of games or trials that are left to play.
    remaining: u64,
    #[serde(flatten)]
    total: RequestRange,
    players: Vec<PlayerEstimate>,
    #[serde(skip)]
    unit: &'static str,
}

#[derive(Serialize)]
struct PlayerEstimate {
    name: String,
    #[serde(flatten)]
    requests: RequestRange,
}

#[derive(Clone, Copy, Default, Serialize)]
struct RequestRange {
    fewest_requests: u64,
    most_requests: u64,
}

impl RequestRange {
    fn add(&mut self, fewest: u64, most: u64) {
        self.fewest_requests += fewest;
        self.most_requests += most;
    }
}

impl Estimate {
    /// Estimates the requests for the rest of a run. `finished` holds the ids that are already
    /// recorded.
    pub fn of(run_spec: &RunSpec, finished: &IdSet) -> anyhow::Result<Self> {
        let schedule = RunSchedule::of(run_spec);
        let remaining = schedule.total().saturating_sub(finished.count());
        let models = Vec::from_iter(run_spec.players().iter().filter(|it| it.model.is_some()));
        let mut players =
            Vec::from_iter(models.iter().enumerate().map(|(index, player)| PlayerEstimate {
                name: player.name.clone(),
                requests: if remaining > 0 {
                    start_up_requests(player, &models[..index])
                } else {
                    RequestRange::default()
                },
            }));
        let has_models = !models.is_empty();
        let mut last_player = None;
        let ids = schedule.order().take_while(|_| has_models).filter(|&id| !finished.contains(id));
        // A run that rates a player plays only some of its ids, but any of them costs the same.
        for id in ids.take(remaining as usize) {
            let scheduled = schedule.scheduled(id)?;
            let is_new_player = scheduled
                .trial_key
                .is_some_and(|it| last_player.replace(it.player) != Some(it.player));
            for spec in scheduled.seats.iter().map(|seat| seat.spec) {
                let Some(player) = players.iter_mut().find(|it| it.name == spec.name) else {
                    continue;
                };
                add_questions(&mut player.requests, run_spec, &scheduled, spec)?;
                // In a probe, a server that the runner manages is restarted each time the player
                // changes. Checking its health then takes one or two requests.
                if is_new_player && spec.model.as_ref().is_some_and(|model| model.is_managed()) {
                    player.requests.add(1, 2);
                }
            }
        }
        let mut total = RequestRange::default();
        players
            .iter()
            .for_each(|it| total.add(it.requests.fewest_requests, it.requests.most_requests));
        Ok(Self { remaining, total, players, unit: run_spec.unit() })
    }
}

/// Counts a player's requests before the first game: the checks of its server's health, the tests
/// that find a constraint, and one question about a test board (an unscored position that checks
/// the player's set-up). `earlier` holds the players that have already been counted, because a
/// shared server is checked only once.
fn start_up_requests(player: &PlayerSpec, earlier: &[&PlayerSpec]) -> RequestRange {
    let shares_server = |other: &&PlayerSpec| {
        other
            .model
            .as_ref()
            .zip(player.model.as_ref())
            .is_some_and(|(a, b)| a.shares_server_with(b))
    };
    let is_first = !earlier.iter().any(shares_server);
    // The bundled vision player may ask about the test board a second time, without the constraint.
    let most_requests = 1 + u64::from(player.is_vision_player());
    let mut requests = RequestRange { fewest_requests: 1, most_requests };
    // One health check uses text. A second uses a picture, if any player that shares the server is
    // shown pictures.
    if is_first {
        requests.add(1 + u64::from(player.view.is_some()), 2);
    }
    if player.is_vision_player() && player.option("constraint").is_none() {
        requests.add(is_first.into(), MAX_CONSTRAINT_TESTS);
    }
    requests
}

fn add_questions(
    requests: &mut RequestRange,
    run_spec: &RunSpec,
    scheduled: &ScheduledGame,
    player: &PlayerSpec,
) -> anyhow::Result<()> {
    let attempts = u64::from(player.attempts);
    // A local server may get one health check after each turn in which it was sent a picture.
    let is_local = player.model.as_ref().is_some_and(|model| !model.is_hosted());
    let checks = u64::from(is_local && player.view.is_some());
    match scheduled.trial_key {
        Some(trial_key) if !trial_key.task.asks_for_move() => requests.add(1, 1 + checks),
        Some(_) => requests.add(1, attempts + checks),
        None => {
            let mut position =
                first_position(run_spec.game(), scheduled.start, scheduled.game_seed)?;
            replay(&mut *position, &scheduled.opening)?;
            let turns = run_spec.game().turns_left(&*position, scheduled.max_turns);
            requests.add(*turns.start(), turns.end() * (attempts + checks));
        }
    }
    Ok(())
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let remaining = counted(self.remaining, self.unit);
        let RequestRange { fewest_requests, most_requests } = self.total;
        if most_requests == 0 {
            return write!(f, "Playing {remaining} would make no request to a model.");
        }
        let header = ["Player", "Fewest requests", "Most requests"].map(String::from).into();
        let rows = self.players.iter().map(|PlayerEstimate { name, requests }| {
            vec![
                name.clone(),
                requests.fewest_requests.to_string(),
                requests.most_requests.to_string(),
            ]
        });
        writeln!(f, "{}\n", plain_table(header, rows, 1))?;
        writeln!(
            f,
            "Playing {remaining} would make {fewest_requests} to {most_requests} requests. Nothing was sent."
        )?;
        write!(
            f,
            "The fewest are made if every first answer is legal, and the most if every attempt is used. Outages add more"
        )?;
        f.write_str(if self.unit == "game" {
            ", and a game that ends early makes fewer."
        } else {
            "."
        })
    }
}

//! Tracks what each model is doing right now, for display in the terminal and the browser.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use aireversi_chat::Progress;
use serde::Serialize;

use super::Caller;
use crate::plan::HumanDuration;
use crate::record::Purpose;
use crate::terminal::StatusLine;
use crate::text::counted;

/// How often the status line and the [`ActivityHook`] are updated.
const REFRESH_INTERVAL: Duration = Duration::from_millis(250);

/// An activity is shown in the terminal only once it is this old, to avoid flicker.
const MIN_SHOWN_AGE: Duration = Duration::from_secs(2);

/// How often the oldest activity is logged if there is no terminal to show a status line.
const LOG_INTERVAL: Duration = Duration::from_secs(60);
/// An activity is logged only once it has lasted this long.
const MIN_LOGGED_AGE: Duration = Duration::from_secs(5);

/// A callback that receives all current activities whenever they have changed.
pub type ActivityHook = Box<dyn Fn(&[Activity]) + Send + Sync>;

/// One operation in progress: a model server that is starting, or a request to a model.
#[derive(Clone, PartialEq, Serialize)]
pub struct Activity {
    pub player: String,
    /// The id of the game or trial (one question about a fixed position) that is waiting for this
    /// activity. It is `None` for work that is done before the first game or trial.
    pub game: Option<u64>,
    pub purpose: Purpose,
    pub phase: Phase,
    /// The number of tokens that the model has written so far.
    pub tokens: u64,
    #[serde(skip)]
    pub since: Instant,
}

/// The stage that an activity has reached.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// llama-server is downloading the model from Hugging Face, or is loading a copy that it
    /// downloaded earlier. The runner cannot distinguish the two.
    Downloading,
    Loading,
    /// No token has arrived yet. The server is reading the prompt, or the model is thinking
    /// and its server does not stream the thoughts.
    Waiting,
    Thinking,
    Answering,
}

/// The list of all activities in progress, which every server of a run shares.
pub struct ActivityList {
    state: Mutex<State>,
    on_change: Option<ActivityHook>,
}

#[derive(Default)]
struct State {
    /// The activities by id. Ids are assigned in increasing order, so the oldest activity is first.
    activities: BTreeMap<u64, Activity>,
    next_id: u64,
    /// The activities that were last passed to the hook.
    published: Vec<Activity>,
    status_line: StatusLine,
    last_logged: Option<Instant>,
}

/// Keeps an activity on the list until the guard is dropped.
pub struct ActivityGuard<'a> {
    list: &'a ActivityList,
    id: u64,
}

impl ActivityList {
    pub fn new(on_change: Option<ActivityHook>) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), on_change })
    }

    /// Starts a task on the current event loop that regularly displays the activities. The task
    /// ends when the list is dropped.
    pub fn keep_refreshing(self: &Arc<Self>) {
        let list = Arc::downgrade(self);
        tokio::spawn(async move {
            while list.upgrade().inspect(|list| list.refresh()).is_some() {
                tokio::time::sleep(REFRESH_INTERVAL).await;
            }
        });
    }

    pub fn begin(&self, caller: &Caller, phase: Phase) -> ActivityGuard<'_> {
        let activity = Activity {
            player: caller.player.to_owned(),
            game: caller.game,
            purpose: caller.purpose,
            phase,
            tokens: 0,
            since: Instant::now(),
        };
        let mut state = self.state.lock().unwrap();
        let id = state.next_id;
        state.next_id += 1;
        state.activities.insert(id, activity);
        ActivityGuard { list: self, id }
    }

    pub fn any(&self, condition: impl Fn(&Activity) -> bool) -> bool {
        self.state.lock().unwrap().activities.values().any(condition)
    }

    fn refresh(&self) {
        let mut state = self.state.lock().unwrap();
        let activities = Vec::from_iter(state.activities.values().cloned());
        let summary = |min_age| {
            let oldest = activities.first().filter(|it| it.since.elapsed() >= min_age)?;
            Some(match activities.len() as u64 - 1 {
                0 => oldest.to_string(),
                others => format!("{oldest}, and {} open", counted(others, "more request")),
            })
        };
        if StatusLine::is_available() {
            state.status_line.set(summary(MIN_SHOWN_AGE));
        } else if state.last_logged.is_none_or(|last| last.elapsed() >= LOG_INTERVAL)
            && let Some(summary) = summary(MIN_LOGGED_AGE)
        {
            tracing::info!("{summary}");
            state.last_logged = Some(Instant::now());
        }
        if let Some(on_change) = self.on_change.as_ref().filter(|_| activities != state.published) {
            on_change(&activities);
            state.published = activities;
        }
    }
}

impl ActivityGuard<'_> {
    pub fn update(&self, progress: Progress) {
        let mut state = self.list.state.lock().unwrap();
        let activity = state.activities.get_mut(&self.id).expect("only its guard removes it");
        activity.phase = if progress.thinking { Phase::Thinking } else { Phase::Answering };
        activity.tokens = progress.tokens;
    }

    pub fn tokens(&self) -> u64 {
        self.list.state.lock().unwrap().activities[&self.id].tokens
    }
}

impl Drop for ActivityGuard<'_> {
    /// Clears the status line without waiting for the next refresh, because the terminal may
    /// print a game position next.
    fn drop(&mut self) {
        let mut state = self.list.state.lock().unwrap();
        state.activities.remove(&self.id);
        if state.activities.is_empty() {
            state.status_line.set(None);
        }
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let elapsed = HumanDuration(Duration::from_secs(self.since.elapsed().as_secs()));
        let tokens = counted(self.tokens, "token");
        // Besides real questions, a model gets an unscored test board before the first game, health
        // probes that show whether its server works, and constraint trials that show whether the
        // server can force a reply into JSON.
        let task = match self.purpose {
            Purpose::Question => "",
            Purpose::Warmup => " (test board)",
            Purpose::Health => " (health probe)",
            Purpose::Constraint => " (constraint trial)",
        };
        write!(f, "{} ", self.player)?;
        match self.phase {
            Phase::Downloading => write!(f, "is downloading or loading: {elapsed}"),
            Phase::Loading => write!(f, "is loading: {elapsed}"),
            Phase::Waiting => write!(f, "has sent no token yet{task}: {elapsed}"),
            Phase::Thinking => write!(f, "is thinking{task}: {tokens} in {elapsed}"),
            Phase::Answering => write!(f, "is answering{task}: {tokens} in {elapsed}"),
        }
    }
}

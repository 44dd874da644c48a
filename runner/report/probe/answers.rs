//! Holds the answers of players to the same positions, and assesses the players from them.

use std::collections::{BTreeMap, BTreeSet};

use aireversi_games::{Game, Move};

use crate::arbiter::Trial;
use crate::assess::{
    BoardReading, Comparison, ControlSet, Diagnosis, Evidence, Expense, Grades, Listing, Loss,
    MoveList, Playing, PlaysLike, Reading, Scores, Turn, compare,
};
use crate::plan::{PlayerSpec, Task};
use crate::report::assessment::{Assessment, ControlResults, Headline};
use crate::report::same_moves::{MIN_SAME_POSITIONS, SameMoves};
use crate::stats::InterimLooks;

/// One player's answers to one task, by position.
#[derive(Clone, Default)]
pub struct Series(pub BTreeMap<usize, Answer>);

#[derive(Clone)]
pub struct Answer {
    /// The position, and the player's attempts if the task asks for a move.
    pub turn: Turn,
    /// The cost of the answer in US dollars, if it is known.
    cost: Option<f64>,
    read: Option<String>,
    listed: Option<Vec<String>>,
    /// The crash, timeout or error that ended the trial.
    pub fault: Option<String>,
}

/// The answers of several players to the same positions.
pub struct Answers {
    pub game: &'static dyn Game,
    pub players: Vec<PlayerSpec>,
    /// The answers of each player to each task.
    pub series: Vec<[Series; Task::ALL.len()]>,
    pub positions: usize,
    /// Whether the positions come from the user's file, instead of being sampled.
    pub own_positions: bool,
    /// Whether to name the first step at which each player fails.
    pub is_diagnosis: bool,
    pub looks: InterimLooks,
}

impl Answer {
    pub fn new(turn: Turn, cost: Option<f64>, Trial { read, listed, fault, .. }: Trial) -> Self {
        Self { turn, cost, read, listed, fault }
    }
}

impl Series {
    /// Drops the answers after the first unanswered position, and returns how many were dropped. A
    /// trial in which the player finds no legal move uses all its attempts and takes longest, so
    /// the trials that finish early are biased towards success. A position that was postponed
    /// because of a server failure does not count as a gap.
    pub fn drop_after_first_gap(&mut self, postponed: &BTreeSet<usize>) -> usize {
        let gap = (0..).find(|at| !self.0.contains_key(at) && !postponed.contains(at));
        self.0.split_off(&gap.unwrap_or_default()).len()
    }

    fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.0.values().map(|answer| &answer.turn)
    }

    /// Returns the answers that were not lost to a fault, each with its position.
    fn given(&self) -> impl Iterator<Item = (usize, &Answer)> {
        self.0.iter().filter(|(_, it)| it.fault.is_none()).map(|(&position, it)| (position, it))
    }

    /// Returns whether two players named the same moves in every position that both have answered.
    /// They must have named a move in at least `MIN_SAME_POSITIONS` of those.
    fn has_same_moves(&self, other: &Self) -> bool {
        fn named(answer: &Answer) -> impl Iterator<Item = Option<&str>> {
            answer.turn.answers.iter().map(|answer| Some(&*answer.action.as_ref()?.word))
        }
        let mut compared = 0;
        for (position, ours) in &self.0 {
            let Some(theirs) = other.0.get(position) else { continue };
            if !named(ours).eq(named(theirs)) {
                return false;
            }
            compared += usize::from(named(ours).any(|word| word.is_some()));
        }
        compared >= MIN_SAME_POSITIONS
    }
}

impl Answers {
    /// Grades every position in which a move was asked for. Call this before the other methods.
    pub fn grade(&self, grades: &mut Grades) {
        if !self.game.info().hides_legal_moves {
            // The sight test of such a game grades its control positions anew each time.
            grades.require_current();
        }
        let turns = || {
            let all = self.series.iter().flat_map(|tasks| tasks.iter().zip(Task::ALL));
            all.filter(|(_, task)| task.asks_for_move()).flat_map(|(series, _)| series.turns())
        };
        turns().for_each(|turn| grades.require(&turn.position));
        grades.add(turns().map(|turn| turn.position.clone()));
    }

    /// Puts the players in the order of their losses.
    pub fn sort_best_first(&mut self, grades: &Grades) {
        let loss =
            |player| self.loss(player, Task::Play, grades).map_or(f64::MAX, |it| it.lost.mean);
        let losses = Vec::from_iter((0..self.players.len()).map(loss));
        let players = self.players.drain(..).zip(self.series.drain(..));
        let mut players = Vec::from_iter(losses.into_iter().zip(players));
        players.sort_by(|a, b| a.0.total_cmp(&b.0));
        (self.players, self.series) = players.into_iter().map(|(_, player)| player).unzip();
    }

    pub fn assessments(&self, grades: &Grades) -> Vec<Assessment> {
        (0..self.players.len()).map(|player| self.assess(player, grades)).collect()
    }

    pub fn comparisons(&self, grades: &Grades) -> Vec<Comparison> {
        let scores = (0..self.players.len()).map(|player| self.scores(player, Task::Play, grades));
        compare(&self.players, &Vec::from_iter(scores), self.looks)
    }

    pub fn same_moves(&self) -> Vec<SameMoves> {
        SameMoves::find(&self.players, |a, b| {
            self.of(a, Task::Play).has_same_moves(self.of(b, Task::Play))
        })
    }

    fn loss(&self, player: usize, task: Task, grades: &Grades) -> Option<Loss> {
        Loss::of(self.of(player, task).turns(), grades, self.looks.for_intervals())
    }

    fn of(&self, player: usize, task: Task) -> &Series {
        &self.series[player][task as usize]
    }

    fn assess(&self, player: usize, grades: &Grades) -> Assessment {
        let spec = &self.players[player];
        let confidence = self.looks.for_intervals();
        let playing = |task| self.playing(player, task, grades);
        let scores = |task| self.scores(player, task, grades);
        let text = playing(Task::Text);
        let readings = Vec::from_iter(self.readings(player).map(|(_, reading)| reading));
        let controls = ControlResults {
            reading: Reading::of(&readings, self.looks),
            blank: playing(Task::Blank),
            is_better_with_text: text.as_ref().is_some_and(Playing::depends_on_position)
                && scores(Task::Text).beats(&scores(Task::Play), self.looks),
            text,
            legal: Listing::of(&self.move_lists(player), confidence),
            choose: self.loss(player, Task::Choose, grades),
            baseline_comparison: None,
        };
        let mut assessment = Assessment::of(self.game, spec, playing(Task::Play), controls);
        let loss = self.loss(player, Task::Play, grades);
        let expenses = self.of(player, Task::Play).0.values();
        let expenses = Vec::from_iter(expenses.map(|it| (it.turn.ms as f64 / 1000.0, it.cost)));
        let evidence = assessment.playing.as_ref().map(|playing| Evidence {
            playing,
            loss,
            reading: assessment.controls.reading.as_ref(),
            listing: assessment.controls.legal.as_ref(),
            loss_when_choosing: assessment.controls.choose,
            is_shown_legal_moves: spec.view.is_some_and(|view| view.legal_marks),
        });
        let has_own_move = self.of(player, Task::Play).turns().any(|turn| turn.own.is_some());
        assessment.headline = Some(Headline {
            loss,
            plays_like: loss
                .filter(|_| !self.own_positions && has_own_move)
                .and_then(|loss| PlaysLike::of(loss, grades.grader())),
            expense: Expense::of(&expenses, confidence),
            diagnosis: evidence
                .filter(|_| self.is_diagnosis)
                .map(|evidence| Diagnosis::of(self.game, &assessment.label, &evidence)),
        });
        assessment
    }

    fn playing(&self, player: usize, task: Task, grades: &Grades) -> Option<Playing> {
        let PlayerSpec { view, attempts, .. } = &self.players[player];
        let turns = Vec::from_iter(self.of(player, task).turns().cloned());
        // The user's positions may all be alike, such as openings, so that a blind player's usual
        // moves fit them better than they fit sampled ones.
        let control_set = match self.own_positions {
            true => ControlSet::of_games(self.game, &turns, grades).into(),
            false => ControlSet::of_probes(self.game, self.positions),
        };
        Playing::of(self.game, &turns, view.as_ref(), *attempts, &control_set, grades, self.looks)
    }

    fn readings(&self, player: usize) -> impl Iterator<Item = (usize, BoardReading)> {
        self.of(player, Task::Read).given().map(|(position, Answer { turn, read, .. })| {
            let truth = self.game.parse_cells(&turn.position).unwrap_or_default();
            (position, BoardReading { truth, read: read.clone() })
        })
    }

    fn move_lists(&self, player: usize) -> Vec<MoveList> {
        let to_set = |names: &Vec<String>| {
            names.iter().filter_map(|name| self.game.parse_move(name)).map(Move::index).collect()
        };
        let lists = self.of(player, Task::Legal).given().map(|(_, answer)| MoveList {
            legal: answer.turn.legal.clone(),
            listed: answer.listed.as_ref().map(to_set),
            squares: self.game.all_moves().len(),
        });
        lists.collect()
    }

    fn scores(&self, player: usize, task: Task, grades: &Grades) -> Scores {
        let mut scores = Scores::default();
        for (&position, Answer { turn, .. }) in &self.of(player, task).0 {
            scores.add_turn(position, turn);
            match grades.get(&turn.position) {
                Some(grade) if self.game.info().hides_legal_moves => {
                    scores.add_quality(position, turn, grade)
                }
                Some(grade) => scores.add_best_move(position, turn, grade),
                None => {}
            }
        }
        self.readings(player).for_each(|(position, it)| scores.add_reading(position, &it));
        scores
    }
}

//! Names the first step at which a player fails. To play well, it must answer in the right format,
//! see the board, know the rules and choose well, in that order.

use aireversi_games::Game;
use serde::Serialize;

use super::skill::Skill;
use super::verdict::MIN_SAMPLES;
use super::{Listing, Loss, Playing, Reading};
use crate::evaluators::evaluator;
use crate::stats::Rate;
use crate::text::percent;

/// A player passes a step if it gets it right in at least this share of the cases.
const PASS_RATE: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    Format,
    Seeing,
    Rules,
    Strategy,
}

#[derive(Serialize)]
pub struct Diagnosis {
    /// The first step that the player is not shown to pass, or `None` if it passes all.
    pub step: Option<Step>,
    /// Whether the player is shown to fail that step. If not, more positions are needed.
    pub is_certain: bool,
    pub sentence: String,
}

/// The measurements of one player. Each is `None` if the player did not do its task.
pub struct Evidence<'a> {
    pub playing: &'a Playing,
    pub loss: Option<Loss>,
    pub reading: Option<&'a Reading>,
    pub listing: Option<&'a Listing>,
    /// The loss when the player is given the board and its legal moves as text.
    pub loss_when_choosing: Option<Loss>,
    /// Whether the picture marks the legal moves, so that playing them shows no knowledge of the
    /// rules.
    pub is_shown_legal_moves: bool,
}

/// The result of one test.
struct Finding {
    /// `None` if there are too few positions to tell.
    passes: Option<bool>,
    /// The measurement, as a clause.
    words: String,
}

impl Finding {
    /// `words` has `{}` in the place of the rate.
    fn of_rate(rate: Rate, count: usize, words: &str) -> Self {
        let passes = match rate {
            Rate { rate_high: ..PASS_RATE, .. } => Some(false),
            Rate { rate: PASS_RATE.., .. } if count >= MIN_SAMPLES => Some(true),
            _ => None,
        };
        Self { passes, words: words.replace("{}", &percent(rate.rate)) }
    }

    fn of_loss(game: &dyn Game, loss: Option<Loss>) -> Self {
        let Some(Loss { lost, chance, turns }) = loss else {
            return Self { passes: None, words: "too few of its moves had a choice".to_owned() };
        };
        let limit = Skill::Good.max_loss() * chance;
        let passes = match () {
            _ if turns < MIN_SAMPLES => None,
            _ if lost.low > limit => Some(false),
            _ => (lost.high <= limit).then_some(true),
        };
        let decimals = game.info().score_decimals;
        let unit = evaluator(game).unit;
        let words = format!(
            "it loses {:.decimals$} {unit} a move, and a random move {chance:.decimals$}",
            lost.mean
        );
        Self { passes, words }
    }

    fn failure(words: &str) -> Self {
        Self { passes: Some(false), words: words.to_owned() }
    }

    fn is_pass(&self) -> bool {
        self.passes == Some(true)
    }
}

impl Diagnosis {
    /// `label` is the player's name in the sentence.
    pub fn of(game: &dyn Game, label: &str, evidence: &Evidence) -> Self {
        let tests = evidence.tests(game);
        let Some((step, finding)) = tests.into_iter().find(|(_, it)| !it.is_pass()) else {
            let sentence =
                format!("{label} breaks down at no step: it finds legal moves, and chooses well.");
            return Self { step: None, is_certain: true, sentence };
        };
        let is_certain = finding.passes.is_some();
        let words = finding.words;
        let later = evidence.later_steps(game, step);
        let sentence = match is_certain {
            true => format!("{label} first breaks down at {step}: {words}{later}."),
            false => format!(
                "{label} may first break down at {step}, but more positions are needed to tell: {words}{later}."
            ),
        };
        Self { step: Some(step), is_certain, sentence }
    }
}

impl Evidence<'_> {
    /// Returns the tests that the player must pass, in order.
    fn tests(&self, game: &dyn Game) -> Vec<(Step, Finding)> {
        let Playing { turns, readable, first_legal, .. } = *self.playing;
        let format = readable.map_or(Finding::failure("it gives no answer"), |rate| {
            Finding::of_rate(rate, turns, "{} of its answers name a move")
        });
        let legal = Finding::of_rate(first_legal.rate, turns, "{} of its first answers are legal");
        let strategy = Finding::of_loss(game, self.loss);
        // What a player does in play counts for more than the separate tasks, which it may only have
        // misunderstood. Legal moves show that it knows the rules, and good ones that it sees.
        let knows_rules = legal.is_pass() && !self.is_shown_legal_moves;
        let plays_well = legal.is_pass() && strategy.is_pass();
        let mut tests = vec![(Step::Format, format)];
        tests.extend(self.seeing().filter(|_| !plays_well));
        tests.extend(self.rules().filter(|_| !plays_well && !knows_rules));
        tests.extend([(Step::Rules, legal), (Step::Strategy, strategy)]);
        tests
    }

    fn seeing(&self) -> Option<(Step, Finding)> {
        let Some(accuracy) = &self.reading?.accuracy else {
            return Some((Step::Format, Finding::failure("it writes down no board when asked")));
        };
        let words = "it reads {} of the boards exactly";
        Some((Step::Seeing, Finding::of_rate(accuracy.exact, accuracy.boards, words)))
    }

    fn rules(&self) -> Option<(Step, Finding)> {
        let listing = self.listing?;
        let Some(exact) = listing.exact else {
            return Some((Step::Format, Finding::failure("it writes no list of moves when asked")));
        };
        let words =
            "given the board as text, it lists the legal moves rightly in {} of the positions";
        Some((Step::Rules, Finding::of_rate(exact, listing.positions, words)))
    }

    /// Returns a clause on how the steps after `failed` go when they are tested by themselves.
    fn later_steps(&self, game: &dyn Game, failed: Step) -> String {
        let rules = self.rules().filter(|_| matches!(failed, Step::Format | Step::Seeing));
        let rules = rules.and_then(|(_, it)| it.passes).map(|passes| match passes {
            true => "it knows the rules",
            false => "it also fails at the rules",
        });
        let choice =
            Finding::of_loss(game, self.loss_when_choosing).passes.map(|passes| match passes {
                true => "it chooses well from a list of the legal moves",
                false => "it chooses badly even from a list of the legal moves",
            });
        match Vec::from_iter(rules.into_iter().chain(choice)).join(", and ") {
            clauses if clauses.is_empty() => clauses,
            clauses if failed == Step::Rules => format!("; {clauses}"),
            clauses => format!("; with the board as text, {clauses}"),
        }
    }
}

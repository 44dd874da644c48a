//! Names the first step at which a player fails. To play well, it must answer in the right format,
//! see the board, know the rules and choose well, in that order.

use aireversi_games::Game;
use serde::Serialize;

use super::skill::Skill;
use super::verdict::MIN_SAMPLES;
use super::{Listing, Loss, Playing, Reading};
use crate::evaluators::grade_unit;
use crate::stats::Rate;
use crate::text::{Bilingual, percent, tr};

/// A player passes a step if it gets it right in at least this share of the cases.
const PASS_RATE: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Format,
    Seeing,
    Rules,
    Strategy,
}

#[derive(Serialize)]
pub struct Diagnosis {
    /// The first step that the player is not shown to pass, or `None` if it passes all or has
    /// had too few positions.
    pub step: Option<Step>,
    /// If this is false, more positions are needed to tell.
    pub is_certain: bool,
    pub sentence: Bilingual,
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
    words: Bilingual,
}

impl Step {
    fn word(self) -> Bilingual {
        match self {
            Self::Format => tr!("format", "回答の形式"),
            Self::Seeing => tr!("seeing", "盤面の認識"),
            Self::Rules => tr!("rules", "ルールの理解"),
            Self::Strategy => tr!("strategy", "戦略"),
        }
    }
}

impl Finding {
    /// `words` is given the rate as a percentage.
    fn of_rate(rate: Rate, count: usize, words: fn(String) -> Bilingual) -> Self {
        let passes = match rate {
            Rate { rate_high: ..PASS_RATE, .. } => Some(false),
            Rate { rate: PASS_RATE.., .. } if count >= MIN_SAMPLES => Some(true),
            _ => None,
        };
        Self { passes, words: words(percent(rate.rate)) }
    }

    fn of_loss(game: &dyn Game, loss: Option<Loss>) -> Self {
        let Some(Loss { lost, chance, turns }) = loss else {
            return Self {
                passes: None,
                words: tr!("too few of its moves had a choice", "選択の余地がある手が少なすぎます"),
            };
        };
        let limit = Skill::Good.max_loss() * chance;
        let passes = match () {
            _ if turns < MIN_SAMPLES => None,
            _ if lost.low > limit => Some(false),
            _ => (lost.high <= limit).then_some(true),
        };
        let decimals = game.info().score_decimals;
        let unit = grade_unit(game);
        let words = tr!(
            "it loses {:.decimals$} {unit} a move, and a random move {chance:.decimals$}",
            "1 手あたりの損失は {:.decimals$} {unit}で、ランダムな手では {chance:.decimals$} {unit}です",
            lost.mean
        );
        Self { passes, words }
    }

    fn failure(words: Bilingual) -> Self {
        Self { passes: Some(false), words }
    }

    fn is_pass(&self) -> bool {
        self.passes == Some(true)
    }
}

impl Diagnosis {
    /// `label` is the player's name in the sentence.
    pub fn of(game: &dyn Game, label: &Bilingual, evidence: &Evidence) -> Self {
        let tests = evidence.tests(game);
        let Some((step, finding)) = tests.into_iter().find(|(_, it)| !it.is_pass()) else {
            let sentence = tr!(
                "{label} breaks down at no step: it finds legal moves, and chooses well.",
                "{label} はどの段階でもつまずきません。合法手を見つけ、良い手を選びます。"
            );
            return Self { step: None, is_certain: true, sentence };
        };
        let is_certain = finding.passes.is_some();
        if !is_certain && evidence.playing.turns < MIN_SAMPLES {
            let sentence = tr!(
                "{label} needs at least {MIN_SAMPLES} positions for a diagnosis.",
                "{label} の診断には {MIN_SAMPLES} 局面以上が必要です。"
            );
            return Self { step: None, is_certain, sentence };
        }
        let (name, words) = (step.word(), finding.words);
        let later = evidence.later_steps(game, step);
        let sentence = match is_certain {
            true => tr!(
                "{label} first breaks down at {name}: {words}{later}.",
                "{label} が最初につまずくのは{name}です。{words}{later}。"
            ),
            false => tr!(
                "{label} may first break down at {name}, but more positions are needed to tell: {words}{later}.",
                "{label} は最初に{name}でつまずいている可能性がありますが、判断にはもっと多くの局面が必要です。{words}{later}。"
            ),
        };
        Self { step: Some(step), is_certain, sentence }
    }
}

impl Evidence<'_> {
    /// Returns the tests that the player must pass, in order.
    fn tests(&self, game: &dyn Game) -> Vec<(Step, Finding)> {
        let Playing { turns, readable, first_legal, .. } = *self.playing;
        let format = readable.map_or(
            Finding::failure(tr!("it gives no answer", "回答がありません")),
            |rate| {
                Finding::of_rate(rate, turns, |share| {
                    tr!("{share} of its answers name a move", "手を示した回答は {share} です")
                })
            },
        );
        let legal = Finding::of_rate(first_legal.rate, turns, |share| {
            tr!(
                "{share} of its first answers are legal",
                "最初の回答が合法手だった割合は {share} です"
            )
        });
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
            return Some((
                Step::Format,
                Finding::failure(tr!(
                    "it writes down no board when asked",
                    "求められても盤面を書き出しません"
                )),
            ));
        };
        let words = |share| {
            tr!("it reads {share} of the boards exactly", "正確に読み取れた盤面は {share} です")
        };
        Some((Step::Seeing, Finding::of_rate(accuracy.exact, accuracy.boards, words)))
    }

    fn rules(&self) -> Option<(Step, Finding)> {
        let listing = self.listing?;
        if listing.exact.is_none() {
            return Some((
                Step::Format,
                Finding::failure(tr!(
                    "it writes no list of moves when asked",
                    "求められても手の一覧を書きません"
                )),
            ));
        }
        let words = |share| {
            tr!(
                "given the board as text, it lists the legal moves rightly in {share} of the positions",
                "盤面をテキストで渡したとき、合法手を正しく列挙できた局面は {share} です"
            )
        };
        Some((Step::Rules, Finding::of_rate(listing.exact_of_all, listing.positions, words)))
    }

    /// Returns a clause on how the steps after `failed` go when they are tested by themselves.
    fn later_steps(&self, game: &dyn Game, failed: Step) -> Bilingual {
        let rules = self.rules().filter(|_| matches!(failed, Step::Format | Step::Seeing));
        let rules = rules.and_then(|(_, it)| it.passes).map(|passes| match passes {
            true => tr!("it knows the rules", "ルールは理解しています"),
            false => tr!("it also fails at the rules", "ルールでもつまずきます"),
        });
        let choice =
            Finding::of_loss(game, self.loss_when_choosing).passes.map(|passes| match passes {
                true => tr!(
                    "it chooses well from a list of the legal moves",
                    "合法手の一覧からは良い手を選べます"
                ),
                false => tr!(
                    "it chooses badly even from a list of the legal moves",
                    "合法手の一覧があっても良い手を選べません"
                ),
            });
        match Bilingual::join(rules.into_iter().chain(choice), tr!(", and ", "。また、")) {
            clauses if clauses.is_empty() => clauses,
            clauses if failed == Step::Rules => tr!("; {clauses}", "。{clauses}"),
            clauses => {
                tr!("; with the board as text, {clauses}", "。盤面をテキストで渡すと、{clauses}")
            }
        }
    }
}

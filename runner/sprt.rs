//! The state of a running sequential probability ratio test (SPRT). Pairs of games are counted
//! strictly in schedule order, because the pairs that finish first are a biased sample. As a
//! result, the outcome is the same at any concurrency.
//!
//! An SPRT plays two players against each other until one of two hypotheses about the first
//! player's lead, `elo0` or `elo1`, fits clearly better. It counts pairs: one opening played twice,
//! with the colours swapped. The evidence is the log-likelihood ratio (LLR) of `elo1` to `elo0`.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::arbiter::{GameResult, OwnMoves, is_unranked};
use crate::plan::TournamentSpec;
use crate::schedule::Schedule;
use crate::stats::{EloModel, Overlap, PairId, Sprt, Trace};
use crate::text::{Bilingual, Noun, tr};

/// Once every opening has been used, the test stops when this many pairs in a row repeat earlier
/// pairs, because no new games can be expected.
const MAX_REPEATS_IN_A_ROW: u64 = 20;

/// Once every opening has been used, the test also stops when its games share so many moves that
/// this many pairs are worth only one independent pair. Any number of further pairs would then add
/// only about a tenth to the evidence.
const MAX_DESIGN_EFFECT: f64 = 10.0;

/// A test that stops at `MAX_DESIGN_EFFECT` can still give a verdict (see `last_verdict`), but
/// needs a likelihood ratio this many times as large as usual. With this margin, the extra chance
/// of a verdict hardly raises the error rates.
const LAST_LOOK_ODDS: f64 = 100.0;

pub struct SprtState<'a> {
    schedule: Schedule<'a>,
    outcome: Outcome,
    /// The index of the first pair that has not been counted yet.
    next: u64,
    /// Finished games that wait for their pair to be counted, by game id.
    pending: HashMap<u64, PendingGame>,
    /// The ids of the counted pairs, by which repeats are recognized.
    seen: HashSet<PairId>,
    repeats_in_a_row: u64,
    /// How much the counted games share their moves.
    overlap: Overlap,
    /// For each player, its turns so far, and those in which it found a legal move by itself.
    turns: [u64; 2],
    own_moves: [u64; 2],
}

struct PendingGame {
    /// The first player's score: 0 for a loss, 1 for a draw and 2 for a win.
    half_points: usize,
    hash: u64,
    trace: Trace,
    /// How often each player found a legal move by itself. The first player comes first, whichever
    /// colour it had.
    own_moves: [OwnMoves; 2],
}

#[derive(Clone, Serialize)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The reason why the test ended, or `None` while it is running.
    pub ended_by: Option<Ending>,
    pub llr: f64,
    /// The test rejects (it decides for `elo0`) when `llr` falls to `lower`, and accepts (it
    /// decides for `elo1`) when `llr` rises to `upper`.
    pub lower: f64,
    pub upper: f64,
    #[serde(flatten)]
    pub test: Sprt,
    /// The number of pairs in which the first player scored 0, 0.5, 1, 1.5 and 2 points. Repeated
    /// pairs are left out.
    pub pentanomial: [u64; 5],
    pub repeated_pairs: u64,
    /// The number of independent pairs that the counted pairs are worth. It is lower than their
    /// number if their games share many moves.
    pub effective_pairs: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accepted,
    Rejected,
    Inconclusive,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// The LLR reached one of its bounds.
    Bound,
    /// The openings are used up, and further games would mostly repeat earlier ones.
    Openings,
    /// The tournament's limit of games was reached.
    Games,
    /// The games would give a verdict, but every move of one player was made for it at random.
    Unranked,
}

impl<'a> SprtState<'a> {
    /// Returns the initial state, or `None` if the tournament is not an SPRT.
    pub fn of(plan: &'a TournamentSpec) -> Option<Self> {
        let test = plan.sprt?;
        let [lower, upper] = test.bounds();
        let verdict = Verdict::Inconclusive;
        Some(Self {
            schedule: Schedule::of(plan),
            outcome: Outcome {
                verdict,
                ended_by: None,
                llr: 0.0,
                lower,
                upper,
                test,
                pentanomial: [0; 5],
                repeated_pairs: 0,
                effective_pairs: 0.0,
            },
            next: 0,
            pending: HashMap::new(),
            seen: HashSet::new(),
            repeats_in_a_row: 0,
            overlap: Overlap::default(),
            turns: [0; 2],
            own_moves: [0; 2],
        })
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn has_ended(&self) -> bool {
        self.outcome.ended_by.is_some()
    }

    pub fn add(&mut self, game: &GameResult) {
        if game.id >= 2 * self.next && !self.has_ended() {
            let own_moves =
                |player: usize| *game.own_moves.get(player ^ game.seat_of_first_player())?;
            self.pending.entry(game.id).or_insert_with(|| PendingGame {
                half_points: game.half_points(),
                hash: game.moves_hash(),
                trace: game
                    .trace(self.schedule.plan.game, &self.schedule.opening_of(game.id).transcript),
                own_moves: [0, 1].map(|player| own_moves(player).unwrap_or_default()),
            });
        }
        while !self.has_ended()
            && [0, 1].iter().all(|half| self.pending.contains_key(&(2 * self.next + half)))
        {
            let pair = [0, 1].map(|half| {
                self.pending.remove(&(2 * self.next + half)).expect("both games are pending")
            });
            self.next += 1;
            self.count_pair(pair);
        }
    }

    fn count_pair(&mut self, pair: [PendingGame; 2]) {
        let plan = self.schedule.plan;
        let outcome = &mut self.outcome;
        let reuses_openings = self.next > plan.openings.len() as u64;
        for (player, moves) in pair.iter().flat_map(|game| game.own_moves.iter().enumerate()) {
            self.turns[player] += u64::from(moves.turns);
            self.own_moves[player] += u64::from(moves.own);
        }
        if self.seen.insert(PairId::of([pair[0].hash, pair[1].hash])) {
            outcome.pentanomial[pair[0].half_points + pair[1].half_points] += 1;
            self.overlap.add(&pair.map(|game| game.trace));
            outcome.effective_pairs = self.overlap.effective_pairs();
            outcome.llr = outcome.test.llr(outcome.pentanomial) / outcome.design_effect();
            self.repeats_in_a_row = 0;
        } else {
            outcome.repeated_pairs += 1;
            self.repeats_in_a_row += u64::from(reuses_openings);
        }
        match outcome.llr {
            llr if llr >= outcome.upper => outcome.end(Verdict::Accepted, Ending::Bound),
            llr if llr <= outcome.lower => outcome.end(Verdict::Rejected, Ending::Bound),
            _ if self.repeats_in_a_row == MAX_REPEATS_IN_A_ROW => {
                outcome.end(Verdict::Inconclusive, Ending::Openings)
            }
            _ if reuses_openings && outcome.design_effect() >= MAX_DESIGN_EFFECT => {
                outcome.end(outcome.last_verdict(), Ending::Openings)
            }
            _ if self.next == plan.games / 2 => outcome.end(Verdict::Inconclusive, Ending::Games),
            _ => {}
        }
        let is_unranked = |player: usize| {
            let spec = &plan.players[self.schedule.lineups[0][player]];
            is_unranked(spec, self.turns[player], self.own_moves[player])
        };
        if outcome.verdict != Verdict::Inconclusive && (0..2).any(is_unranked) {
            outcome.end(Verdict::Inconclusive, Ending::Unranked);
        }
    }
}

impl Outcome {
    /// Returns the number of pairs that the test has counted.
    pub fn pairs(&self) -> u64 {
        self.pentanomial.iter().sum()
    }

    fn end(&mut self, verdict: Verdict, ending: Ending) {
        self.verdict = verdict;
        self.ended_by = Some(ending);
    }

    /// Returns how many counted pairs are worth one independent pair.
    fn design_effect(&self) -> f64 {
        self.pairs() as f64 / self.effective_pairs
    }

    /// Returns the verdict of a test that stops at `MAX_DESIGN_EFFECT`, before its LLR has reached
    /// a bound. If `elo0` and `elo1` are close together, even a player that wins every game raises
    /// the LLR only slowly, because both fit badly. So this compares the less likely of the two
    /// with the lead that fits the games best, which can still rule it out.
    fn last_verdict(&self) -> Verdict {
        let rules_out = |lead: f64, bound: f64| {
            let evidence = self.test.evidence_against(lead, self.pentanomial);
            evidence / self.design_effect() >= bound + LAST_LOOK_ODDS.ln()
        };
        match self.llr > 0.0 {
            true if rules_out(self.test.elo0, self.upper) => Verdict::Accepted,
            false if rules_out(self.test.elo1, -self.lower) => Verdict::Rejected,
            _ => Verdict::Inconclusive,
        }
    }

    /// Explains why the test counts fewer pairs than the `played` ones, if it does.
    pub fn note(&self, played: u64) -> Option<Bilingual> {
        let late = played - self.pairs() - self.repeated_pairs;
        let why_late = match self.ended_by {
            Some(_) => tr!("beyond the pair that ended the test", "検定の終了後に終わった"),
            None => tr!("waiting for an earlier pair to finish", "先のペアの終了を待っている"),
        };
        let left_out = [
            (self.repeated_pairs, tr!("for repeating an earlier pair", "以前のペアと同じ内容の")),
            (late, why_late),
        ];
        let reasons = left_out.iter().filter(|(pairs, _)| *pairs > 0);
        let reasons = Bilingual::join(
            reasons.map(|(pairs, why)| tr!("{pairs} {why}", "{why} {pairs} ペア")),
            tr!(", and ", "と、"),
        );
        (!reasons.is_empty()).then(|| {
            tr!(
                "The SPRT counts {} of the {played} pairs in the tables. It leaves out {}.",
                "SPRT が数えるのは、表の {played} ペアのうち {} ペアです。{}は除いています。",
                self.pairs(),
                reasons
            )
        })
    }

    pub fn standing(&self) -> Bilingual {
        tr!(
            "LLR {:.2} ({:.2} to {:.2})",
            "LLR {:.2}（{:.2} 〜 {:.2}）",
            self.llr,
            self.lower,
            self.upper
        )
    }

    /// Says what the verdict means for the two players. The test measures the lead of the `first`.
    pub fn for_players(&self, [first, second]: &[String; 2]) -> Bilingual {
        match self.verdict {
            Verdict::Accepted => tr!(
                "{first} passes the test against {second}.",
                "{first} は {second} に対する検定に合格しました。"
            ),
            Verdict::Rejected => tr!(
                "{first} fails the test against {second}.",
                "{first} は {second} に対する検定に合格しませんでした。"
            ),
            Verdict::Inconclusive => tr!(
                "The test measures the lead of {first} over {second}.",
                "この検定は、{second} に対する {first} のリードを測ります。"
            ),
        }
    }

    /// Scripts depend on the first two words of the English.
    pub fn sentence(&self) -> Bilingual {
        let Sprt { elo0, elo1, model, .. } = self.test;
        let unit = if model == EloModel::Logistic { "Elo" } else { "nElo" };
        let verdict = match (self.verdict, self.ended_by) {
            (Verdict::Accepted, Some(Ending::Openings)) => tr!(
                "accepted: the openings are used up, but the games rule out a lead as small as {elo0} {unit}",
                "採択です。序盤は使い切りましたが、リードが {elo0} {unit} しかない可能性は対局結果から否定できます"
            ),
            (Verdict::Rejected, Some(Ending::Openings)) => tr!(
                "rejected: the openings are used up, but the games rule out a lead as large as {elo1} {unit}",
                "棄却です。序盤は使い切りましたが、リードが {elo1} {unit} もある可能性は対局結果から否定できます"
            ),
            (Verdict::Accepted, _) => tr!(
                "accepted: a lead of {elo1} {unit} fits the games better than one of {elo0}",
                "採択です。リードは {elo0} よりも {elo1} {unit} と考えるほうが対局結果に合います"
            ),
            (Verdict::Rejected, _) => tr!(
                "rejected: a lead of {elo0} {unit} fits the games better than one of {elo1}",
                "棄却です。リードは {elo1} よりも {elo0} {unit} と考えるほうが対局結果に合います"
            ),
            (_, Some(Ending::Openings)) => tr!(
                "inconclusive: the openings are used up, and the players mostly repeat their moves; for Reversi, the `openings` command makes more",
                "判定不能です。序盤を使い切り、両者はほぼ同じ手を繰り返しています。リバーシでは `openings` コマンドで序盤を増やせます"
            ),
            (_, Some(Ending::Unranked)) => tr!(
                "inconclusive: a player made no move of its own, so the games show only how random moves do",
                "判定不能です。一方が自力で一手も打たなかったため、対局からはランダムな手の強さしか分かりません"
            ),
            (_, Some(_)) => tr!(
                "inconclusive: it reached its limit of games; to go on, repeat its command with more games, --out and --extend",
                "判定不能です。対局数の上限に達しました。続けるには、対局数を増やし、`--out` と `--extend` を付けて同じコマンドを実行してください"
            ),
            (_, None) => {
                tr!("unfinished: it has no verdict yet", "未完了で、判定はまだ出ていません")
            }
        };
        tr!(
            "SPRT {verdict}. {} after {}.",
            "SPRT は{verdict}。{1}を終えて {0}です。",
            self.standing(),
            Noun::Pair.counted(self.pairs())
        )
    }
}

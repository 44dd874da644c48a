//! Summarizes all the measurements of a player in a one-line verdict.

use aireversi_games::{Game, GameInfo};
use serde::Serialize;

use super::move_quality::MoveQuality;
use super::skill::Skill;
use super::{ModalAnswer, Playing, Reading, SIGHT_ALPHA};
use crate::evaluators::{evaluator, grade_unit};
use crate::text::{Bilingual, counted, percent, term, tr};

/// With fewer turns or pictures than this, only a significant result is reported.
pub(super) const MIN_SAMPLES: usize = 10;

/// A verdict says that a player does something if it does so in at least this share of the cases.
const LARGE_MAJORITY: f64 = 0.8;

/// If a player calls at least this share of the cells empty, its verdict says "nearly every".
const NEARLY_ALL: f64 = 0.97;

/// A player is said to choose at random only if its loss per move (compared with the best move) is
/// shown to differ from a random move's by less than this share. For example, if a random move
/// loses 6 discs, the player's confidence interval must lie between 3 and 9.
const SLIGHT_SKILL: f64 = 0.5;

#[derive(Serialize)]
pub struct Verdict {
    pub verdict: Bilingual,
    pub plays: Plays,
    /// How good its moves are, if they are much better than random ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<Skill>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Reads>,
    /// Whether the player's moves, or the boards that it writes down, depend significantly on the
    /// position.
    pub sees: bool,
}

/// The results, other than its moves, that contribute to a player's verdict.
#[derive(Clone, Copy, Default)]
pub struct OtherResults<'a> {
    pub reading: Option<&'a Reading>,
    /// Whether the player's answers depend on a board given as text, and are significantly better
    /// with the text than with the picture.
    pub is_better_with_text: bool,
    /// A clause that says how the player's games compare with those of the baselines (simple
    /// reference players). Only a one-player game has it.
    pub baseline_comparison: Option<&'a Bilingual>,
}

/// How the player plays.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Plays {
    /// There is too little evidence for a verdict.
    TooFew,
    /// Most of the player's answers name no move, or it gives no answers.
    NoMoves,
    /// The player gives the same answer, or the same value in one field, in most positions.
    Constant,
    /// The player's answers are not shown to depend on the position.
    Guessing,
    /// The player finds moves, but the quality of its choices is undetermined.
    Legal,
    /// The player's answers depend on the position, but its moves are about as good as random legal
    /// ones.
    AtRandom,
    WorseThanRandom,
    BetterThanRandom,
}

/// How well the player writes down the board that it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reads {
    TooFew,
    NoBoards,
    AllEmpty,
    Guessing,
    Partly,
    Exactly,
}

impl Verdict {
    pub fn of(
        game: &dyn Game,
        playing: Option<&Playing>,
        OtherResults { reading, is_better_with_text, baseline_comparison }: OtherResults,
    ) -> Self {
        let (plays, mut verdict) = playing.map_or(
            (Plays::TooFew, tr!("has finished no turn yet", "まだ 1 手も終えていません")),
            |it| of_playing(game, it),
        );
        let baseline_clause = playing
            .filter(|_| plays == Plays::Constant)
            .and_then(|it| compare_with_baseline(game, it));
        // The runner plays a random move when the player finds no legal one. This is the share of
        // such moves, if it is over 20%.
        let fallbacks =
            playing.map(|it| 1.0 - it.own.rate.rate).filter(|share| *share > 1.0 - LARGE_MAJORITY);
        if let Some(share) = baseline_comparison.and(fallbacks) {
            verdict += tr!(
                "; {} of its moves were made for it at random, so its games say little",
                "。手の {} はランダムな代打ちなので、対局結果はあまり参考になりません",
                percent(share)
            );
        } else if let Some(baseline_comparison) = baseline_comparison.or(baseline_clause.as_ref()) {
            verdict = tr!("{verdict}; {baseline_comparison}", "{verdict}。{baseline_comparison}");
        }
        let read = reading.map(|reading| of_reading(game.info(), reading));
        if let Some((_, words)) = read.as_ref().filter(|(reads, _)| *reads != Reads::TooFew) {
            verdict = tr!("{verdict}; {words}", "{verdict}。{words}");
        }
        let moves_fit_position = playing.is_some_and(Playing::depends_on_position);
        if is_better_with_text {
            verdict += tr!(
                "; it does better when given the board as text, so the picture holds it back",
                "。盤面をテキストで渡すと成績が上がるので、画像が足かせになっています"
            );
        }
        let sees = moves_fit_position || reading.is_some_and(Reading::depends_on_position);
        let choice = playing.and_then(|it| it.choice.as_ref());
        let skill = choice.filter(|_| plays == Plays::BetterThanRandom).and_then(Skill::of);
        let verdict = tr!("{verdict}", "{verdict}。");
        Self { verdict, plays, skill, reads: read.map(|(reads, _)| reads), sees }
    }
}

fn compare_with_baseline(game: &dyn Game, playing: &Playing) -> Option<Bilingual> {
    let is_better = playing.choice.as_ref()?.saved_on_baseline_for_verdict?.low > 0.0;
    let how = if is_better {
        tr!("better", "上回ります")
    } else {
        tr!("no better", "上回りません")
    };
    let baseline = evaluator(game).baselines.last()?.name;
    Some(tr!(
        "its moves are {how} than those of the baseline `{baseline}`",
        "手の質は基準プレイヤー `{baseline}` を{how}"
    ))
}

/// Returns the words that follow "answers" in a verdict, such as "D3 to 90% of positions".
fn describe_habit(favourite: &ModalAnswer) -> Bilingual {
    let field = favourite.field.map(|field| tr!("{} = ", "{} = ", term(field))).unwrap_or_default();
    let asked = match favourite.share.rate.rate {
        1.0 => tr!("everything", "すべての局面"),
        share => tr!("{} of positions", "{} の局面", percent(share)),
    };
    tr!("{field}{} to {asked}", "{asked}で「{field}{}」", favourite.answer.to_uppercase())
}

fn of_playing(game: &dyn Game, playing: &Playing) -> (Plays, Bilingual) {
    let too_few = || {
        let count = playing.turns as u64;
        let turns = counted(count, "turn");
        (
            Plays::TooFew,
            tr!("too little to go on after {turns}", "まだ {count} 手だけで、判断材料が足りません"),
        )
    };
    let habit = playing.favourite.as_ref().filter(|favourite| favourite.constant);
    let habits = Vec::from_iter(playing.fields.iter().filter(|it| it.constant).map(describe_habit));
    let hides_legal_moves = game.info().hides_legal_moves;
    if !habits.is_empty() && playing.turns >= MIN_SAMPLES {
        let rest = if playing.depends_on_position() {
            tr!(", though its moves depend on the position", "。ただし、手は局面に応じて変わります")
        } else {
            Bilingual::default()
        };
        (
            Plays::Constant,
            tr!(
                "constant: it answers {}{rest}",
                "回答が固定されています。{}と答えます{rest}",
                Bilingual::join(&habits, tr!(", and ", "、"))
            ),
        )
    } else if playing.depends_on_position() {
        of_choice(game, playing)
    } else if playing.turns < MIN_SAMPLES {
        too_few()
    } else if playing.unreadable as f64 >= LARGE_MAJORITY * playing.answers as f64 {
        let share = percent(playing.unreadable as f64 / playing.answers.max(1) as f64);
        let words = match playing.rejections.first().map(|most| most.reason) {
            _ if playing.answers == 0 => {
                tr!(
                    "gives no answer, because it crashes or runs out of time",
                    "異常終了または時間切れのため、回答がありません"
                )
            }
            Some("truncated") => tr!(
                "gives no move: {share} of its answers are unreadable, mostly cut off by `max_tokens`",
                "手を示しません。回答の {share} が読み取れず、その多くは `max_tokens` で途切れています"
            ),
            Some("format") => {
                tr!(
                    "gives no move: {share} of its answers are not in a form that counts",
                    "手を示しません。回答の {share} が有効な形式ではありません"
                )
            }
            _ => tr!(
                "gives no move: {share} of its answers are unreadable",
                "手を示しません。回答の {share} が読み取れません"
            ),
        };
        (Plays::NoMoves, words)
    } else if let Some(favourite) = habit {
        let repeats =
            playing.rejections.iter().any(|kind| kind.reason == "repeated" && kind.rate > 0.5);
        (
            Plays::Constant,
            match repeats || playing.attempts == 1 {
                true => tr!("answers {}", "{}と答えます", describe_habit(favourite)),
                false => {
                    tr!(
                        "no better than guessing: it first answers {}",
                        "当てずっぽうと変わりません。最初は{}と答えます",
                        describe_habit(favourite)
                    )
                }
            },
        )
    } else if playing.sight.as_ref().is_some_and(|sight| sight.p < SIGHT_ALPHA) {
        let words = tr!(
            "may see the board, but an extended or unfinished run needs more evidence",
            "盤面が見えている可能性はありますが、延長した実行や未完了の実行では、より強い証拠が必要です"
        );
        (Plays::TooFew, words)
    } else if playing.sight.is_none() {
        (
            Plays::TooFew,
            tr!(
                "so few positions cannot tell it from guessing; a `probe` of more can",
                "局面が少なく、当てずっぽうと区別できません。局面を増やした `probe` なら区別できます"
            ),
        )
    } else {
        let chooses_well = playing
            .choice
            .as_ref()
            .is_some_and(|it| !hides_legal_moves && it.saved_for_verdict.low > 0.0);
        let beats_uniform_guessing = chooses_well
            || [playing.own, playing.first_legal]
                .iter()
                .any(|found| found.rate.rate_low > found.chance);
        let why = if beats_uniform_guessing {
            tr!(
                ": its answers fit other positions about as well",
                "。回答は別の局面にも同じくらい当てはまります"
            )
        } else {
            Bilingual::default()
        };
        (Plays::Guessing, tr!("no better than guessing{why}", "当てずっぽうと変わりません{why}"))
    }
}

/// Returns the verdict on a player whose answers are known to depend on the position.
fn of_choice(game: &dyn Game, playing: &Playing) -> (Plays, Bilingual) {
    let hides_legal_moves = game.info().hides_legal_moves;
    let finds = match playing.first_legal.rate.rate {
        _ if !hides_legal_moves => {
            tr!("fits its moves to the position", "局面に合わせて手を変えます")
        }
        LARGE_MAJORITY.. => tr!("finds legal moves", "合法手を見つけられます"),
        rate => tr!(
            "beats guessing at finding legal moves ({} at the first attempt)",
            "当てずっぽうより高い率（1 回目で {}）で合法手を見つけます",
            percent(rate)
        ),
    };
    let choice = playing.choice.as_ref().filter(|choice| choice.moves >= MIN_SAMPLES);
    let undecided = || {
        (
            Plays::Legal,
            tr!(
                "{finds}, and is not shown to choose better than at random",
                "{finds}が、ランダムより良い手を選ぶとは確認できません"
            ),
        )
    };
    let Some(choice) = choice else { return undecided() };
    let gain = choice.saved_for_verdict;
    let max_gap = gain.high.max(-gain.low);
    if gain.low > 0.0 {
        (
            Plays::BetterThanRandom,
            tr!("{finds}, and {}", "{finds}。{}", describe_skill(game, choice)),
        )
    } else if gain.high < 0.0 {
        (
            Plays::WorseThanRandom,
            tr!(
                "{finds}, but chooses worse than at random",
                "{finds}が、選ぶ手はランダムより悪い手です"
            ),
        )
    } else if max_gap < SLIGHT_SKILL * choice.chance {
        let how = if hides_legal_moves {
            tr!("chooses among them at random", "その中からの選び方はランダムと同程度です")
        } else {
            tr!("gains little by it", "その効果はわずかです")
        };
        let gap = round_up(max_gap, game.info().score_decimals);
        let unit = grade_unit(game);
        (
            Plays::AtRandom,
            tr!(
                "{finds}, but {how}, to within {gap} {unit} a move",
                "{finds}が、{how}（差は 1 手あたり {gap} {unit}以内）"
            ),
        )
    } else {
        undecided()
    }
}

/// Describes a player that chooses better than at random. Its level is a lower bound, which a
/// longer run may raise.
fn describe_skill(game: &dyn Game, choice: &MoveQuality) -> Bilingual {
    let Some(skill) = Skill::of(choice) else {
        return tr!("chooses better than at random", "ランダムより良い手を選びます");
    };
    let decimals = game.info().score_decimals;
    tr!(
        "is shown to choose {} (it loses {:.decimals$} {} a move, and a random move {:.decimals$})",
        "{0}手を選ぶことが確認できました（1 手あたりの損失は {1:.decimals$} {2}、ランダムな手では {3:.decimals$} {2}）",
        skill.words(),
        choice.lost.mean,
        grade_unit(game),
        choice.chance
    )
}

/// Rounds up to an integer, or to `decimals` places if the value is below 1.
fn round_up(value: f64, decimals: usize) -> f64 {
    let scale = if value < 1.0 { 10f64.powi(decimals as i32) } else { 1.0 };
    (value * scale).ceil() / scale
}

fn of_reading(GameInfo { cell, token, .. }: &GameInfo, reading: &Reading) -> (Reads, Bilingual) {
    let (cell, token) = (term(cell), term(token));
    let (reads, words) = match &reading.accuracy {
        Some(accuracy) if reading.depends_on_position() => match accuracy.exact.rate {
            1.0 => (Reads::Exactly, tr!("reads the board exactly", "盤面を正確に読み取ります")),
            share @ LARGE_MAJORITY.. => (
                Reads::Partly,
                tr!(
                    "reads {} of the boards exactly",
                    "盤面の {} を正確に読み取ります",
                    percent(share)
                ),
            ),
            _ if accuracy.swapped > LARGE_MAJORITY => (
                Reads::Partly,
                tr!(
                    "finds the {token}s, but swaps their colours",
                    "{token}の位置は分かりますが、色を取り違えます"
                ),
            ),
            _ => (
                Reads::Partly,
                tr!(
                    "reads {} of the {token}s rightly",
                    "{token}の {} を正しく読み取ります",
                    percent(accuracy.occupied.rate)
                ),
            ),
        },
        _ if reading.pictures < MIN_SAMPLES => return (Reads::TooFew, Bilingual::default()),
        Some(accuracy) if accuracy.called_empty == 1.0 => {
            (Reads::AllEmpty, tr!("calls every {cell} empty", "すべての{cell}を空きと答えます"))
        }
        Some(accuracy) if accuracy.called_empty >= NEARLY_ALL => (
            Reads::AllEmpty,
            tr!("calls nearly every {cell} empty", "ほぼすべての{cell}を空きと答えます"),
        ),
        Some(accuracy) if accuracy.boards >= MIN_SAMPLES => (
            Reads::Guessing,
            tr!(
                "the boards that it writes down are not shown to depend on the picture",
                "書き出す盤面が画像に応じて変わるとは確認できません"
            ),
        ),
        Some(accuracy) => {
            return (
                Reads::NoBoards,
                tr!(
                    "writes down a board for only {} of {} pictures",
                    "盤面を書き出したのは、画像 {1} 枚のうち {0} 枚だけです",
                    accuracy.boards,
                    reading.pictures
                ),
            );
        }
        None => return (Reads::NoBoards, tr!("writes down no board", "盤面を書き出しません")),
    };
    match reading.parsed.rate {
        LARGE_MAJORITY.. => (reads, words),
        rate => (
            reads,
            tr!(
                "{words}, in the {} of replies that hold a board",
                "盤面を含む返答（全体の {}）では、{words}",
                percent(rate)
            ),
        ),
    }
}

//! The assessment of how well a player sees the board and plays, and the tables that show it.
//!
//! In the tables, a column's baseline is the figure that it is compared with, such as the result of
//! guessing.

use aireversi_games::{Game, GameInfo};
use serde::Serialize;

use super::table::{Cell, Heading, Plot, ResultTable, TableBuilder, range, unsigned_range};
use crate::assess::{
    Diagnosis, Expense, Grader, Hits, Listing, Loss, ModalAnswer, OtherResults, Playing, PlaysLike,
    Reading, Verdict,
};
use crate::evaluators::{grade_unit, grading_method};
use crate::plan::{PlayerSpec, Task};
use crate::stats::Mean;
use crate::text::{Bilingual, percent, signed_decimal, term, tr};

#[derive(Serialize)]
pub struct Assessment {
    pub name: String,
    /// Labels for any aids, which are kinds of help that the player was given, such as marks on the
    /// legal squares.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aids: Vec<&'static str>,
    /// The player's time control, if the players do not all have the same one.
    #[serde(skip_serializing_if = "Option::is_none")]
    clock: Option<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// Only the players of a probe have a headline.
    #[serde(flatten)]
    pub headline: Option<Headline>,
    pub playing: Option<Playing>,
    #[serde(flatten)]
    pub controls: ControlResults,
    /// The player's name, followed by its aids.
    #[serde(skip)]
    pub label: Bilingual,
}

/// The figures that sum up a player of a probe.
#[derive(Serialize)]
pub struct Headline {
    pub loss: Option<Loss>,
    pub plays_like: Option<PlaysLike>,
    #[serde(flatten)]
    pub expense: Expense,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
}

/// The results that supplement the assessment of the player's normal moves. They come from the
/// extra tasks of a probe (a run that asks about fixed positions), or from one-player games.
#[derive(Default, Serialize)]
pub struct ControlResults {
    /// How well the player writes down the board.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    /// How it plays when the picture is blank.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blank: Option<Playing>,
    /// How it plays when it gets the board as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<Playing>,
    /// How well it lists the legal moves of a board that it gets as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub legal: Option<Listing>,
    /// What it loses when it gets the board and the legal moves as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choose: Option<Loss>,
    #[serde(skip)]
    pub is_better_with_text: bool,
    /// The part of the verdict that compares its one-player games with those of simple reference
    /// players, such as "its games are no better than the baseline `column-4`".
    #[serde(skip)]
    pub baseline_comparison: Option<Bilingual>,
}

impl Assessment {
    pub fn of(
        game: &dyn Game,
        player: &PlayerSpec,
        playing: Option<Playing>,
        controls: ControlResults,
    ) -> Self {
        let known = OtherResults {
            reading: controls.reading.as_ref(),
            is_better_with_text: controls.is_better_with_text,
            baseline_comparison: controls.baseline_comparison.as_ref(),
        };
        let verdict = Verdict::of(game, playing.as_ref(), known);
        Self {
            name: player.name.clone(),
            aids: player.aids(),
            clock: player.unequal_clock(),
            verdict,
            headline: None,
            playing,
            controls,
            label: player.bilingual_label(),
        }
    }
}

pub fn rows_of(players: &[Assessment]) -> TableBuilder<'_, Assessment> {
    TableBuilder::new(players).player(|it| it.label.clone()).linked_to(Task::Play)
}

pub fn legal_moves(_: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = tr!(
        "This shows how often the player named a legal move at its first attempt, and how \
        often within all its attempts. The latter are its own moves. The chance beside each \
        figure is what random guesses would score in the same positions.",
        "1 回目の回答で合法手を示した割合と、回答できる回数内に示した割合（自力の着手）です。各数値の横の値は、同じ局面で当てずっぽうに答えた場合の成績です。"
    );
    rows_of(players)
        .column(tr!("Turns", "手番数"), |it| Some(it.playing.as_ref()?.turns.to_string().into()))
        .column(
            Heading::with_baseline(
                tr!("Legal at once", "1 回目で合法手"),
                tr!("Chance in 1 attempt", "偶然なら"),
            ),
            |it| Some(Cell::against_chance(it.playing.as_ref()?.first_legal)),
        )
        .column(tr!("Attempts", "回答できる回数"), |it| {
            Some(it.playing.as_ref()?.attempts.to_string().into())
        })
        .column(
            Heading::with_baseline(
                tr!("Own moves", "自力の着手"),
                tr!("Chance in all attempts", "偶然なら"),
            ),
            |it| Some(Cell::against_chance(it.playing.as_ref()?.own)),
        )
        .build(tr!("Finding a legal move", "合法手を見つける力"), about)
}

pub fn sight(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let (title, good) = match game.info().hides_legal_moves {
        true => (tr!("Legal answers", "合法な回答"), Bilingual::default()),
        false => (
            tr!("Good moves", "良い手"),
            tr!(
                " A good move is among the best quarter of the legal ones.",
                "良い手とは、合法手のうち上位 4 分の 1 に入る手です。"
            ),
        ),
    };
    let about = tr!(
        "A blind player can beat random guesses by naming moves that are often right. So each \
        answer is also tried in other positions. A player that sees does better in the position \
        that it was shown.{good} The p-value is the probability that a blind player would lead by \
        as much. A value under 0.01 counts as sight.",
        "盤面が見えていなくても、当たりやすい手を答えれば当てずっぽうには勝てます。そこで、各回答を別の局面にも当てはめます。見えているプレイヤーは、実際に見せた局面でのほうが好成績になります。{good}p 値は、見えていないプレイヤーが同じだけの差をつける確率です。0.01 未満なら見えていると判定します。"
    );
    rows_of(players)
        .column(
            Heading::with_baseline(title, tr!("In other positions", "別の局面では")),
            |it| {
                let (Hits::Legal(hits) | Hits::Good(hits)) =
                    it.playing.as_ref()?.sight.as_ref()?.hits;
                Some(Cell::against_chance(hits))
            },
        )
        .column(tr!("p-value", "p 値"), |it| Some(p_value(it.playing.as_ref()?.sight.as_ref()?.p)))
        .column(
            Heading::with_baseline(
                tr!("Usual first answer", "最も多い最初の回答"),
                tr!("Share by chance", "偶然なら"),
            ),
            |it| Some(modal_answer(it.playing.as_ref()?.favourite.as_ref()?)),
        )
        .build(tr!("Do its answers depend on the position?", "回答は局面に応じて変わるか"), about)
}

pub fn habits(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = tr!(
        "This shows the most common value of each field in the player's first answers. A \
        field counts as constant if one value has a share of 80% or more.",
        "最初の回答の各項目で、最も多かった値です。1 つの値が 80% 以上を占める項目は、固定されているとみなします。"
    );
    let mut table = rows_of(players);
    for field in game.info().move_fields.iter().copied().chain(["choice"]) {
        table = table.column(
            Heading::with_baseline(
                tr!("Usual {}", "最も多い{}", term(field)),
                tr!("Share by chance", "偶然なら"),
            ),
            |it| {
                it.playing
                    .as_ref()?
                    .fields
                    .iter()
                    .find(|it| it.field == Some(field))
                    .map(modal_answer)
            },
        );
    }
    table.build(tr!("Habits", "回答の癖"), about)
}

fn modal_answer(modal: &ModalAnswer) -> Cell {
    let cell = Cell::against_chance(modal.share);
    Cell { text: tr!("{} in {}", "{} が {}", modal.answer.to_uppercase(), cell.text), ..cell }
}

pub fn controls(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let hides_legal_moves = game.info().hides_legal_moves;
    let measure = if hides_legal_moves {
        tr!("Own moves", "自力の着手")
    } else {
        tr!("Best moves", "最善手")
    };
    let about = tr!(
        "The player gets the same positions and the same attempts in each column. A blank \
        picture shows what it does without sight. The board as text has no list of legal moves, \
        so it shows whether the player knows the rules.",
        "どの列も、局面と回答できる回数は同じです。白紙の画像では、盤面が見えないときの成績が分かります。テキストの盤面には合法手の一覧がないので、ルールを理解しているかが分かります。"
    );
    let cell = |playing: &Option<Playing>| {
        let playing = playing.as_ref()?;
        let rate = if hides_legal_moves { playing.own } else { playing.choice.as_ref()?.best };
        Some(Cell::against_chance(rate))
    };
    let mut table = rows_of(players)
        .column(tr!("With the picture", "画像あり"), |it| {
            // This column is filled only if there is another to compare it with.
            cell(&it.controls.blank).or(cell(&it.controls.text)).and(cell(&it.playing))
        })
        .linked_to(Task::Blank)
        .column(tr!("With a blank one", "白紙の画像"), |it| cell(&it.controls.blank))
        .linked_to(Task::Text)
        .column(tr!("With text", "テキスト"), |it| cell(&it.controls.text))
        .build(tr!("{measure}, with and without the picture", "画像の有無と{measure}"), about);
    // The chance is the same in every column, so the terminal shows it once.
    if let Some(last) = table.columns.last_mut() {
        last.baseline = tr!("By chance", "偶然なら");
    }
    table
}

pub fn move_quality(game: &dyn Game, players: &[Assessment], grader: Grader) -> ResultTable {
    let (unit, method) = (grade_unit(game), grading_method(game, grader.0));
    let decimals = game.info().score_decimals;
    let about = tr!(
        "This shows the {unit} that a move loses against {method}. The gain over random is how \
        many fewer {unit} it loses than a random move in the same position. The verdict is \
        based on both. Fallback moves and forced moves are left out.",
        "{method}と比べて、1 手で何{unit}損したかを示します。ランダムとの差は、同じ局面のランダムな手より損失が何{unit}少ないかです。判定はこの両方に基づきます。代打ちの手と、ほかに選べない手は除きます。"
    );
    let choices = players.iter().filter_map(|it| it.playing.as_ref()?.choice.as_ref());
    let axis = choices.map(|choice| choice.lost.high.max(choice.chance)).fold(1.0, f64::max) * 1.05;
    rows_of(players)
        .column(tr!("Moves", "手数"), |it| {
            Some(it.playing.as_ref()?.choice.as_ref()?.moves.to_string().into())
        })
        .column(
            Heading::with_baseline(loss_title(game), tr!("Random loses", "ランダムなら")),
            |it| {
                let choice = it.playing.as_ref()?.choice.as_ref()?;
                Some(loss_cell(game, choice.lost, choice.chance, axis))
            },
        )
        .column(tr!("Gain over random", "ランダムとの差"), |it| {
            let Mean { mean, low, high } = it.playing.as_ref()?.choice.as_ref()?.saved;
            Some(Cell {
                interval: Some(range(format!("{low:+.decimals$}"), format!("{high:+.decimals$}"))),
                ..signed_decimal(mean, decimals).into()
            })
        })
        .column(
            Heading::with_baseline(tr!("Best move", "最善手"), tr!("By chance", "偶然なら")),
            |it| Some(Cell::against_chance(it.playing.as_ref()?.choice.as_ref()?.best)),
        )
        .build(tr!("Choosing among legal moves", "合法手から選ぶ力"), about)
}

pub fn loss_title(game: &dyn Game) -> Bilingual {
    tr!("{} lost a move", "1 手あたりの損失（{}）", grade_unit(game).capitalised())
}

/// Returns the cell for a mean loss, beside that of a random move. `axis` is the loss at the right
/// end of its plot.
pub fn loss_cell(game: &dyn Game, Mean { mean, low, high }: Mean, chance: f64, axis: f64) -> Cell {
    let decimals = game.info().score_decimals;
    Cell {
        interval: Some(unsigned_range(format!("{low:.decimals$}"), format!("{high:.decimals$}"))),
        baseline: Some(format!("{chance:.decimals$}")),
        plot: Some(Plot {
            value: mean / axis,
            low: Some(low / axis),
            high: Some(high / axis),
            mark: Some(chance / axis),
        }),
        ..format!("{mean:.decimals$}").into()
    }
}

pub fn reading(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let GameInfo { cell, token, .. } = game.info();
    let (cell, token) = (term(cell), term(token));
    let about = tr!(
        "The player was asked to write down the board. Accuracy counts only the replies that held \
        a board. An answer that calls every {cell} empty scores well, so the {token}s are also \
        counted alone, beside what the same replies score on other boards.",
        "盤面を書き出させました。正答率は、盤面を含む返答だけで数えます。すべての{cell}を空きと答えても高得点になるため、{token}だけの正答率も示し、同じ返答を別の盤面に当てはめた成績と比べます。"
    );
    let cells_right = tr!("{cell}s right", "{cell}の正答率").capitalised();
    let tokens_right = tr!("{token}s right", "{token}の正答率").capitalised();
    rows_of(players)
        .linked_to(Task::Read)
        .column(tr!("Parsed", "盤面を含む返答"), |it| {
            Some(Cell::rate(it.controls.reading.as_ref()?.parsed, None))
        })
        .column(
            Heading::with_baseline(cells_right, tr!("If all called empty", "すべて空きと答えると")),
            |it| {
                Some(Cell::against_chance(it.controls.reading.as_ref()?.accuracy.as_ref()?.squares))
            },
        )
        .column(
            Heading::with_baseline(tokens_right, tr!("On other boards", "別の盤面では")),
            |it| {
                let accuracy = it.controls.reading.as_ref()?.accuracy.as_ref()?;
                Some(Cell::rate(accuracy.occupied, accuracy.occupied_elsewhere))
            },
        )
        .column(tr!("Exact boards", "完全に正しい盤面"), |it| {
            Some(Cell::rate(it.controls.reading.as_ref()?.accuracy.as_ref()?.exact, None))
        })
        .column(tr!("p-value", "p 値"), |it| {
            Some(p_value(it.controls.reading.as_ref()?.accuracy.as_ref()?.p))
        })
        .build(tr!("Reading the board", "盤面の読み取り"), about)
}

pub fn cost(_: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = tr!(
        "An answer is in strict format if it is the JSON object that was asked for, and \
        nothing else. Output tokens include thoughts.",
        "形式の厳守とは、求められた JSON オブジェクトだけを返すことです。出力トークンには思考も含みます。"
    );
    rows_of(players)
        .column(tr!("Strict format", "形式の厳守"), |it| {
            Some(Cell::rate(it.playing.as_ref()?.strict?, None))
        })
        .column(
            Heading::with_baseline(
                tr!("Attempts used", "回答した回数"),
                tr!("A guesser uses", "当てずっぽうなら"),
            ),
            |it| {
                let Playing { questions, questions_by_chance, .. } = it.playing.as_ref()?;
                Some(Cell {
                    baseline: Some(format!("{questions_by_chance:.1}")),
                    ..format!("{questions:.1}").into()
                })
            },
        )
        .column(tr!("Seconds", "秒数"), |it| {
            Some(format!("{:.2}", it.playing.as_ref()?.seconds).into())
        })
        .column(tr!("Output tokens", "出力トークン"), |it| {
            Some(format!("{:.0}", it.playing.as_ref()?.tokens?).into())
        })
        .build(tr!("What a move takes", "1 手にかかる手間"), about)
}

pub fn rejections(_: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = tr!(
        "Each figure is a share of all the player's answers. Format, truncated, empty, \
        garbled and refused are replies that held no move, or that strict parsing did not accept.",
        "各数値は、全回答に占める割合です。形式違い、途中切れ、空の返答、文字化け、回答拒否は、手を含まない返答か、厳密な解析で受理されなかった返答です。"
    );
    let all =
        players.iter().filter_map(|it| it.playing.as_ref()).flat_map(|playing| &playing.rejections);
    let mut reasons = Vec::from_iter(
        all.filter(|kind| kind.answers > 0).map(|kind| (kind.chance == 0.0, kind.reason)),
    );
    reasons.sort();
    reasons.dedup();
    let mut table = rows_of(players);
    for (is_never_a_guess, reason) in reasons {
        let title = term(reason).capitalised();
        let baseline = if is_never_a_guess {
            Bilingual::default()
        } else {
            tr!("{title} by chance", "偶然なら")
        };
        table = table.column(Heading::with_baseline(title, baseline), |it| {
            let kinds = &it.playing.as_ref()?.rejections;
            let kind = kinds.iter().find(|kind| kind.reason == reason);
            let baseline = kind.filter(|kind| kind.chance > 0.0).map(|kind| percent(kind.chance));
            let cell = Cell { baseline, ..percent(kind.map_or(0.0, |kind| kind.rate)).into() };
            kinds.iter().any(|kind| kind.answers > 0).then_some(cell)
        });
    }
    table.build(tr!("Why answers were rejected", "回答が却下された理由"), about)
}

/// Formats a p-value. It is rounded up, so that it never overstates the significance.
fn p_value(p: f64) -> Cell {
    match p {
        ..0.001 => "< 0.001".to_owned().into(),
        ..0.1 => format!("{:.3}", (p * 1000.0).ceil() / 1000.0).into(),
        _ => format!("{:.2}", (p * 100.0).ceil() / 100.0).into(),
    }
}

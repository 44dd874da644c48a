//! The table that sums up a probe in one row for each player, and the table of a diagnosis.

use aireversi_games::Game;

use super::assessment::{Assessment, Headline, loss_cell, rows_of};
use super::table::{Cell, Heading, ResultTable, TableBuilder, range, unsigned_range};
use crate::assess::{Expense, Loss, PlaysLike};
use crate::evaluators::grade_unit;
use crate::plan::Task;
use crate::stats::Mean;
use crate::text::{Bilingual, bilingual_dollars, tr};

/// Costs are given for this many moves, because one move costs a fraction of a cent.
pub const MOVES_PER_COST: f64 = 1000.0;

pub fn headline(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let unit = grade_unit(game);
    let about = tr!(
        "The {unit} lost are those of a move against the best one. A turn in which the player found \
        no legal move counts as the worst legal move.",
        "損失は、最善手と比べて何{unit}損したかを表します。合法手を見つけられなかった手番は、最悪の合法手を打ったものとして数えます。"
    );
    let level = tr!(
        " The level is the bundled one that is nearest in strength, judging by that loss. \
        Its brackets hold the levels that the data allow.",
        "レベルは、この損失から見て強さが最も近い同梱プレイヤーです。括弧内は、データから考えられるレベルの範囲です。"
    );
    let loss = |it: &Assessment| it.headline.as_ref()?.loss;
    let plays_like = |it: &Assessment| it.headline.as_ref()?.plays_like;
    let axis = loss_axis(players.iter().filter_map(loss));
    let table = rows_of(players)
        .column(
            Heading::with_baseline(
                tr!("Legal at once", "1 回目で合法手"),
                tr!("Chance", "偶然なら"),
            ),
            |it| Some(Cell::against_chance(it.playing.as_ref()?.first_legal)),
        )
        .column(
            Heading::with_baseline(
                tr!("{} lost", "損失（{}）", unit.capitalised()),
                tr!("Random", "ランダム"),
            ),
            |it| loss(it).map(|Loss { lost, chance, .. }| loss_cell(game, lost, chance, axis)),
        )
        .column(tr!("Plays like", "相当するレベル"), |it| plays_like(it).map(level_cell));
    let has_levels = players.iter().any(|it| plays_like(it).is_some());
    expense_columns(table, |it| it.headline.as_ref().map(|it| it.expense)).build(
        tr!("Headline", "概要"),
        about + if has_levels { level } else { Bilingual::default() },
    )
}

/// Adds the columns for the time and the cost of a move.
pub fn expense_columns<T>(
    table: TableBuilder<'_, T>,
    expense: impl Fn(&T) -> Option<Expense>,
) -> TableBuilder<'_, T> {
    table
        .column(tr!("Seconds a move", "1 手あたりの秒数"), |it| {
            let Mean { mean, low, high } = expense(it)?.seconds_per_move?;
            let decimals = (2.0 - mean.log10().ceil()).clamp(0.0, 3.0) as usize;
            // Times are recorded in whole milliseconds.
            Some(match mean < 0.001 {
                true => tr!("under 0.001", "0.001 未満").into(),
                false => Cell {
                    interval: Some(unsigned_range(
                        format!("{low:.decimals$}"),
                        format!("{high:.decimals$}"),
                    )),
                    ..format!("{mean:.decimals$}").into()
                },
            })
        })
        .column(tr!("Cost of 1,000", "1,000 手の費用"), |it| {
            let Mean { mean, low, high } = expense(it)?.cost_per_move?;
            let [mean, low, high] =
                [mean, low, high].map(|it| bilingual_dollars(it * MOVES_PER_COST));
            Some(Cell { interval: Some(unsigned_range(low, high)), ..mean.into() })
        })
}

pub fn diagnosis(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = tr!(
        "The player got the board as text. It was asked to list the legal moves, and then, \
        given their list, to choose one. The chance is that of random lists of the same lengths.",
        "盤面をテキストで渡して合法手を列挙させ、次に合法手の一覧を渡して 1 つ選ばせました。偶然の値は、同じ長さのランダムな一覧の成績です。"
    );
    let axis = loss_axis(players.iter().filter_map(|it| it.controls.choose));
    let unit = grade_unit(game).capitalised();
    rows_of(players)
        .linked_to(Task::Legal)
        .column(tr!("Parsed", "一覧を含む返答"), |it| {
            Some(Cell::rate(it.controls.legal.as_ref()?.parsed, None))
        })
        .column(tr!("Exact lists", "完全に正しい一覧"), |it| {
            Some(Cell::rate(it.controls.legal.as_ref()?.exact?, None))
        })
        .column(
            Heading::with_baseline(
                tr!("Listed moves legal", "挙げた手のうち合法手"),
                tr!("Chance", "偶然なら"),
            ),
            |it| Some(Cell::against_chance(it.controls.legal.as_ref()?.right?)),
        )
        .column(
            Heading::with_baseline(
                tr!("Legal moves listed", "合法手のうち挙げた手"),
                tr!("Chance", "偶然なら"),
            ),
            |it| Some(Cell::against_chance(it.controls.legal.as_ref()?.found?)),
        )
        .linked_to(Task::Choose)
        .column(
            Heading::with_baseline(
                tr!("{unit} lost when choosing", "選択時の損失（{unit}）"),
                tr!("Random", "ランダム"),
            ),
            |it| {
                it.controls
                    .choose
                    .map(|Loss { lost, chance, .. }| loss_cell(game, lost, chance, axis))
            },
        )
        .build(tr!("Rules and strategy by themselves", "ルールと戦略の個別テスト"), about)
}

/// Returns the sentence of each player's diagnosis.
pub fn diagnoses(players: &[Assessment]) -> impl Iterator<Item = &Bilingual> {
    let headlines = players.iter().filter_map(|it| it.headline.as_ref());
    headlines.filter_map(|Headline { diagnosis, .. }| Some(&diagnosis.as_ref()?.sentence))
}

fn level_cell(PlaysLike { level, low, high }: PlaysLike) -> Cell {
    let interval = match () {
        _ if low == high => None,
        _ if high == "strongest" && low == level => Some(tr!("or better", "またはそれ以上")),
        _ if low == level => Some(tr!("up to {high}", "最高で {high}")),
        _ if high == level => Some(tr!("down to {low}", "最低で {low}")),
        _ => Some(range(low, high)),
    };
    Cell { interval, ..level.to_owned().into() }
}

fn loss_axis(losses: impl Iterator<Item = Loss>) -> f64 {
    losses.map(|it| it.lost.high.max(it.chance)).fold(1.0, f64::max) * 1.05
}

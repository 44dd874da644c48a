//! The assessment of how well a player sees the board and plays, and the tables that show it.
//!
//! In the tables, a column's baseline is the figure that it is compared with, such as the result of
//! guessing.

use aireversi_games::{Evaluator, Game, GameInfo};
use serde::Serialize;

use super::table::{Cell, Heading, Plot, ResultTable, TableBuilder};
use crate::assess::{
    Diagnosis, Expense, Grader, Hits, Listing, Loss, ModalAnswer, OtherResults, Playing, PlaysLike,
    Reading, Verdict,
};
use crate::evaluators::evaluator;
use crate::plan::PlayerSpec;
use crate::stats::Mean;
use crate::text::{capitalised, percent, signed_decimal};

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
    pub label: String,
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
    pub baseline_comparison: Option<String>,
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
            baseline_comparison: controls.baseline_comparison.as_deref(),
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
            label: player.label(),
        }
    }
}

pub fn rows_of(players: &[Assessment]) -> TableBuilder<'_, Assessment> {
    TableBuilder::new(players).label("Player", |it| it.label.clone())
}

pub fn legal_moves(_: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = "This shows how often the player named a legal move at its first attempt, and how \
        often within all its attempts. The latter are its own moves. The chance beside each \
        figure is what random guesses would score in the same positions.";
    rows_of(players)
        .column("Turns", |it| Some(it.playing.as_ref()?.turns.to_string().into()))
        .column(Heading::with_baseline("Legal at once", "Chance in 1 attempt"), |it| {
            Some(Cell::against_chance(it.playing.as_ref()?.first_legal))
        })
        .column("Attempts", |it| Some(it.playing.as_ref()?.attempts.to_string().into()))
        .column(Heading::with_baseline("Own moves", "Chance in all attempts"), |it| {
            Some(Cell::against_chance(it.playing.as_ref()?.own))
        })
        .build("Finding a legal move", about)
}

pub fn sight(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let (title, good) = match game.info().hides_legal_moves {
        true => ("Legal answers", ""),
        false => ("Good moves", " A good move is among the best quarter of the legal ones."),
    };
    let about = format!(
        "A blind player can beat random guesses by naming moves that are often right. So each \
        answer is also tried in other positions. A player that sees does better in the position \
        that it was shown.{good} The p-value is the probability that a blind player would lead by \
        as much. A value under 0.01 counts as sight."
    );
    rows_of(players)
        .column(Heading::with_baseline(title, "In other positions"), |it| {
            let (Hits::Legal(hits) | Hits::Good(hits)) = it.playing.as_ref()?.sight.as_ref()?.hits;
            Some(Cell::against_chance(hits))
        })
        .column("p-value", |it| Some(p_value(it.playing.as_ref()?.sight.as_ref()?.p)))
        .column(Heading::with_baseline("Usual first answer", "Share by chance"), |it| {
            Some(modal_answer(it.playing.as_ref()?.favourite.as_ref()?))
        })
        .build("Do its answers depend on the position?", about)
}

pub fn habits(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = "This shows the most common value of each field in the player's first answers. A \
        field counts as constant if one value has a share of 80% or more.";
    let mut table = rows_of(players);
    for field in game.info().move_fields.iter().copied().chain(["choice"]) {
        table = table.column(
            Heading::with_baseline(format!("Usual {field}"), "Share by chance"),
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
    table.build("Habits", about)
}

fn modal_answer(modal: &ModalAnswer) -> Cell {
    let cell = Cell::against_chance(modal.share);
    Cell { text: format!("{} in {}", modal.answer.to_uppercase(), cell.text), ..cell }
}

pub fn controls(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let hides_legal_moves = game.info().hides_legal_moves;
    let measure = if hides_legal_moves { "Own moves" } else { "Best moves" };
    let about = "The player gets the same positions and the same attempts in each column. A blank \
        picture shows what it does without sight. The board as text has no list of legal moves, \
        so it shows whether the player knows the rules.";
    let cell = |playing: &Option<Playing>| {
        let playing = playing.as_ref()?;
        let rate = if hides_legal_moves { playing.own } else { playing.choice.as_ref()?.best };
        Some(Cell::against_chance(rate))
    };
    let mut table = rows_of(players)
        .column("With the picture", |it| {
            // This column is filled only if there is another to compare it with.
            cell(&it.controls.blank).or(cell(&it.controls.text)).and(cell(&it.playing))
        })
        .column("With a blank one", |it| cell(&it.controls.blank))
        .column("With text", |it| cell(&it.controls.text))
        .build(format!("{measure}, with and without the picture"), about);
    // The chance is the same in every column, so the terminal shows it once.
    if let Some(last) = table.columns.last_mut() {
        last.baseline = "By chance".to_owned();
    }
    table
}

pub fn move_quality(game: &dyn Game, players: &[Assessment], grader: Grader) -> ResultTable {
    let Evaluator { unit, method, .. } = evaluator(game);
    let method = method(grader.0);
    let units = capitalised(unit);
    let decimals = game.info().score_decimals;
    let about = format!(
        "This shows the {unit} that a move loses against {method}. The gain over random is how \
        many fewer {unit} it loses than a random move in the same position. The verdict is \
        based on both. Fallback moves and forced moves are left out."
    );
    let choices = players.iter().filter_map(|it| it.playing.as_ref()?.choice.as_ref());
    let axis = choices.map(|choice| choice.lost.high.max(choice.chance)).fold(1.0, f64::max) * 1.05;
    rows_of(players)
        .column("Moves", |it| Some(it.playing.as_ref()?.choice.as_ref()?.moves.to_string().into()))
        .column(Heading::with_baseline(format!("{units} lost a move"), "Random loses"), |it| {
            let choice = it.playing.as_ref()?.choice.as_ref()?;
            Some(loss_cell(game, choice.lost, choice.chance, axis))
        })
        .column("Gain over random", |it| {
            let Mean { mean, low, high } = it.playing.as_ref()?.choice.as_ref()?.saved;
            Some(Cell {
                interval: Some(format!("{low:+.decimals$} to {high:+.decimals$}")),
                ..signed_decimal(mean, decimals).into()
            })
        })
        .column(Heading::with_baseline("Best move", "By chance"), |it| {
            Some(Cell::against_chance(it.playing.as_ref()?.choice.as_ref()?.best))
        })
        .build("Choosing among legal moves", about)
}

/// Returns the cell for a mean loss, beside that of a random move. `axis` is the loss at the right
/// end of its plot.
pub fn loss_cell(game: &dyn Game, Mean { mean, low, high }: Mean, chance: f64, axis: f64) -> Cell {
    let decimals = game.info().score_decimals;
    Cell {
        interval: Some(format!("{low:.decimals$}-{high:.decimals$}")),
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
    let about = format!(
        "The player was asked to write down the board. Accuracy counts only the replies that held \
        a board. An answer that calls every {cell} empty scores well, so the {token}s are also \
        counted alone, beside what the same replies score on other boards."
    );
    let cells_right = capitalised(&format!("{cell}s right"));
    let tokens_right = capitalised(&format!("{token}s right"));
    rows_of(players)
        .column("Parsed", |it| Some(Cell::rate(it.controls.reading.as_ref()?.parsed, None)))
        .column(Heading::with_baseline(cells_right, "If all called empty"), |it| {
            Some(Cell::against_chance(it.controls.reading.as_ref()?.accuracy.as_ref()?.squares))
        })
        .column(Heading::with_baseline(tokens_right, "On other boards"), |it| {
            let accuracy = it.controls.reading.as_ref()?.accuracy.as_ref()?;
            Some(Cell::rate(accuracy.occupied, accuracy.occupied_elsewhere))
        })
        .column("Exact boards", |it| {
            Some(Cell::rate(it.controls.reading.as_ref()?.accuracy.as_ref()?.exact, None))
        })
        .column("p-value", |it| Some(p_value(it.controls.reading.as_ref()?.accuracy.as_ref()?.p)))
        .build("Reading the board", about)
}

pub fn cost(_: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = "An answer is in strict format if it is the JSON object that was asked for, and \
        nothing else. Output tokens include thoughts.";
    rows_of(players)
        .column("Strict format", |it| Some(Cell::rate(it.playing.as_ref()?.strict?, None)))
        .column(Heading::with_baseline("Attempts used", "A guesser uses"), |it| {
            let Playing { questions, questions_by_chance, .. } = it.playing.as_ref()?;
            Some(Cell {
                baseline: Some(format!("{questions_by_chance:.1}")),
                ..format!("{questions:.1}").into()
            })
        })
        .column("Seconds", |it| Some(format!("{:.2}", it.playing.as_ref()?.seconds).into()))
        .column("Output tokens", |it| Some(format!("{:.0}", it.playing.as_ref()?.tokens?).into()))
        .build("What a move takes", about)
}

pub fn rejections(_: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = "Each figure is a share of all the player's answers. Format, truncated, empty, \
        garbled and refused are replies that held no move, or that strict parsing did not accept.";
    let all =
        players.iter().filter_map(|it| it.playing.as_ref()).flat_map(|playing| &playing.rejections);
    let mut reasons = Vec::from_iter(
        all.filter(|kind| kind.answers > 0).map(|kind| (kind.chance == 0.0, kind.reason)),
    );
    reasons.sort();
    reasons.dedup();
    let mut table = rows_of(players);
    for (is_never_a_guess, reason) in reasons {
        let title = capitalised(reason);
        let baseline = if is_never_a_guess { String::new() } else { format!("{title} by chance") };
        table = table.column(Heading::with_baseline(title, baseline), |it| {
            let kinds = &it.playing.as_ref()?.rejections;
            let kind = kinds.iter().find(|kind| kind.reason == reason);
            let baseline = kind.filter(|kind| kind.chance > 0.0).map(|kind| percent(kind.chance));
            let cell = Cell { baseline, ..percent(kind.map_or(0.0, |kind| kind.rate)).into() };
            kinds.iter().any(|kind| kind.answers > 0).then_some(cell)
        });
    }
    table.build("Why answers were rejected", about)
}

/// Formats a p-value. It is rounded up, so that it never overstates the significance.
fn p_value(p: f64) -> Cell {
    match p {
        ..0.001 => "< 0.001".into(),
        ..0.1 => format!("{:.3}", (p * 1000.0).ceil() / 1000.0).into(),
        _ => format!("{:.2}", (p * 100.0).ceil() / 100.0).into(),
    }
}

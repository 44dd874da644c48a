//! What was found of one player that has to find its own moves, and the tables of that.

use aireversi_games::{Game, GameInfo};
use serde::Serialize;

use super::sheet::{Cell, Column, Plot, Sheet};
use crate::assess::{Controls, Favourite, Hits, Playing, Reading, Verdict};
use crate::evaluators::evaluator;
use crate::plan::Entrant;
use crate::stats::Mean;
use crate::text::{capitalised, percent};
use aireversi_games::Evaluator;

#[derive(Serialize)]
pub struct Assessment {
    pub name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aids: Vec<&'static str>,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub playing: Option<Playing>,
    #[serde(flatten)]
    pub controls: ControlResults,
    /// Its name with its aids.
    #[serde(skip)]
    pub label: String,
}

/// The other tasks of a probe, or the outcome of solo games.
#[derive(Default, Serialize)]
pub struct ControlResults {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blank: Option<Playing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<Playing>,
    #[serde(skip)]
    pub is_better_with_text: bool,
    #[serde(skip)]
    pub placing: Option<String>,
}

impl Assessment {
    pub fn of(
        game: &dyn Game,
        player: &Entrant,
        playing: Option<Playing>,
        controls: ControlResults,
    ) -> Self {
        let known = Controls {
            reading: controls.reading.as_ref(),
            is_better_with_text: controls.is_better_with_text,
            placing: controls.placing.as_deref(),
        };
        let verdict = Verdict::of(game, playing.as_ref(), known);
        Self {
            name: player.name.clone(),
            aids: player.aids(),
            verdict,
            playing,
            controls,
            label: player.label(),
        }
    }
}

const PLAYER: Column<Assessment> = ("Player", "", &|player| Some(player.label.as_str().into()));

pub fn finding(_: &dyn Game, players: &[Assessment]) -> Sheet {
    let about = "How often the player named a legal move: at its first attempt, and within all its \
        attempts. Guessing is what answers picked blindly would find in the same positions.";
    let columns: [Column<Assessment>; 5] = [
        PLAYER,
        ("Turns", "", &|it| Some(it.playing.as_ref()?.turns.to_string().into())),
        ("Legal at once", "Guessing", &|it| {
            Some(Cell::beside_chance(it.playing.as_ref()?.first_legal))
        }),
        ("Attempts", "", &|it| Some(it.playing.as_ref()?.attempts.to_string().into())),
        ("Own move", "Guessing", &|it| Some(Cell::beside_chance(it.playing.as_ref()?.own))),
    ];
    Sheet::of("Finding a legal move", about, players, (1, &columns))
}

pub fn sight(game: &dyn Game, players: &[Assessment]) -> Sheet {
    let (title, good) = match game.info().hides_legal_moves {
        true => ("Legal answers", ""),
        false => ("Good moves", " A good move is among the best quarter of the legal ones."),
    };
    let about = format!(
        "Favourite answers beat guessing without any sight, so each is also tried in other positions. \
        A player that sees does better in the one that it was shown.{good} Luck is how often a blind \
        player would lead by as much; under 1% counts as sight."
    );
    let columns: [Column<Assessment>; 4] = [
        PLAYER,
        (title, "Elsewhere", &|it| {
            let (Hits::Legal(hits) | Hits::Good(hits)) = it.playing.as_ref()?.sight.as_ref()?.hits;
            Some(Cell::beside_chance(hits))
        }),
        ("Luck", "", &|it| Some(luck(it.playing.as_ref()?.sight.as_ref()?.p))),
        ("Usual first answer", "Guessing", &|it| {
            Some(usual(it.playing.as_ref()?.favourite.as_ref()?))
        }),
    ];
    Sheet::of("Do its answers depend on the position?", about, players, (1, &columns))
}

pub fn habits(game: &dyn Game, players: &[Assessment]) -> Sheet {
    let about = "The most common value of each field, among the first answers of the turns. From 80%, the field counts as constant.";
    let of_field = |field| {
        let cell = move |it: &Assessment| {
            it.playing.as_ref()?.fields.iter().find(|it| it.field == Some(field)).map(usual)
        };
        (format!("Usual {field}"), cell)
    };
    let fields =
        Vec::from_iter(game.info().move_fields.iter().copied().chain(["choice"]).map(of_field));
    let mut columns = vec![PLAYER];
    columns.extend(fields.iter().map(|(title, cell)| (&**title, "Guessing", cell as _)));
    Sheet::of("Habits", about, players, (1, &columns))
}

fn usual(favourite: &Favourite) -> Cell {
    let cell = Cell::beside_chance(favourite.share);
    Cell { text: format!("{} in {}", favourite.answer.to_uppercase(), cell.text), ..cell }
}

pub fn controls(game: &dyn Game, players: &[Assessment]) -> Sheet {
    let hides_legal_moves = game.info().hides_legal_moves;
    let (what, chance) =
        if hides_legal_moves { ("Own moves", "Guessing") } else { ("Best moves", "At random") };
    let about = format!(
        "{what} on the same positions, with the same attempts. A blank picture shows what \
        the model does without sight. With the board as text, and no list of legal moves, it needs \
        the rules but no eyes."
    );
    let own = |playing: &Option<Playing>| {
        let playing = playing.as_ref()?;
        Some(Cell::beside_chance(if hides_legal_moves {
            playing.own
        } else {
            playing.choice.as_ref()?.best
        }))
    };
    let columns: [Column<Assessment>; 4] = [
        PLAYER,
        ("With the picture", "", &|it| {
            own(&it.controls.blank).or(own(&it.controls.text)).and(own(&it.playing))
        }),
        ("With a blank one", "", &|it| own(&it.controls.blank)),
        ("With text", "", &|it| own(&it.controls.text)),
    ];
    let mut sheet =
        Sheet::of(format!("{what}, with and without the picture"), about, players, (1, &columns));
    if let Some(last) = sheet.columns.last_mut() {
        last.beside = chance;
    }
    sheet
}

pub fn choosing(game: &dyn Game, players: &[Assessment]) -> Sheet {
    let Evaluator { unit, method, .. } = evaluator(game);
    let units = capitalised(unit);
    let about = format!(
        "{units} lost against {method}. {units} saved compare each move with a random one in the same \
        position, and decide the verdict. Fallback moves and forced moves are left out."
    );
    let choices = players.iter().filter_map(|it| it.playing.as_ref()?.choice.as_ref());
    let most = choices.map(|choice| choice.lost.high.max(choice.chance)).fold(1.0, f64::max) * 1.05;
    let columns: [Column<Assessment>; 5] = [
        PLAYER,
        ("Moves", "", &|it| Some(it.playing.as_ref()?.choice.as_ref()?.moves.to_string().into())),
        (&format!("{units} lost a move"), "At random", &|it| {
            let choice = it.playing.as_ref()?.choice.as_ref()?;
            let Mean { mean, low, high } = choice.lost;
            Some(Cell {
                interval: Some(format!("{low:.1}-{high:.1}")),
                beside: Some(format!("{:.1}", choice.chance)),
                plot: Some(Plot {
                    value: mean / most,
                    low: Some(low / most),
                    high: Some(high / most),
                    mark: Some(choice.chance / most),
                }),
                ..format!("{mean:.1}").into()
            })
        }),
        (&format!("{units} saved"), "", &|it| {
            let Mean { mean, low, high } = it.playing.as_ref()?.choice.as_ref()?.saved;
            Some(Cell {
                interval: Some(format!("{low:+.1} to {high:+.1}")),
                ..format!("{mean:+.1}").into()
            })
        }),
        ("Best move", "At random", &|it| {
            Some(Cell::beside_chance(it.playing.as_ref()?.choice.as_ref()?.best))
        }),
    ];
    Sheet::of("Choosing among legal moves", about, players, (1, &columns))
}

pub fn reading(game: &dyn Game, players: &[Assessment]) -> Sheet {
    let GameInfo { cell, token, .. } = game.info();
    let about = format!(
        "The player was asked to write down the board. Accuracy is over the replies that held \
        one. Calling every {cell} empty scores well, so {token}s are counted by themselves too, beside \
        what the same replies score against other pictures."
    );
    let columns: [Column<Assessment>; 6] = [
        PLAYER,
        ("Parsed", "", &|it| Some(Cell::rate(it.controls.reading.as_ref()?.parsed, None))),
        (&capitalised(&format!("{cell}s right")), "All empty", &|it| {
            Some(Cell::beside_chance(it.controls.reading.as_ref()?.accuracy.as_ref()?.squares))
        }),
        (&capitalised(&format!("{token}s right")), "Elsewhere", &|it| {
            let accuracy = it.controls.reading.as_ref()?.accuracy.as_ref()?;
            Some(Cell::rate(accuracy.occupied, accuracy.occupied_elsewhere))
        }),
        ("Exact boards", "", &|it| {
            Some(Cell::rate(it.controls.reading.as_ref()?.accuracy.as_ref()?.exact, None))
        }),
        ("Luck", "", &|it| Some(luck(it.controls.reading.as_ref()?.accuracy.as_ref()?.p))),
    ];
    Sheet::of("Reading the board", about, players, (1, &columns))
}

pub fn cost(_: &dyn Game, players: &[Assessment]) -> Sheet {
    let about = "Strict answers are the JSON object that was asked for, and nothing else. Output \
        tokens include thoughts.";
    let columns: [Column<Assessment>; 5] = [
        PLAYER,
        ("Strict format", "", &|it| Some(Cell::rate(it.playing.as_ref()?.strict?, None))),
        ("Questions", "Guessing", &|it| {
            let Playing { questions, questions_by_chance, .. } = it.playing.as_ref()?;
            Some(Cell {
                beside: Some(format!("{questions_by_chance:.1}")),
                ..format!("{questions:.1}").into()
            })
        }),
        ("Seconds", "", &|it| Some(format!("{:.2}", it.playing.as_ref()?.seconds).into())),
        ("Output tokens", "", &|it| Some(format!("{:.0}", it.playing.as_ref()?.tokens?).into())),
    ];
    Sheet::of("What a move takes", about, players, (1, &columns))
}

pub fn rejections(_: &dyn Game, players: &[Assessment]) -> Sheet {
    let about = "Shares of all answers. Format, truncated, empty, garbled and refused are replies from which no move could be taken, or that strict parsing refused.";
    let all =
        players.iter().filter_map(|it| it.playing.as_ref()).flat_map(|playing| &playing.rejections);
    let mut reasons = Vec::from_iter(
        all.filter(|kind| kind.answers > 0).map(|kind| (kind.chance == 0.0, kind.reason)),
    );
    reasons.sort();
    reasons.dedup();
    let cells = Vec::from_iter(reasons.iter().map(|&(_, reason)| {
        let cell = move |it: &Assessment| {
            let kinds = &it.playing.as_ref()?.rejections;
            let kind = kinds.iter().find(|kind| kind.reason == reason);
            let (rate, chance) = kind.map_or((0.0, 0.0), |kind| (kind.rate, kind.chance));
            let cell =
                Cell { beside: (chance > 0.0).then(|| percent(chance)), ..percent(rate).into() };
            kinds.iter().any(|kind| kind.answers > 0).then_some(cell)
        };
        (capitalised(reason), cell)
    }));
    let mut columns = vec![PLAYER];
    for ((title, cell), (is_never_a_guess, _)) in cells.iter().zip(&reasons) {
        columns.push((title, if *is_never_a_guess { "" } else { "Guessing" }, cell));
    }
    Sheet::of("Why answers were rejected", about, players, (1, &columns))
}

/// Rounded up, so that it claims no more than was found.
fn luck(p: f64) -> Cell {
    match p {
        ..0.001 => "< 0.1%".into(),
        ..0.1 => format!("{:.1}%", (p * 1000.0).ceil() / 10.0).into(),
        _ => percent(p).into(),
    }
}

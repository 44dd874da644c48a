//! All that was measured of a player, in one line.

use serde::Serialize;

use super::{Playing, Reading};
use crate::text::{counted, percent};

/// With fewer turns or pictures, only a clear result is told.
const FEWEST: usize = 10;

/// One answer in this share of the turns is a habit.
const HABIT: f64 = 0.8;

/// With this share of a kind, "all" is fair to say.
const NEARLY_ALL: f64 = 0.97;

/// A player is said to choose at random only if it surely saves or wastes less than this share of what a
/// random move loses.
const SLIGHT_SKILL: f64 = 0.5;

#[derive(Serialize)]
pub struct Verdict {
    pub verdict: String,
    pub plays: Plays,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Reads>,
    /// Whether its moves or its readings were shown to depend on the position.
    pub sees: bool,
}

/// What only a probe measures.
#[derive(Clone, Copy, Default)]
pub struct Controls<'a> {
    pub reading: Option<&'a Reading>,
    /// Whether it was shown to see the board as text, and to do better so than with the picture.
    pub is_better_with_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Plays {
    TooFew,
    NoMoves,
    Constant,
    Guessing,
    /// It finds moves, and how well it chooses is not known.
    Legal,
    AtRandom,
    WorseThanRandom,
    BetterThanRandom,
}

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
        playing: Option<&Playing>,
        Controls { reading, is_better_with_text }: Controls,
    ) -> Self {
        let (plays, mut verdict) =
            playing.map_or((Plays::TooFew, "has not been asked for a move".to_owned()), of_playing);
        let read = reading.map(of_reading);
        if let Some((_, words)) = read.as_ref().filter(|(reads, _)| *reads != Reads::TooFew) {
            verdict = format!("{verdict}; {words}");
        }
        let finds_moves = playing.is_some_and(Playing::depends_on_position);
        if is_better_with_text {
            verdict +=
                "; it does better when given the board as text, so the picture holds it back";
        }
        let sees = finds_moves || reading.is_some_and(Reading::depends_on_position);
        Self { verdict, plays, reads: read.map(|(reads, _)| reads), sees }
    }
}

fn of_playing(playing: &Playing) -> (Plays, String) {
    let too_few = || {
        (
            Plays::TooFew,
            format!("too little to go on after {}", counted(playing.turns as u64, "turn")),
        )
    };
    let habit = playing.favourite.as_ref().filter(|favourite| favourite.share.rate.rate >= HABIT);
    if playing.depends_on_position() {
        of_choice(playing)
    } else if playing.turns < FEWEST {
        too_few()
    } else if playing.unreadable as f64 >= HABIT * playing.answers as f64 {
        let share = percent(playing.unreadable as f64 / playing.answers.max(1) as f64);
        let words = match playing.rejections.first().map(|most| most.reason) {
            _ if playing.answers == 0 => {
                "gives no answer, because it crashes or runs out of time".to_owned()
            }
            Some("truncated") => format!(
                "gives no move: {share} of its answers are unreadable, mostly cut off by `max_tokens`"
            ),
            Some("format") => {
                format!("gives no move: {share} of its answers are not in a form that counts")
            }
            _ => format!("gives no move: {share} of its answers are unreadable"),
        };
        (Plays::NoMoves, words)
    } else if let Some(favourite) = habit {
        let (named, share) = (favourite.named.to_uppercase(), favourite.share.rate.rate);
        let asked = if share == 1.0 {
            "everything".to_owned()
        } else {
            format!("{} of positions", percent(share))
        };
        let repeats =
            playing.rejections.iter().any(|kind| kind.reason == "repeated" && kind.rate > 0.5);
        (
            Plays::Constant,
            match repeats || playing.attempts == 1 {
                true => format!("answers {named} to {asked}"),
                false => format!("no better than guessing: it first answers {named} to {asked}"),
            },
        )
    } else if playing.sight.is_none() {
        (Plays::TooFew, "one game cannot tell it from guessing; `probe` can".to_owned())
    } else {
        let flattered = [playing.own, playing.first_legal]
            .iter()
            .any(|found| found.rate.rate_low > found.chance);
        let why = if flattered { ": its answers fit other positions about as well" } else { "" };
        (Plays::Guessing, format!("no better than guessing{why}"))
    }
}

fn of_choice(playing: &Playing) -> (Plays, String) {
    let finds = match playing.first_legal.rate.rate {
        HABIT.. => "finds legal moves".to_owned(),
        rate => format!(
            "beats guessing at finding legal moves ({} at the first attempt)",
            percent(rate)
        ),
    };
    let (plays, chooses) = match playing.choice.as_ref().filter(|choice| choice.moves >= FEWEST) {
        Some(choice) if choice.saved.low > 0.0 => {
            (Plays::BetterThanRandom, "and chooses better than at random")
        }
        Some(choice) if choice.saved.high < 0.0 => {
            (Plays::WorseThanRandom, "but chooses worse than at random")
        }
        Some(choice) if choice.saved.high.max(-choice.saved.low) < SLIGHT_SKILL * choice.chance => {
            (Plays::AtRandom, "but chooses among them at random")
        }
        _ => (Plays::Legal, "and is not shown to choose better than at random"),
    };
    (plays, format!("{finds}, {chooses}"))
}

fn of_reading(reading: &Reading) -> (Reads, String) {
    let (reads, words) = match &reading.accuracy {
        Some(accuracy) if reading.depends_on_position() => match accuracy.exact.rate {
            1.0 => (Reads::Exactly, "reads the board exactly".to_owned()),
            _ if accuracy.swapped > HABIT => {
                (Reads::Partly, "finds the discs, but swaps their colours".to_owned())
            }
            _ => (
                Reads::Partly,
                format!("reads {} of the discs rightly", percent(accuracy.occupied.rate)),
            ),
        },
        _ if reading.pictures < FEWEST => return (Reads::TooFew, String::new()),
        Some(accuracy) if accuracy.called_empty == 1.0 => {
            (Reads::AllEmpty, "calls every square empty".to_owned())
        }
        Some(accuracy) if accuracy.called_empty >= NEARLY_ALL => {
            (Reads::AllEmpty, "calls nearly every square empty".to_owned())
        }
        Some(accuracy) if accuracy.boards >= FEWEST => (
            Reads::Guessing,
            "the boards that it writes down are not shown to depend on the picture".to_owned(),
        ),
        Some(accuracy) => {
            return (
                Reads::NoBoards,
                format!(
                    "writes down a board for only {} of {} pictures",
                    accuracy.boards, reading.pictures
                ),
            );
        }
        None => return (Reads::NoBoards, "writes down no board".to_owned()),
    };
    match reading.parsed.rate {
        HABIT.. => (reads, words),
        rate => (reads, format!("{words}, in the {} of replies that hold a board", percent(rate))),
    }
}

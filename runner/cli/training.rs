//! The commands for people who train models or run them by themselves: `dataset` and `grade`.

use std::io::{self, BufWriter, IsTerminal};
use std::path::{Path, PathBuf};

use aireversi_games::{Game, Style, View};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};

use super::{Exit, GameChoice, is_closed_pipe};
use crate::assess::Grader;
use crate::config::{JsonLines, Located, PlayerRegistry, Presentation};
use crate::dataset::{self, DatasetWriter, Format, Questions, Sizes, Split, TASKS, generate};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::evaluators::evaluator;
use crate::grading::{Summary, grade_replies};
use crate::plan::{self, Task};
use crate::terminal::notice;
use crate::text::{counted, shell_quote};

const MAX_DEFAULT_TEST_POSITIONS: usize = 1000;

/// The defaults for a game that has only a few thousand positions, of which few differ by more than
/// a symmetry.
const SMALL_GAME_POSITIONS: usize = 1000;
const SMALL_GAME_MAX_TEST_POSITIONS: usize = 40;

/// Make a dataset to fine-tune a model on: pictures and prompts, with the best replies
#[derive(Args)]
#[command(
    after_help = "Examples:\n  aireversi-tour dataset --format trl --positions 10000 --out boards\n  \
    aireversi-tour dataset --format llama-factory --tasks play,read --styles default,wood --out mixed"
)]
pub struct Dataset {
    /// The trainer that will read the dataset
    #[arg(long, default_value = "trl")]
    format: Format,
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The number of positions in both splits together [default: 10000, or 1000 at tic-tac-toe]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=dataset::MAX_POSITIONS))]
    positions: Option<u64>,
    /// How many of them are for testing [default: a tenth, and at most 1000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=plan::MAX_POSITIONS as u64))]
    test_positions: Option<u64>,
    #[command(flatten)]
    game: GameChoice,
    /// Use the picture and the prompt of this player, whose model need not be installed
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// The kinds of question to mix, separated by commas. Repeat one to give it more rows
    #[arg(long, value_name = "TASK", value_delimiter = ',', default_value = "play", value_parser = one_of(&TASKS, Task::word))]
    tasks: Vec<Task>,
    /// The styles of picture to mix, separated by commas [default: the player's]
    #[arg(long, value_name = "STYLE", value_delimiter = ',', value_parser = one_of(&Style::ALL, Style::name))]
    styles: Vec<Style>,
    /// The seed of the games that the positions come from
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

/// Grade the replies that a model gave elsewhere, such as through a batch API
#[derive(Args)]
#[command(
    after_help = "Each line needs a `position` or a `transcript`, and a `reply`. A row of a dataset\n\
    with a `reply` added will do.\n\n\
    Example:\n  aireversi-tour grade replies.jsonl > grades.jsonl"
)]
pub struct Grade {
    /// A file with one JSON object on each line [default: standard input]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    game: GameChoice,
    /// Read the replies as this player would, with its answer format and its `strict` option
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Do not print the totals on standard error
    #[arg(long)]
    no_summary: bool,
}

/// Returns a parser of the name of one of these values.
fn one_of<T: Copy + Send + Sync>(
    values: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(values.iter().map(|&value| name(value)));
    names.map(move |word| *values.iter().find(|&&it| name(it) == word).expect("clap checked it"))
}

/// Returns how the player that `--player` names is asked, or the default if there is none.
pub(super) fn presentation_of(
    registry: &PlayerRegistry,
    player: Option<&str>,
) -> Result<Presentation, Diagnostics> {
    match player {
        Some(name) => registry.presentation(&Located::unlocated(name.to_owned())),
        None => Ok(Presentation::with_view(registry.game, View::DEFAULT)),
    }
}

impl Dataset {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let registry = self.game.registry(self.player.as_deref().as_slice())?;
        let game = registry.game;
        let sizes @ Sizes { train, test } = self.sizes(game)?;
        let presentation = presentation_of(&registry, self.player.as_deref())?;
        let questions = Questions::new(game, presentation, self.tasks, self.styles)?;
        let grader = Grader(evaluator(game).revision);
        let mut writer =
            DatasetWriter::create(&self.out, self.format, &questions, grader, train + test)?;
        generate(game, self.seed, sizes, &mut writer)?;
        writer.finish()?;
        let train = counted(train as u64, "position");
        notice(format!(
            "wrote {train} for training and {test} for testing to {}",
            self.out.display()
        ));
        if test > 0 {
            let path = shell_quote(&self.out.join(self.format.rows_path(Split::Test)));
            let game = game.name();
            notice(format!(
                "Test a model with: aireversi-tour probe MODEL --game {game} --positions {path}"
            ));
        }
        Ok(Exit::Done)
    }

    fn sizes(&self, game: &dyn Game) -> Result<Sizes, Diagnostic> {
        let available = game.info().position_count;
        let default_total = available.map_or(dataset::DEFAULT_POSITIONS, |_| SMALL_GAME_POSITIONS);
        let max_test =
            available.map_or(MAX_DEFAULT_TEST_POSITIONS, |_| SMALL_GAME_MAX_TEST_POSITIONS);
        let total = self.positions.map_or(default_total, |it| it as usize);
        if let Some(available) = available.filter(|&available| total > available) {
            let cause =
                format!("{} has only {available} positions, and not all can be used", game.name());
            return Err(Diagnostic::new(cause).fix("lower --positions"));
        }
        let default_test = total.div_ceil(10).min(max_test).min(total - 1);
        let test = self.test_positions.map_or(default_test, |it| it as usize);
        let train = total.checked_sub(test).ok_or_else(|| {
            Diagnostic::new(format!(
                "{test} test positions are more than the {total} of the whole dataset"
            ))
            .fix("raise --positions")
        })?;
        Ok(Sizes { train, test })
    }
}

impl Grade {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut registry = self.game.registry(self.player.as_deref().as_slice())?;
        let default_game = registry.game;
        let input = match self.file.filter(|path| path != Path::new("-")) {
            Some(path) => JsonLines::open(&path, &Location::default())?,
            None if io::stdin().is_terminal() => {
                return Err(Diagnostic::new("there are no replies to grade")
                    .fix("name a file, or pipe one in")
                    .into());
            }
            None => JsonLines::stdin(),
        };
        // A wrong name is reported at once, and not at the first line.
        presentation_of(&registry, self.player.as_deref())?;
        let mut presentation = |game| {
            registry.game = game;
            presentation_of(&registry, self.player.as_deref())
        };
        let mut summary = (!self.no_summary).then(Summary::default);
        let out = BufWriter::new(io::stdout().lock());
        match grade_replies(input, default_game, &mut presentation, summary.as_mut(), out) {
            Err(error) if !is_closed_pipe(&error) => return Err(error),
            Err(_) => {}
            Ok(()) => summary.into_iter().for_each(notice),
        }
        Ok(Exit::Done)
    }
}

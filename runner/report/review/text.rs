//! Formats a review for the terminal.

use aireversi_games::Game;

use super::summary::{Loss, MIN_GAMES_FOR_CORRELATION, Mistake};
use super::{GradedMove, Phase, PlayerReview, Review};
use crate::evaluators::evaluator;
use crate::plan::PlayerSpec;
use crate::report::table::{Cell, Heading, ResultTable, TableBuilder, unsigned_range};
use crate::text::{
    Bilingual, capitalised, counted, percent, printable, shortened, signed_decimal, tr,
};

/// The marks of the played move and of the better one, as in chess annotations.
const PLAYED_MARK: &str = "?";
const BETTER_MARK: &str = "!";

/// A name from a game file may have any length, so it is cut off after this many bytes.
const MAX_NAME_BYTES: usize = 80;

impl Review<'_> {
    /// Returns the boards first, so that the table and the notes are what stays on the screen.
    pub fn for_terminal(&self, coloured: bool) -> anyhow::Result<String> {
        let mut parts = Vec::new();
        for player in self.players.iter().filter(|it| !it.summary.worst.is_empty()) {
            parts.push(format!("Worst moves of {}", self.label(&player.name)));
            for (mistake, rank) in player.summary.worst.iter().zip(1..) {
                let board = mistake.first.diagram(self.source.game(), coloured)?;
                parts.push(format!("{rank}. {}\n\n{}", self.describe(mistake), board.trim_end()));
            }
        }
        let table = self.table();
        let mut notes = Vec::from_iter(self.players.iter().flat_map(|it| self.player_notes(it)));
        notes.extend(self.merged_players.iter().map(|names| {
            printable(&format!("To review one player, give --player with one of: {names}."))
        }));
        if !table.rows.is_empty() {
            parts.push(table.titled());
            notes.push(table.about.to_string());
        }
        parts.push(notes.join("\n"));
        Ok(parts.join("\n\n"))
    }

    /// Returns a player's name on one line, with its aids.
    fn label(&self, name: &str) -> String {
        let name_in_file =
            || printable(&shortened(name, MAX_NAME_BYTES)).replace(['\n', '\t'], " ");
        self.source.player(name).map_or_else(name_in_file, PlayerSpec::label)
    }

    fn describe(&self, Mistake { first, count }: &Mistake) -> String {
        let game = self.source.game();
        let turn = &first.turn;
        let mut place = format!("{} {}", capitalised(self.source.unit()), turn.id);
        place.extend(turn.number.map(|number| format!(", move {number}")));
        place += &format!(": {}", self.label(&turn.player));
        if !game.is_solo() && turn.player != first.side {
            place += &format!(" as {}", first.side);
        }
        place.extend(turn.opponent.iter().map(|name| format!(" against {}", self.label(name))));
        if *count > 1 {
            place += &format!(" (played {count} times in this position)");
        }
        format!("{place}\n   {}", first.explanation(game))
    }

    fn table(&self) -> ResultTable {
        let game = self.source.game();
        let mut rows = Vec::new();
        for PlayerReview { name, summary, .. } in &self.players {
            rows.extend(summary.phases.iter().map(|it| (name, it.phase.label(game), &it.loss)));
            rows.extend(summary.all.iter().map(|all| (name, "All".to_owned(), all)));
        }
        let table = TableBuilder::new(&rows)
            .player(|(name, ..)| self.label(name))
            .label(Bilingual::verbatim(Phase::heading(game)), |(_, phase, _)| phase.clone());
        let legend = self.legend(&Vec::from_iter(rows.iter().map(|row| row.2)));
        loss_columns(game, table, |(.., loss)| Some(loss))
            .build(tr!("Loss by phase", "段階ごとの損失"), Bilingual::verbatim(legend))
    }

    /// Explains the figures, and says how far they can be trusted.
    fn legend(&self, losses: &[&Loss]) -> String {
        let Self { unit, grader, .. } = self;
        let method = (evaluator(self.source.game()).method)(grader.0);
        let mut lines = vec![
            format!("The grader {grader} gives the {unit} that a move loses against {method}."),
            "Given openings, forced moves and fallback moves are left out. In the table, a position \
             counts once for each opponent.".to_owned(),
        ];
        if losses.iter().any(|loss| loss.exact < loss.moves) {
            let caution = "A loss that is not exact is an estimate. It may be the grader's \
                mistake, above all if the player looks further ahead than the grader.";
            lines.push(caution.to_owned());
        }
        let with_interval = losses.iter().filter(|loss| loss.high.is_some());
        lines.extend(with_interval.map(|loss| loss.games).min().map(|games| {
            let caution = match games < MIN_GAMES_FOR_CORRELATION {
                true => format!(
                    " With fewer than {MIN_GAMES_FOR_CORRELATION} games they treat the moves as independent, and may be too narrow."
                ),
                false => String::new(),
            };
            format!("The 95% intervals are in brackets.{caution}")
        }));
        lines.join("\n")
    }

    /// Says which of a player's games and turns the figures do not cover.
    fn player_notes(&self, player: &PlayerReview) -> Vec<String> {
        let name = self.label(&player.name);
        let PlayerReview { games, total_games, failures, summary, .. } = player;
        let total = counted(*total_games as u64, self.source.unit());
        let mut notes = Vec::new();
        if games < total_games {
            notes.push(format!(
                "{name}: a random sample of {games} of the {total} was graded; --max-games sets its size."
            ));
        } else if *games > 1 {
            notes.push(format!("{name}: all {total} were graded."));
        }
        if *failures > 0 {
            let turns = counted(*failures as u64, "turn");
            notes.push(format!("{name}: the figures leave out {turns} without a legal answer."));
        }
        if summary.all.is_none() {
            notes
                .push(format!("{name}: no move was its own choice, so there is nothing to grade."));
        }
        notes
    }
}

/// Adds the columns that describe the mean loss of each row.
pub(in crate::report) fn loss_columns<'a, T>(
    game: &dyn Game,
    table: TableBuilder<'a, T>,
    loss_of: impl Fn(&T) -> Option<&Loss>,
) -> TableBuilder<'a, T> {
    let decimals = game.info().score_decimals;
    let lost = crate::report::assessment::loss_title(game);
    table
        .column(tr!("Moves", "手数"), |row| Some(loss_of(row)?.moves.to_string().into()))
        .column(Heading::with_baseline(lost, tr!("Random loses", "ランダムなら")), |row| {
            let loss = loss_of(row)?;
            let bounds = loss.low.zip(loss.high);
            Some(Cell {
                interval: bounds.map(|(low, high)| {
                    unsigned_range(format!("{low:.decimals$}"), format!("{high:.decimals$}"))
                }),
                baseline: Some(format!("{:.decimals$}", loss.chance)),
                ..format!("{:.decimals$}", loss.mean).into()
            })
        })
        .column(tr!("Exact", "完全読み"), |row| {
            loss_of(row).map(|loss| percent(loss.exact as f64 / loss.moves as f64).into())
        })
}

impl GradedMove {
    /// Draws the position, with marks on the played move and on the better one.
    pub fn diagram(&self, game: &dyn Game, coloured: bool) -> anyhow::Result<String> {
        let marks = [(self.played, PLAYED_MARK), (&self.best, BETTER_MARK)];
        let marks =
            marks.into_iter().filter_map(|(name, mark)| Some((game.parse_move(name)?, mark)));
        let position = game.parse_position(&self.turn.position)?;
        Ok(position.marked_diagram(coloured, &Vec::from_iter(marks)))
    }

    /// Returns the sentences that name the loss and the better move, with their marks.
    pub fn explanation(&self, game: &dyn Game) -> String {
        let Self { played, best, loss, .. } = self;
        let (kind, decimals) = match self.exact {
            true => ("exactly", 0),
            false => ("an estimated", game.info().score_decimals),
        };
        let amount = format!("{loss:.decimals$}");
        let units = evaluator(game).unit;
        let units = if amount == "1" { units.trim_end_matches('s') } else { units };
        let mut text = format!(
            "{played} ({PLAYED_MARK}) loses {kind} {amount} {units}, and {best} ({BETTER_MARK}) is better."
        );
        // The score of a solo game is a heuristic value, which means nothing by itself.
        if !game.is_solo() {
            let after = self.own_score();
            let [before, after] = [after + loss, after].map(|it| signed_decimal(it, decimals));
            text += &format!(" The score for {} falls from {before} to {after}.", self.side);
        }
        text
    }
}

//! A job file: the contract, the three models, and the bounds.

use std::path::Path;

use aireversi_tour::toolkit::{
    Diagnostic, Diagnostics, Model, ModelBuilder, ModelHost, ModelTable, Source, Spanned,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::Contract;

const CONTEXT: u32 = 16_384;
/// A retry at the same temperature repeats its reply.
const TEMPERATURES: [f64; 3] = [0.2, 0.5, 0.7];
const MAX_ROUNDS: u32 = 1000;
const MAX_RETRIES: u32 = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobFile {
    /// `reversi-player`, `tower-defense` or the path of a file.
    contract: Spanned<String>,
    /// Of repair.
    #[schemars(range(max = MAX_ROUNDS))]
    rounds: Option<Spanned<u32>>,
    /// After a reply that is of no use.
    #[schemars(range(max = MAX_RETRIES))]
    retries: Option<Spanned<u32>>,
    /// In tokens, for each role that has none of its own.
    context: Option<Spanned<u32>>,
    /// For every role, under that role's own.
    model: Option<Spanned<ModelTable>>,
    /// It plans and reviews.
    planner: Option<RoleTable>,
    /// It writes each file.
    writer: Option<RoleTable>,
    /// It edits them.
    repairer: Option<RoleTable>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct RoleTable {
    /// Laid over the shared one.
    model: Option<Spanned<ModelTable>>,
    /// In tokens.
    context: Option<Spanned<u32>>,
    /// For the reply itself.
    max_tokens: Option<Spanned<u32>>,
    /// Tokens for its thoughts, on top of that.
    reasoning: Option<Spanned<u32>>,
    /// One for each attempt, and the last for all further ones.
    temperatures: Option<Spanned<Vec<f64>>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// Of the player that it makes.
    pub name: String,
    /// Of repair.
    pub rounds: u32,
    /// After a reply that is of no use.
    pub retries: u32,
    /// In the order of [`Role::ALL`].
    pub workers: [Worker; 3],
    pub contract: Contract,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Also reviews.
    Planner,
    Writer,
    Repairer,
}

/// A model with its budget, in tokens.
#[derive(Clone, Serialize, Deserialize)]
pub struct Worker {
    pub model: Model,
    pub context: u32,
    /// For the reply itself.
    pub max_tokens: u32,
    /// For its thoughts, on top of that.
    pub reasoning: u32,
    pub temperatures: Vec<f64>,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Planner, Self::Writer, Self::Repairer];

    pub fn name(self) -> &'static str {
        ["planner", "writer", "repairer"][self as usize]
    }

    /// Of the context, the share for the reply and that for its thoughts: at 16k, a plan gets 2k
    /// and 4k, a file 8k and 1k, and a repair 4k and 1k.
    fn divisors(self) -> (u32, u32) {
        [(8, 4), (2, 16), (4, 16)][self as usize]
    }
}

impl Job {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let source = Source::read_toml(path, &Default::default())?;
        let (file, mut diagnostics): (JobFile, _) = (source.parse()?, Diagnostics::default());
        let contract =
            diagnostics.note(Contract::load(&source.located(file.contract), &source.folder));
        let rounds = diagnostics.note(bounded(&source, file.rounds, 0..=MAX_ROUNDS, 8));
        let retries = diagnostics.note(bounded(&source, file.retries, 0..=MAX_RETRIES, 2));
        let tables = Role::ALL.into_iter().zip([file.planner, file.writer, file.repairer]);
        let workers = Vec::from_iter(tables.filter_map(|(role, table)| {
            let mut table = table.unwrap_or_default();
            table.context = table.context.or(file.context.clone());
            diagnostics.note(worker(&source, role, table, file.model.clone()))
        }));
        let (Some(contract), Some(rounds), Some(retries), Ok(workers)) =
            (contract, rounds, retries, workers.try_into())
        else {
            return Err(diagnostics);
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, rounds, retries, workers, contract })
    }

    pub fn worker(&self, role: Role) -> &Worker {
        &self.workers[role as usize]
    }
}

fn bounded(
    source: &Source,
    given: Option<Spanned<u32>>,
    range: std::ops::RangeInclusive<u32>,
    default: u32,
) -> Result<u32, Diagnostic> {
    match given.map(|given| source.located(given)) {
        Some(given) if !range.contains(&given.value) => Err(given.location.diagnostic(format!(
            "this must be from {} to {}",
            range.start(),
            range.end()
        ))),
        given => Ok(given.map_or(default, |given| given.value)),
    }
}

fn worker(
    source: &Source,
    role: Role,
    table: RoleTable,
    shared: Option<Spanned<ModelTable>>,
) -> Result<Worker, Diagnostics> {
    if shared.is_none() && table.model.is_none() {
        let fix = format!("add a [{}.model] table, or one [model] for all roles", role.name());
        return Err(source
            .location(0..0)
            .diagnostic(format!("the {} has no model", role.name()))
            .fix(fix)
            .into());
    }
    let mut builder = ModelBuilder::default();
    for model in shared.into_iter().chain(table.model) {
        builder.overlay(model, source)?;
    }
    let mut model = builder.build(false)?;
    let context = bounded(source, table.context, 1024..=1 << 24, CONTEXT)?;
    let (for_reply, for_thoughts) = role.divisors();
    // The prompt needs the rest.
    let most = context - context / 8;
    let roomier = |diagnostic: Diagnostic| diagnostic.fix("lower it, or raise `context`");
    let max_tokens =
        bounded(source, table.max_tokens, 1..=most, context / for_reply).map_err(roomier)?;
    let reasoning = bounded(
        source,
        table.reasoning,
        0..=most - max_tokens,
        (context / for_thoughts).min(most - max_tokens),
    )
    .map_err(roomier)?;
    if let ModelHost::Managed(managed) = &mut model.host {
        managed.suggest(
            &["-c", "--ctx-size"],
            &(u64::from(context) * u64::from(model.slots)).to_string(),
        );
        managed.suggest(&["--reasoning", "-rea"], "auto");
    }
    let temperatures = match table.temperatures.map(|given| source.located(given)) {
        Some(given) if !given.value.iter().all(|warmth| (0.0..=2.0).contains(warmth)) => {
            return Err(given.location.diagnostic("each temperature must be from 0 to 2").into());
        }
        given => given.map_or(TEMPERATURES.into(), |given| given.value),
    };
    Ok(Worker { model, context, max_tokens, reasoning, temperatures })
}

//! Reads and validates the job files of the forge, the tool in which models write a program.
//!
//! A job file names the *contract*, which describes the program and the checks that it must pass.
//! It also gives the model for each of the three roles (see `Role`), and the limits of a run.

use std::path::Path;

use aireversi_tour::toolkit::{
    Diagnostic, Diagnostics, Model, ModelBuilder, ModelHost, ModelTable, Source, Spanned,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::Contract;

const DEFAULT_CONTEXT: u32 = 16_384;
/// The temperature rises with each attempt, because a retry at the same temperature tends to repeat
/// the same reply.
const DEFAULT_TEMPERATURES: [f64; 3] = [0.2, 0.5, 0.7];
const DEFAULT_ROUNDS: u32 = 30;
const MAX_ROUNDS: u32 = 1000;
const MAX_RETRIES: u32 = 20;

/// A job for aireversi-forge: the contract to fulfil, and the models to use.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobFile {
    /// The contract, which describes the program and its checks: `reversi-player`, `score-keeper`,
    /// `tower-defense` or the path of a contract file.
    contract: Spanned<String>,
    /// The maximum number of repair rounds. In each round, a model changes the program to fix the
    /// checks that fail.
    #[schemars(range(max = MAX_ROUNDS))]
    rounds: Option<Spanned<u32>>,
    /// How many times a model is asked again after an unusable reply.
    #[schemars(range(max = MAX_RETRIES))]
    retries: Option<Spanned<u32>>,
    /// The seed of the models' sampling. Without one, each run is different.
    seed: Option<u64>,
    /// The context size in tokens, for every role that does not set its own.
    context: Option<Spanned<u32>>,
    /// The model settings that all roles share. A role's own `model` table overrides them key by
    /// key.
    model: Option<Spanned<ModelTable>>,
    /// The settings of the role that plans the program and reviews the result.
    planner: Option<RoleTable>,
    /// The settings of the role that writes each file.
    writer: Option<RoleTable>,
    /// The settings of the role that edits the files to fix failures.
    repairer: Option<RoleTable>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct RoleTable {
    /// Model settings for this role. They override the shared `model` table key by key.
    model: Option<Spanned<ModelTable>>,
    /// The context size in tokens.
    context: Option<Spanned<u32>>,
    /// The token limit for the reply, not counting reasoning.
    max_tokens: Option<Spanned<u32>>,
    /// The token budget for reasoning, in addition to `max_tokens`. By default, it depends on the
    /// model's speed.
    reasoning: Option<Spanned<u32>>,
    /// The temperature for each attempt. The last value is used for all further attempts.
    temperatures: Option<Spanned<Vec<f64>>>,
}

/// A validated job, with its contract loaded and all defaults filled in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The job file's name without its extension. The generated player gets this name.
    pub name: String,
    /// The maximum number of repair rounds.
    pub rounds: u32,
    /// How many times a model is asked again after an unusable reply.
    pub retries: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The settings of each role, in the order of `Role::ALL`.
    pub workers: [RoleSettings; 3],
    pub contract: Contract,
}

/// A part of the work that can be given to its own model.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Plans the program, and reviews it at the end.
    Planner,
    /// Writes the first version of each file.
    Writer,
    /// Edits the files to fix failures.
    Repairer,
}

/// A role's model and its token budgets.
#[derive(Clone, Serialize, Deserialize)]
pub struct RoleSettings {
    pub model: Model,
    pub context: u32,
    /// The token limit for the reply, not counting reasoning.
    pub max_tokens: u32,
    /// The token budget for reasoning, in addition to `max_tokens`.
    pub reasoning: u32,
    /// Whether the job left `reasoning` open, so that it may be lowered for a slow model.
    #[serde(default)]
    pub is_reasoning_default: bool,
    pub temperatures: Vec<f64>,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Planner, Self::Writer, Self::Repairer];

    pub fn name(self) -> &'static str {
        ["planner", "writer", "repairer"][self as usize]
    }

    /// Returns the numbers by which the context size is divided to get the default reply and
    /// reasoning budgets. For example, with a context of 16k tokens, the planner's (8, 4) gives 2k
    /// tokens for the reply and 4k for reasoning.
    fn default_budget_divisors(self) -> (u32, u32) {
        [(8, 4), (2, 16), (4, 16)][self as usize]
    }
}

impl Job {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let source = Source::read_toml(path, &Default::default())?;
        let (file, mut diagnostics): (JobFile, _) = (source.parse()?, Diagnostics::default());
        let contract =
            diagnostics.record(Contract::load(&source.located(file.contract), &source.folder));
        let rounds = diagnostics.record(number_in_range(
            &source,
            file.rounds,
            0..=MAX_ROUNDS,
            DEFAULT_ROUNDS,
        ));
        let retries =
            diagnostics.record(number_in_range(&source, file.retries, 0..=MAX_RETRIES, 2));
        let tables = Role::ALL.into_iter().zip([file.planner, file.writer, file.repairer]);
        let workers = Vec::from_iter(tables.filter_map(|(role, table)| {
            let mut table = table.unwrap_or_default();
            table.context = table.context.or(file.context.clone());
            diagnostics.record(role_settings(&source, role, table, file.model.clone()))
        }));
        let (Some(contract), Some(rounds), Some(retries), Ok(workers)) =
            (contract, rounds, retries, workers.try_into())
        else {
            return Err(diagnostics);
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, rounds, retries, seed: file.seed, workers, contract })
    }

    pub fn settings_of(&self, role: Role) -> &RoleSettings {
        &self.workers[role as usize]
    }
}

/// Returns the number that the job file gives, or `default` if it gives none. Fails if the number
/// is outside `range`.
fn number_in_range(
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

fn role_settings(
    source: &Source,
    role: Role,
    table: RoleTable,
    shared: Option<Spanned<ModelTable>>,
) -> Result<RoleSettings, Diagnostics> {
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
    // `false` says that the model is sent no pictures.
    let mut model = builder.build(false)?;
    let context = number_in_range(source, table.context, 1024..=1 << 24, DEFAULT_CONTEXT)?;
    let (reply_divisor, reasoning_divisor) = role.default_budget_divisors();
    // At least an eighth of the context is reserved for the prompt.
    let max_output = context - context / 8;
    let suggest_more_context =
        |diagnostic: Diagnostic| diagnostic.fix("lower it, or raise `context`");
    let max_tokens =
        number_in_range(source, table.max_tokens, 1..=max_output, context / reply_divisor)
            .map_err(suggest_more_context)?;
    let is_reasoning_default = table.reasoning.is_none();
    let reasoning = number_in_range(
        source,
        table.reasoning,
        0..=max_output - max_tokens,
        (context / reasoning_divisor).min(max_output - max_tokens),
    )
    .map_err(suggest_more_context)?;
    // A managed server is a llama-server that the forge starts itself. It divides its context
    // between its slots (parallel requests), so it is started with `context * slots`.
    if let ModelHost::Managed(managed) = &mut model.host {
        managed.add_default_flag(
            &["-c", "--ctx-size"],
            &(u64::from(context) * u64::from(model.slots)).to_string(),
        );
        managed.add_default_flag(&["--reasoning", "-rea"], "auto");
    }
    let temperatures = match table.temperatures.map(|given| source.located(given)) {
        Some(given) if !given.value.iter().all(|temperature| (0.0..=2.0).contains(temperature)) => {
            return Err(given.location.diagnostic("each temperature must be from 0 to 2").into());
        }
        given => given.map_or(DEFAULT_TEMPERATURES.into(), |given| given.value),
    };
    Ok(RoleSettings { model, context, max_tokens, reasoning, is_reasoning_default, temperatures })
}

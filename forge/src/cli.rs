//! The command-line interface of the forge, the tool in which models write a program.
//!
//! A *contract* describes the program and the checks that it must pass. A *job* names a contract
//! and the models to use. The *run folder* holds everything that one run of a job produces.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use aireversi_tour::toolkit::{
    Completions, Diagnostic, Exit, Interrupts, Located, create_run_folder, expand_home, notice,
    print, print_json, report_error, runtime, schema_of, shell_quote, start_logging,
};
use clap::{CommandFactory, Parser, Subcommand};
use serde_json::json;

use crate::contract::Contract;
use crate::evidence::{Checker, Status};
use crate::folder::{Folder, read_files};
use crate::forge::Forge;
use crate::job::{Job, JobFile};
use crate::stop::Stop;
use crate::{prompts, summary};

/// Ask local models to write a program, then check it and have them repair the failures
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Start with:\n  aireversi-forge contract reversi-player\n  aireversi-forge run job.toml"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Plan, write, check and repair the program that a job file describes
    #[command(
        after_help = "Example:\n  aireversi-forge run forge/jobs/reversi-player.toml --out runs/bot"
    )]
    Run {
        /// The job file, which says what to write and which models to use
        job: PathBuf,
        /// The run folder. If it already holds the same job, that run is resumed [default: a new
        /// folder in runs/]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// The seed of the models' sampling, in place of the job's own
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
    },
    /// Continue a run that was stopped, or whose files in work/ you have edited
    #[command(after_help = "Example:\n  aireversi-forge resume runs/bot")]
    Resume {
        /// The run folder
        dir: PathBuf,
    },
    /// Check a program against its contract (its list of requirements) without asking any model
    #[command(
        after_help = "Examples:\n  aireversi-forge check runs/bot --only beats-random\n  aireversi-forge check my-game --contract tower-defense --evidence shots"
    )]
    Check {
        /// A run folder or, with --contract, any folder that contains the contract's files
        dir: PathBuf,
        /// The contract: reversi-player, score-keeper, tower-defense, or the path of a contract file
        #[arg(long, value_name = "NAME")]
        contract: Option<String>,
        /// Run only these checks
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        only: Vec<String>,
        /// Keep screenshots and games in this new folder
        #[arg(long, value_name = "DIR")]
        evidence: Option<PathBuf>,
    },
    /// Print a contract (a program's description and checks) as it appears in the models' prompts
    #[command(after_help = "Example:\n  aireversi-forge contract tower-defense")]
    Contract {
        /// The contract: reversi-player, score-keeper, tower-defense, or the path of a contract file
        name: String,
    },
    /// Print the JSON Schema of job files or contract files, for use in an editor
    #[command(after_help = "Example:\n  aireversi-forge schema job > job.schema.json")]
    Schema {
        /// The kind of file
        #[arg(value_parser = ["job", "contract"])]
        kind: String,
    },
    #[command(
        after_help = "Example:\n  aireversi-forge completions bash > ~/.local/share/bash-completion/completions/aireversi-forge"
    )]
    Completions(Completions),
}

pub fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse_from(std::env::args_os().map(expand_home));
    start_logging(false);
    let outcome = match command {
        Command::Run { job, out, seed } => until_interrupted(async {
            run_forge(prepare_run_folder(&job, out, seed).await?, json).await
        }),
        Command::Resume { dir } => {
            until_interrupted(async { run_forge(Folder::reopen(&dir)?, json).await })
        }
        Command::Check { dir, contract, only, evidence } => {
            until_interrupted(check(&dir, contract, &only, evidence, json))
        }
        Command::Contract { name } => load_contract(name).and_then(|contract| {
            if json { print_json(&contract) } else { print(prompts::contract_text(&contract)) }
                .map(|()| Exit::Done)
        }),
        Command::Schema { kind } => {
            let schema =
                if kind == "job" { schema_of::<JobFile>() } else { schema_of::<Contract>() };
            print(format_args!("{:#}", schema.as_value())).map(|()| Exit::Done)
        }
        Command::Completions(completions) => completions.run(Cli::command()),
    };
    ExitCode::from(outcome.unwrap_or_else(report_error) as u8)
}

fn load_contract(contract: String) -> anyhow::Result<Contract> {
    Ok(Contract::load(&Located::unlocated(contract), Path::new(""))?)
}

/// Runs `work` until it finishes or the user interrupts it. An interrupt drops the future, which
/// kills its child processes. That is safe because the run folder is consistent at all times.
fn until_interrupted(work: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    runtime()?.block_on(async {
        let mut interrupts = Interrupts::listen()?;
        tokio::select! {
            exit = work => exit,
            () = interrupts.next() => Ok(Exit::Interrupted),
        }
    })
}

async fn prepare_run_folder(
    file: &Path,
    out: Option<PathBuf>,
    seed: Option<u64>,
) -> anyhow::Result<Folder> {
    let mut job = Job::read(file)?;
    job.seed = seed.or(job.seed);
    // Make sure that the checks can run here before creating a folder or spending model time.
    Checker::open(&job.contract).await?;
    Folder::create_or_resume(&out.map_or_else(|| create_run_folder(&job.name), Ok)?, job)
}

async fn run_forge(folder: Folder, json: bool) -> anyhow::Result<Exit> {
    let resume = format!("aireversi-forge resume {}", shell_quote(&folder.path));
    tracing::info!(
        "the run folder is {}; if the run stops, continue it with `{resume}`",
        folder.path.display()
    );
    match Forge::run(&folder).await {
        Ok(summary) => {
            if json { print_json(&summary) } else { print(&summary) }?;
            Ok(if summary.passed { Exit::Done } else { Exit::Failure })
        }
        Err(Stop::ModelUnavailable(why)) => {
            notice(format!("{why}\nTo continue: {resume}"));
            Ok(Exit::Unfinished)
        }
        Err(Stop::Fatal(error)) => Err(error),
    }
}

/// Runs the `check` command. If `contract` is `None`, `dir` must be a run folder, and the program
/// in its `work/` subfolder is checked against the run's own contract.
async fn check(
    dir: &Path,
    contract: Option<String>,
    only: &[String],
    evidence_dir: Option<PathBuf>,
    json: bool,
) -> anyhow::Result<Exit> {
    let (contract, work) = match contract {
        Some(name) => (load_contract(name)?, dir.to_owned()),
        None => (Folder::read_job(dir)?.contract, Folder::work_path(dir)),
    };
    if let Some(unknown) = only.iter().find(|id| contract.ids().all(|known| known != *id)) {
        return Err(Diagnostic::new(format!("there is no check `{unknown}`"))
            .suggest(unknown, contract.ids())
            .into());
    } else if !work.is_dir() {
        return Err(Diagnostic::new(format!("{} is not a folder", work.display()))
            .fix("name the folder that the files are in")
            .into());
    } else if let Some(existing) =
        evidence_dir.as_ref().filter(|evidence_dir| evidence_dir.exists())
    {
        return Err(Diagnostic::new(format!("{} already exists", existing.display()))
            .fix("name a new folder")
            .into());
    }
    // The checks run on a copy, so the code cannot read anything else in the user's folder.
    let files = read_files(&work, &contract)?;
    let scratch = tempfile::tempdir()?;
    let code = scratch.path().join("code");
    let evidence = evidence_dir.unwrap_or(scratch.path().join("evidence"));
    let results =
        Checker::open(&contract).await?.run_checks(&files, &code, &evidence, only).await?;
    let passed = results.iter().all(|result| result.status == Status::Passed);
    match json {
        true => print_json(&json!({ "passed": passed, "checks": results }))?,
        false => print(summary::checklist(&contract, &results))?,
    }
    Ok(if passed { Exit::Done } else { Exit::Failure })
}

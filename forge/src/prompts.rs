//! The prompts that ask models to plan, write, repair and review a program.
//!
//! Every prompt begins with the contract, which describes the program and its checks. The files come
//! next, and what changes most often comes last, so that the server's cache covers as much as it can.

use crate::contract::Contract;
use crate::evidence::Problem;
use crate::job::{Job, RoleSettings};
use crate::progress::Progress;
use crate::stage::Stage;
use crate::{Files, functions};

/// The number of bytes per token that is assumed when fitting files into a model's context. Real
/// code has more bytes per token, so a prompt that is estimated to fit really does fit.
const BYTES_PER_TOKEN: usize = 3;

/// Returns the contract as prompt text: its `brief` (the task), its files and its checks.
pub fn contract_text(contract: &Contract) -> String {
    let files = String::from_iter(
        contract.files.iter().map(|(name, purpose)| format!("- {name}: {purpose}\n")),
    );
    let checks =
        String::from_iter(contract.checks.values().map(|check| format!("\n- {}.", check.says)));
    format!("{}\n\nThe files:\n{files}\nEach of these is checked:{checks}", contract.brief.trim())
}

/// Returns the prompt for a stage. `problems` are the failures that a repair is to fix.
pub fn prompt(job: &Job, progress: &Progress, stage: &Stage, problems: &[Problem]) -> String {
    let draft = &progress.draft;
    let failures = String::from_iter(problems.iter().map(|it| format!("- {}\n", it.description)));
    let failures = match stage {
        Stage::WriteAfresh(_) => format!("An earlier attempt failed like this:\n{failures}\n"),
        _ if stage.is_repair() => {
            // The prompt does not show the undone code. A model that is to write a file again would
            // search the old file for the undone code's fault.
            let undone = progress.last_failure.as_ref().filter(|_| *stage == Stage::Edit);
            let undone = undone.map(|why| format!("Your last repair was undone: {why}.\n"));
            format!("These fail:\n{failures}\n{}", undone.unwrap_or_default())
        }
        _ => String::new(),
    };
    let refusal =
        progress.refusals.last().map(|why| format!("\n\nYour last reply was refused: {why}."));
    let request = failures + &instruction(stage, progress) + &refusal.unwrap_or_default();
    let mut names = match stage {
        Stage::Plan => Vec::new(),
        Stage::Write(name) | Stage::WriteAfresh(name) => {
            draft.keys().filter(|it| *it != name).collect()
        }
        Stage::Review => draft.keys().collect(),
        _ => problems.iter().flat_map(|problem| &problem.files).collect(),
    };
    if *stage == Stage::Review {
        // The largest file comes first, because only the first file is sure to be included.
        names.sort_by_key(|name| std::cmp::Reverse(draft[*name].len()));
    }
    let contract = contract_text(&job.contract);
    let room = room(job.settings_of(stage.role())).saturating_sub(contract.len() + request.len());
    format!("{contract}\n\n{}{request}", listing(draft, names, room))
}

fn instruction(stage: &Stage, progress: &Progress) -> String {
    match stage {
        Stage::Plan => "Plan this program, with the names and numbers that its files must agree on. Write no code. \
            Reply only with JSON: {\"design\": \"a short paragraph\", \"files\": {\"NAME\": [\"a short step\", ...], ...}}".to_owned(),
        Stage::Write(name) | Stage::WriteAfresh(name) => {
            let plan = progress.plan.as_ref().map(|plan| {
                format!("The plan: {}\nThe steps for {name}: {}\n\n", plan.design, plan.files[name])
            });
            format!(
                "{}Write the whole of {name}, and no other file. Keep it short and simple, with no comments. \
                Reply with one code block, and nothing else.",
                plan.unwrap_or_default()
            )
        }
        Stage::Edit => "Fix them with the smallest edits. Each search is text copied from its file, and must be there \
            exactly once. Do not rewrite a file. Reply only with JSON: \
            {\"edits\": [{\"file\": \"NAME\", \"search\": \"old text\", \"replace\": \"new text\"}]}".to_owned(),
        Stage::RewriteFunctions(name) => format!(
            "Say in one sentence what is wrong in the code. Then write, in one code block, only the functions of \
            {name} that must change, each in full. Its functions are: {}.",
            functions::names(name, &progress.draft[name]).join(", ")
        ),
        Stage::Rewrite(name) => format!(
            "Say in one sentence what is wrong in the code. Then write the whole corrected {name} in one code block. \
            Keep what works as it is."
        ),
        // A model that is only told to look for faults invents one every time.
        Stage::Review => "The program passes every check. Review it for a fault that the checks could miss: code that only \
            pleases them, or that fails its purpose on input that is described above. Other input never comes, and style does \
            not matter. Most programs have no such fault. Reply only with JSON: {\"verdict\": \"pass\" or \"fail\", \
            \"findings\": [{\"file\": \"NAME\", \"problem\": \"...\", \"severity\": \"minor\" or \"severe\"}]}. \
            If there is no fault, the findings are [].".to_owned(),
    }
}

/// Returns how many bytes a prompt may have, so that the reply fits into the context too.
fn room(settings: &RoleSettings) -> usize {
    settings.context.saturating_sub(settings.max_tokens + settings.reasoning) as usize
        * BYTES_PER_TOKEN
}

/// Shows the named files, in the draft's order. The first name is always included, and each other
/// only if it fits into `room` bytes.
fn listing(draft: &Files, names: Vec<&String>, room: usize) -> String {
    let mut included = Vec::new();
    let mut bytes = 0;
    for (name, code) in names.iter().filter_map(|&name| draft.get_key_value(name)) {
        if !included.contains(&name) && (included.is_empty() || bytes + code.len() <= room) {
            included.push(name);
            bytes += code.len();
        }
    }
    let shown = |(name, code): (&String, &String)| match included.contains(&name) {
        true => format!("{name}:\n```\n{code}```\n\n"),
        false => format!("({name} is left out for lack of room.)\n\n"),
    };
    draft.iter().filter(|(name, _)| names.contains(name)).map(shown).collect()
}

//! The prompts that ask models to plan, write, repair and review a program.
//!
//! The *contract* describes the program and the checks that it must pass. A `draft` argument holds
//! the program's files, in the best version so far.

use crate::Files;
use crate::contract::Contract;
use crate::evidence::Problem;
use crate::job::RoleSettings;
use crate::replies::Plan;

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

pub fn plan(contract: &Contract) -> String {
    format!(
        "{}\n\nPlan this program, with the names and numbers that its files must agree on. Write no code. \
        Reply only with JSON: {{\"design\": \"a paragraph\", \"files\": {{\"NAME\": [\"a step\", ...], ...}}}}",
        contract_text(contract)
    )
}

pub fn write(
    contract: &Contract,
    settings: &RoleSettings,
    plan: &Plan,
    draft: &Files,
    name: &str,
) -> String {
    let before = format!(
        "{}\n\nThe plan: {}\nThe steps for {name}: {}",
        contract_text(contract),
        plan.design,
        plan.files[name]
    );
    let after = format!("Write the whole of {name}, and no other file. Reply with one code block.");
    with_files(settings, before, after, draft, draft.keys())
}

/// Returns the repair prompt. `last_failure` says why the previous repair was refused or undone.
pub fn repair(
    contract: &Contract,
    settings: &RoleSettings,
    draft: &Files,
    problems: &[Problem],
    last_failure: Option<&str>,
) -> String {
    let listed =
        String::from_iter(problems.iter().map(|problem| format!("- {}\n", problem.description)));
    let last_failure = last_failure
        .map(|why| format!("Your last edits were undone: {why}.\n"))
        .unwrap_or_default();
    let after = format!(
        "These fail:\n{listed}\n{last_failure}Mend them with the smallest edits. Each search is text copied from \
        its file, and must be there exactly once. Do not rewrite a file. \
        Reply only with JSON: {{\"edits\": [{{\"file\": \"NAME\", \"search\": \"old text\", \"replace\": \"new text\"}}]}}"
    );
    with_files(
        settings,
        contract_text(contract),
        after,
        draft,
        problems.iter().flat_map(|problem| &problem.files),
    )
}

pub fn review(contract: &Contract, settings: &RoleSettings, draft: &Files) -> String {
    let after = "The program passes every check. Review it for faults that the checks could miss, such as \
        code that only pleases them. A finding is severe if the program fails its purpose. Reply only with JSON: \
        {\"findings\": [{\"file\": \"NAME\", \"problem\": \"...\", \"severity\": \"minor\" or \"severe\"}], \"verdict\": \"pass\" or \"fail\"}";
    // The largest file comes first, because only the first file is sure to be included.
    let mut names = Vec::from_iter(draft.keys());
    names.sort_by_key(|name| std::cmp::Reverse(draft[*name].len()));
    with_files(settings, contract_text(contract), after.to_owned(), draft, names)
}

/// Builds a prompt with the named files between `before` and `after`. The first file is always
/// included. Each other file is included only if enough room remains for the reply.
fn with_files<'a>(
    settings: &RoleSettings,
    before: String,
    after: String,
    draft: &Files,
    names: impl IntoIterator<Item = &'a String>,
) -> String {
    let room = settings.context.saturating_sub(settings.max_tokens + settings.reasoning) as usize
        * BYTES_PER_TOKEN;
    let mut text = before + "\n\n";
    let mut seen = Vec::new();
    for (name, code) in names.into_iter().filter_map(|name| draft.get_key_value(name)) {
        if seen.contains(&name) {
            continue;
        }
        text += &match seen.is_empty() || text.len() + code.len() + after.len() <= room {
            true => format!("{name}:\n```\n{code}```\n\n"),
            false => format!("({name} is left out for lack of room.)\n\n"),
        };
        seen.push(name);
    }
    text + &after
}

//! Finds the mistakes in a contract that its TOML types do not rule out.

use aireversi_tour::toolkit::{Diagnostic, Source};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::contract::{Check, Contract};

pub struct Mistake {
    /// The TOML keys that lead to the wrong value.
    keys: Vec<String>,
    pub message: String,
}

impl Mistake {
    fn at(keys: &[&str], message: impl Into<String>) -> Self {
        Self { keys: keys.iter().map(|&key| key.to_owned()).collect(), message: message.into() }
    }

    /// Reports the mistake at its value in `source`, or at the enclosing table if a key is missing.
    pub fn to_diagnostic(&self, source: &Source) -> Diagnostic {
        let (root, _) = DeTable::parse_recoverable(&source.document.text);
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        let value = self.keys.iter().fold(&root, |it, key| it.get_ref().get(&**key).unwrap_or(it));
        source.location(value.span()).diagnostic(&self.message)
    }
}

/// Returns the first mistake that keeps the forge from using the contract.
pub fn why_invalid(contract: &Contract) -> Option<Mistake> {
    let is_plain_name = |name: &&String| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        name.contains('.') && !name.starts_with(['.', '-']) && name.chars().all(is_allowed)
    };
    if contract.files.is_empty() {
        return Some(Mistake::at(&["files"], "[files] must name a file"));
    } else if let Some(name) = contract.files.keys().find(|name| !is_plain_name(name)) {
        let message = format!("`{name}` is not a plain file name, such as bot.py");
        return Some(Mistake::at(&["files", name], message));
    }
    for (category, files) in &contract.routes {
        let keys = ["routes", category];
        if files.is_empty() {
            return Some(Mistake::at(&keys, "each entry of [routes] must name a file"));
        } else if let Some(name) = files.iter().find(|it| !contract.files.contains_key(*it)) {
            return Some(Mistake::at(
                &keys,
                format!("[routes] names {name}, which is not in [files]"),
            ));
        }
    }
    contract.checks.iter().enumerate().find_map(|(index, (id, check))| {
        // The two built-in checks come before every check of the contract.
        let earlier = Vec::from_iter(contract.ids().take(index + 2));
        let (key, problem) = problem_with_check(contract, id, check, &earlier)?;
        Some(Mistake::at(&["check", id, key], format!("the check `{id}` {problem}")))
    })
}

/// Returns the key of the check that is wrong, and the end of a sentence that says why.
fn problem_with_check(
    contract: &Contract,
    id: &str,
    check: &Check,
    earlier: &[&str],
) -> Option<(&'static str, String)> {
    Some(match &check.expect {
        _ if earlier.contains(&id) => ("", "has the same id as a built-in check".into()),
        _ if !contract.routes.contains_key(&check.category) => {
            ("category", format!("has the category `{}`, which is not in [routes]", check.category))
        }
        _ if let Some(need) = check.needs.iter().find(|it| !earlier.contains(&it.as_str())) => {
            ("needs", format!("needs `{need}`, which is not a check before it"))
        }
        _ if !check.examples.is_empty() && contract.player.is_none() => {
            ("examples", "has `examples`, which need a `player`".into())
        }
        None if contract.scripts.is_empty() => {
            ("expect", "has no `expect`, and there are no `scripts`".into())
        }
        Some(_) if contract.player.is_none() => {
            ("expect", "has an `expect`, which needs a `player`".into())
        }
        Some(it) if !contract.commands.contains_key(&it.of) => {
            ("expect", format!("tests the command `{}`, which is not in [commands]", it.of))
        }
        Some(it) if it.is.is_some() == it.above.is_some() => {
            ("expect", "must set exactly one of `is` and `above` in `expect`".into())
        }
        _ => return None,
    })
}

/// Returns the first mistake that would fail every program. A saved run is opened despite it.
pub fn why_unpassable(contract: &Contract) -> Option<Mistake> {
    for (id, check) in &contract.checks {
        let at = check.expect.as_ref().map_or("", |it| &it.at);
        if !at.is_empty() && !at.starts_with('/') {
            let message = format!("this is not a JSON pointer; write \"/{at}\"");
            return Some(Mistake::at(&["check", id, "expect", "at"], message));
        }
    }
    // The player's folder holds only the contract's files.
    let is_missing_script = |word: &&String| {
        word.ends_with(".py") && !word.contains('/') && !contract.files.contains_key(*word)
    };
    if let Some(name) = contract.player.iter().flatten().find(is_missing_script) {
        return Some(Mistake::at(&["player"], format!("{name} is not in [files]")));
    }
    let page = contract.files.keys().find(|name| name.ends_with(".html"))?;
    let loads_page = contract.scripts.iter().any(|script| script.contains("load("));
    (loads_page && !contract.files.contains_key("index.html")).then(|| {
        Mistake::at(&["files", page], "the checks load index.html, so the page must have that name")
    })
}

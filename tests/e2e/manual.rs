//! Tests that the docs agree with the product: their commands, example files and links work, and
//! the code follows the order of modules in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::test_env::*;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let all = files_in(&repository("docs")).into_iter().chain([repository("README.md")]);
    let pages = all.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Returns the text of every code block in the docs that is marked with this language.
fn examples(language: &str) -> Vec<String> {
    let blocks = |text: String| {
        let fenced = text.split("```").skip(1).step_by(2);
        Vec::from_iter(fenced.filter_map(|block| Some(block.strip_prefix(language)?.to_owned())))
    };
    pages().into_iter().flat_map(|(_, text)| blocks(text)).collect()
}

#[test]
fn every_command_in_the_docs_and_the_help_has_options_that_exist() {
    let env = TestEnv::new();
    let listing = env.run("--help").exits(0).stdout;
    let rows = listing.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let names =
        rows.filter(|row| !row.starts_with("   ")).filter_map(|row| row.split_whitespace().next());
    let mut texts = examples("sh\n");
    for name in names.filter(|&name| name != "help") {
        let help = env.run(&format!("{name} --help")).exits(0).stdout;
        let (_, example) =
            help.split_once("\nExample").unwrap_or_else(|| panic!("{name} has none"));
        assert_contains(example, &format!("aireversi-tour {name}"));
        assert_contains(
            &fs::read_to_string(repository("docs/commands.md")).unwrap(),
            &format!("`{name}"),
        );
        texts.push(example.to_owned());
    }
    let lines = texts.iter().flat_map(|text| text.lines());
    let commands =
        Vec::from_iter(lines.filter_map(|line| line.trim().strip_prefix("aireversi-tour ")));
    assert!(commands.len() > 50);
    for command in commands {
        // Options are read in order, so a wrong one is refused before `--help` is reached.
        env.run(&format!("{} --help", command.split(['#', '>', '&']).next().unwrap())).exits(0);
    }
}

#[test]
fn every_toml_example_is_valid_apart_from_naming_files_and_programs_that_are_missing() {
    // Examples with `contract` or `brief` are for the forge, the separate tool in which models
    // write programs.
    let files = Vec::from_iter(
        examples("toml\n")
            .into_iter()
            .filter(|it| !it.contains("contract =") && !it.contains("brief =")),
    );
    assert!(files.len() > 10);
    for text in files {
        let env = TestEnv::new();
        let (file, line) = match text.lines().find(|it| it.starts_with("players =")) {
            None => ("players/example.toml", "players"),
            Some(_) if text.contains("positions =") => ("t.toml", "probe t.toml --for 0s"),
            Some(_) => ("t.toml", "run t.toml --for 0s"),
        };
        env.write(file, &text);
        let result = env.run(line);
        let rows = result.stdout.split("\n random").next().unwrap().lines();
        let errors = result.stderr.lines().filter_map(|it| it.strip_prefix("error: "));
        for error in errors.chain(rows.filter_map(|row| Some(row.split_once("cannot play: ")?.1))) {
            assert!(
                error.starts_with("there is no ") || error.contains("not on the PATH"),
                "{error} in\n{text}"
            );
        }
    }
}

#[test]
fn the_bot_in_the_docs_plays_reversi_and_tetris() {
    let env = TestEnv::new();
    env.write("bot.py", &examples("python\n")[0]);
    for game in ["reversi", "tetris"].into_iter().filter(|_| has("python3")) {
        env.run(&format!("check bot.py --game {game} --move 30s")).exits(0);
    }
}

#[test]
fn every_link_leads_to_its_file_and_heading() {
    for (page, text) in pages() {
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_named = |heading: &str| {
                let is_kept = |c: char| c.is_alphanumeric() || " -".contains(c);
                heading
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(|c| !is_kept(c), "")
                    .replace(' ', "-")
                    == anchor
            };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|it| it.starts_with('#') && is_named(it))
            };
            let leads = link.starts_with("http")
                || (target.exists() && (anchor.is_empty() || has_heading()));
            assert!(leads, "{link} in {}", page.display());
        }
    }
}

#[test]
fn each_module_uses_only_those_listed_before_it_and_only_process_has_unix_code() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows =
        page.split("## The runner").nth(1).unwrap().lines().filter_map(|it| it.strip_prefix("| `"));
    let order = Vec::from_iter(rows.flat_map(|row| row.split("` |").next().unwrap().split("`, `")));
    let sources = files_in(&repository("runner"))
        .into_iter()
        .filter(|it| it.extension().is_some_and(|it| it == "rs"));
    for path in
        sources.filter(|it| !it.ends_with("runner/lib.rs") && !it.ends_with("runner/main.rs"))
    {
        let top = path.strip_prefix(repository("runner")).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        let code = fs::read_to_string(&path).unwrap();
        let rank = order
            .iter()
            .position(|&it| it == module)
            .unwrap_or_else(|| panic!("{module} is not listed"));
        for used in code
            .split("crate::")
            .skip(1)
            .filter_map(|it| it.split(|c: char| !c.is_alphabetic()).next())
        {
            assert!(order[..=rank].contains(&used), "{} uses {used}", path.display());
        }
        let has_unix_code =
            ["os::unix", "signal::unix", "rustix", "libc"].iter().any(|it| code.contains(it));
        assert!(module == "process" || !has_unix_code, "{}", path.display());
    }
}

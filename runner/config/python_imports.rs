//! Finds the modules that a Python script imports from its own folder.

use std::path::{Path, PathBuf};

/// Adds the files that the Python scripts in `files` import, directly or indirectly.
pub fn add_imported_files(files: &mut Vec<PathBuf>) {
    let is_python = |file: &&PathBuf| file.extension().is_some_and(|ending| ending == "py");
    let Some(root) = files.iter().find(is_python).map(|script| script.with_file_name("")) else {
        return;
    };
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        next += 1;
        let source = Some(&file).filter(is_python).and_then(|file| std::fs::read(file).ok());
        for module in imported_modules(&String::from_utf8_lossy(&source.unwrap_or_default())) {
            for found in module_files(&module, &file, &root) {
                files.extend(Some(found).filter(|found| !files.contains(found)));
            }
        }
    }
}

/// Returns every imported name that may be a module, keeping the leading dots of a relative import.
/// Extra names are harmless, because only files that exist are kept.
fn imported_modules(source: &str) -> Vec<String> {
    let lines = source
        .trim_start_matches('\u{feff}')
        .lines()
        .map(|line| line.split('#').next().unwrap_or(""));
    let code = Vec::from_iter(lines).join("\n").replace("\\\n", " ");
    let mut statements = code.split(['\n', ';', ':']);
    let mut modules = Vec::new();
    while let Some(first) = statements.next() {
        let mut statement = first.to_owned();
        // The names of a `from` import may run over several lines, within parentheses.
        while first.trim_start().starts_with("from ")
            && statement.contains('(')
            && !statement.contains(')')
            && let Some(more) = statements.next()
        {
            statement = statement + " " + more;
        }
        let words =
            Vec::from_iter(statement.split([' ', '\t', ',', '(', ')']).filter(|it| !it.is_empty()));
        match words[..] {
            ["import", ref names @ ..] => modules.extend(names.iter().map(|&name| name.to_owned())),
            ["from", package, "import", ref names @ ..] => {
                let dot = if package.ends_with('.') { "" } else { "." };
                modules.extend(names.iter().map(|name| format!("{package}{dot}{name}")));
            }
            _ => {}
        }
    }
    modules
}

/// Returns the files that importing a module runs: its own, and those of the packages above it.
fn module_files(module: &str, importer: &Path, root: &Path) -> Vec<PathBuf> {
    let name = module.trim_start_matches('.');
    let levels = module.len() - name.len();
    let start = if levels == 0 { Some(root) } else { importer.ancestors().nth(levels) };
    let Some(mut path) = start.map(Path::to_owned) else { return Vec::new() };
    let mut files = Vec::from_iter((levels > 0).then(|| path.join("__init__.py")));
    for part in
        name.split('.').take_while(|part| part.chars().all(|c| c.is_alphanumeric() || c == '_'))
    {
        path.push(part);
        files.extend([path.with_extension("py"), path.join("__init__.py")]);
    }
    files.retain(|file| file.is_file());
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_import_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        let sources = [
            (
                "bot.py",
                "import a.b as c; import os, \\\n d\nfrom e import (  # (\n f,\n g,\n)\nif x: import h",
            ),
            ("a/__init__.py", ""),
            ("a/b/__init__.py", "from ..up import value\r\nfrom . import near"),
            ("a/b/near.py", ""),
            ("a/up.py", ""),
            ("d.py", "# import unused"),
            ("e/f.py", ""),
            ("e/g.py", ""),
            ("h.py", ""),
            ("unused.py", ""),
        ];
        let paths = sources.map(|(name, _)| folder.path().join(name));
        for (path, (_, source)) in paths.iter().zip(sources) {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, source).unwrap();
        }
        let mut files = vec![paths[0].clone()];
        add_imported_files(&mut files);
        files.sort();
        let mut expected = paths[..paths.len() - 1].to_vec();
        expected.sort();
        assert_eq!(files, expected);
    }
}

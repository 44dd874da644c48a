//! Finds the files of the modules that a Python script imports.

use std::path::{Path, PathBuf};

/// Returns the files that `script` imports directly. `roots` are the folders that Python searches.
pub fn imported_files(source: &str, script: &Path, roots: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for module in imported_modules(source) {
        let name = module.trim_start_matches('.');
        // Leading dots mark a relative import. One dot means the script's own package, and each
        // further dot means the package above.
        let dots = module.len() - name.len();
        if dots == 0 {
            files.extend(roots.iter().flat_map(|root| module_files(name, root)));
        } else if let Some(package) = script.ancestors().nth(dots) {
            files.extend(Some(package.join("__init__.py")).filter(|file| file.is_file()));
            files.extend(module_files(name, package));
        }
    }
    files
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

/// Returns the files under `root` that Python runs when it imports the module `name`. They are the
/// module's own file, and the `__init__.py` of each package that contains the module.
pub fn module_files(name: &str, root: &Path) -> Vec<PathBuf> {
    let mut path = root.to_owned();
    let mut files = Vec::new();
    for part in
        name.split('.').take_while(|part| part.chars().all(|c| c.is_alphanumeric() || c == '_'))
    {
        path.push(part);
        files.extend([path.with_extension("py"), path.join("__init__.py")]);
    }
    files.retain(|file| file.is_file());
    files
}

//! Finds the files that make up a player, so that the runner can hash them and notice if the player
//! changes during a run.
//!
//! The search starts from the player's command and settings. It then looks inside the folders and
//! scripts that it has found, for further files. Scripts are only read as text, so the search can
//! miss a file, or include a file that the player never opens.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::program::on_path;
use super::python_imports::{imported_files, module_files};
use super::source::resolve;
use crate::plan::{folder_entries, is_code, is_env_file, is_interpreter, is_run_folder};
use crate::process::spawn_exclusively;

/// A player with more files and folders than this is refused, because each is checked after every
/// game.
const MAX_FILES: usize = 50_000;
/// A larger file of code is still part of the player, but its text is not searched for more files.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// A file of settings may name further files, so it is searched like a script.
const SETTINGS_EXTENSIONS: [&str; 4] = ["json", "toml", "yaml", "yml"];

/// The file names that a script mentions are looked up in at most this many folders.
const MAX_FOLDERS_PER_SCRIPT: usize = 16;

/// A file in one of these folders belongs to the operating system. It is not counted as part of the
/// player when an argument or a script names it.
const SYSTEM_FOLDERS: [&str; 7] = ["/bin", "/usr/bin", "/dev", "/etc", "/proc", "/sys", "/sbin"];

/// Words that can come before the program's name in a shell command, as in `exec ./engine`.
const COMMAND_PREFIXES: [&str; 7] = ["exec", "env", "nice", "nohup", "then", "else", "do"];

#[derive(Debug, thiserror::Error)]
#[error("with {}, this player has more than {MAX_FILES} files to check for changes", .0.display())]
pub struct TooManyFiles(PathBuf);

/// The state of the search for one player's files. Call `add_setting` and `add_command` to give it
/// starting points, and then call `finish`.
pub struct PlayerFileSearch<'a> {
    /// The player's working folder.
    cwd: &'a Path,
    /// Whether the player runs outside the sandbox.
    is_trusted: bool,
    /// The folders that Python searches for modules.
    python_path: Vec<PathBuf>,
    found: BTreeSet<PathBuf>,
    /// The files and folders whose contents have not been searched yet.
    unread: VecDeque<PathBuf>,
}

impl<'a> PlayerFileSearch<'a> {
    pub fn new(cwd: &'a Path, is_trusted: bool) -> Self {
        Self {
            cwd,
            is_trusted,
            python_path: Vec::new(),
            found: BTreeSet::new(),
            unread: VecDeque::new(),
        }
    }

    /// Adds the command's program and the files that its arguments name. The argument after a `-c`,
    /// as in `sh -c "./engine net.bin"`, is also searched as a script, in shell and in Python.
    pub fn add_command(&mut self, words: &[String]) {
        self.add(words[0].clone().into());
        self.add_arguments(&Vec::from_iter(words.iter().map(String::as_str)), &[self.cwd.into()]);
        for pair in words.windows(2).filter(|pair| pair[0] == "-c") {
            self.add_shell_script(&pair[1], self.cwd);
            // The made-up file name makes the text count as Python code in the working folder.
            self.add_script(&self.cwd.join("-c.py"), &pair[1]);
        }
    }

    /// Adds the files that the value of an option or of an environment variable names.
    ///
    /// A list of folders to search, such as `PATH=a:b`, is not added. The folders of `PYTHONPATH`
    /// are only remembered as places in which to look for imported modules.
    pub fn add_setting(&mut self, name: &str, value: &str) {
        if name == "PYTHONPATH" {
            self.python_path.extend(value.split(':').map(|folder| resolve(self.cwd, folder)));
        } else if !name.ends_with("PATH") || !value.contains(':') {
            self.add_arguments(&[value], &[self.cwd.into()]);
        }
    }

    /// Searches the folders and scripts that were added for further files, and returns all the
    /// files and folders that were found. `is_declared_output` says whether the player writes to a
    /// path, and such a folder is not entered.
    pub fn finish(
        mut self,
        is_declared_output: impl Fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>, TooManyFiles> {
        while let Some(path) = self.unread.pop_front() {
            let is_small = path.metadata().is_ok_and(|it| it.len() <= MAX_SCRIPT_BYTES);
            let is_settings = path
                .extension()
                .is_some_and(|it| SETTINGS_EXTENSIONS.iter().any(|known| it == *known));
            if path.is_dir() && !is_declared_output(&path) {
                folder_entries(&path).into_iter().flatten().for_each(|entry| self.add(entry));
            } else if is_small && (is_settings || is_code(&path)) {
                self.add_script(&path, &std::fs::read_to_string(&path).unwrap_or_default());
            }
            if self.found.len() > MAX_FILES {
                return Err(TooManyFiles(path));
            }
        }
        Ok(self.found.into_iter().collect())
    }

    fn add(&mut self, path: PathBuf) {
        if self.is_part_of_player(&path) && self.found.insert(path.clone()) {
            self.unread.push_back(path);
        }
    }

    fn is_part_of_player(&self, path: &Path) -> bool {
        let Ok(real_path) = path.canonicalize() else { return false };
        // The working folder and the folders above it are left out, because they hold much more
        // than this player.
        let contains_cwd = self.cwd.starts_with(&real_path);
        // The temporary folder and hidden folders such as `~/.cache` are left out too, because all
        // programs share them.
        let name = real_path.file_name().unwrap_or_default().to_string_lossy();
        let is_shared = name == "tmp" || name.starts_with('.');
        let is_own = path.is_file() || (path.is_dir() && !contains_cwd && !is_shared);
        // A player in the sandbox cannot read data outside its working folder, so such data cannot
        // affect how it plays.
        let is_reachable = self.is_trusted || real_path.starts_with(self.cwd) || is_code(path);
        // The runner itself writes the files in a run folder, where it saves a tournament's games.
        let is_in_run_folder = path.ancestors().take(2).any(is_run_folder);
        is_own
            && is_reachable
            && !is_env_file(&real_path)
            && !is_in_run_folder
            && !is_interpreter(path)
    }

    /// Adds the paths in a command's words, also in forms such as `--net=PATH` and `a.jar:b.jar`. A
    /// relative path is tried in each of `folders`.
    fn add_arguments(&mut self, words: &[&str], folders: &[PathBuf]) {
        for (index, word) in words.iter().enumerate() {
            if index > 0 && words[index - 1] == "-m" {
                self.add_python_module(&words[..index], word, folders);
            }
            let after_short_flag = word.strip_prefix('-').and_then(|rest| rest.get(1..));
            let after_short_flag = after_short_flag.filter(|rest| rest.contains('.'));
            for part in word
                .split(['=', ':', ','])
                .chain([*word])
                .chain(after_short_flag)
                .filter(|it| !it.is_empty())
            {
                let paths = folders.iter().map(|folder| resolve(folder, part));
                paths.filter(|path| !is_system_file(path)).for_each(|path| self.add(path));
            }
        }
    }

    /// Adds the files of the module in `python -m MODULE`. `command` holds the words up to `-m`.
    /// Nothing is added if none of those words names Python.
    fn add_python_module(&mut self, command: &[&str], module: &str, folders: &[PathBuf]) {
        let is_python =
            |word: &&&str| word.rsplit('/').next().is_some_and(|it| it.starts_with("python"));
        let Some(python) = command.iter().rfind(is_python) else { return };
        let package = module.split('.').next().unwrap_or(module);
        let has_module = |root: &&PathBuf| {
            root.join(package).is_dir() || root.join(package).with_extension("py").is_file()
        };
        let local = folders.iter().chain(&self.python_path).find(has_module).cloned();
        if let Some(root) = local.or_else(|| self.installed_root(python, package)) {
            module_files(module, &root).into_iter().for_each(|file| self.add(file));
            self.add(root.join(package));
            self.python_path.push(root);
        }
    }

    /// Asks Python for the folder that holds an installed module, such as `site-packages`. This
    /// does not run the module. Returns `None` for a sandboxed player, without starting Python.
    fn installed_root(&self, python: &str, module: &str) -> Option<PathBuf> {
        let script =
            "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)";
        let mut command =
            Command::new(on_path(python).unwrap_or_else(|| resolve(self.cwd, python)));
        // In the root folder, Python cannot import a file of the player by accident.
        command.current_dir("/").args(["-c", script, module]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let python = self.is_trusted.then(|| spawn_exclusively(|| command.spawn()))?;
        let output = python.and_then(Child::wait_with_output).ok()?;
        let origin = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim_end());
        // `origin` is `ROOT/module/__init__.py` for a package, and `ROOT/module.py` otherwise.
        let levels = if origin.ends_with("__init__.py") { 2 } else { 1 };
        origin.ancestors().nth(levels).filter(|root| root.is_absolute()).map(Path::to_owned)
    }

    /// Adds the files that a script refers to. `text` is the script's source code.
    fn add_script(&mut self, script: &Path, text: &str) {
        let folder = script.with_file_name("");
        let interpreter = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or("");
        let has_extension = |wanted| script.extension().is_some_and(|found| found == wanted);
        if has_extension("sh") || interpreter.split(' ').any(|word| word.ends_with("sh")) {
            return self.add_shell_script(text, &folder);
        }
        // A script often builds a path from several strings, as in `root / "data" / "net.bin"`. So
        // every string that names a folder is a place to look for the files that the others name.
        let is_comment =
            |line: &str| ["#", "//"].iter().any(|it| line.trim_start().starts_with(it));
        let code = text.lines().filter(|line| !is_comment(line));
        let quoted = code.flat_map(|line| line.split(['"', '\'']).skip(1));
        let strings = BTreeSet::from_iter(quoted.filter(|it| it.contains(char::is_alphabetic)));
        let mut folders = vec![folder.clone(), self.cwd.to_owned()];
        let mut next = 0;
        while let Some(parent) =
            folders.get(next).filter(|_| next < MAX_FOLDERS_PER_SCRIPT).cloned()
        {
            next += 1;
            for path in
                strings.iter().map(|name| resolve(&parent, name)).filter(|it| !is_system_file(it))
            {
                if path.is_file() && path.extension().is_some() {
                    self.add(path);
                } else if path.is_dir() && !folders.contains(&path) {
                    folders.push(path);
                }
            }
        }
        if has_extension("py") || interpreter.contains("python") {
            // Python looks for modules in the folder of the main script. A file inside a package,
            // which has an `__init__.py`, is taken not to be the main script.
            if !folder.join("__init__.py").exists() && !self.python_path.contains(&folder) {
                self.python_path.push(folder);
            }
            if text.contains("sys.path") {
                self.python_path.extend(folders);
            }
            imported_files(text, script, &self.python_path).into_iter().for_each(|it| self.add(it));
        }
    }

    /// Adds the programs that a shell script starts, and the files that it names. The script is not
    /// run, so a variable in front of a path is taken to be the script's folder or the working
    /// folder.
    fn add_shell_script(&mut self, text: &str, script_folder: &Path) {
        let mut folders = vec![self.cwd.to_owned(), script_folder.to_owned()];
        let text = text.replace("\\\n", " ").replace("${HOME}", "~").replace("$HOME/", "~/");
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for command in lines.flat_map(|line| line.split([';', '&', '|'])) {
            let words = shlex::split(command).unwrap_or_default();
            let words = Vec::from_iter(words.iter().map(|word| without_variables(word)));
            let is_prefix = |word: &&&str| COMMAND_PREFIXES.contains(word) || word.contains('=');
            match words.iter().find(|word| !is_prefix(word)) {
                Some(&"cd") => {
                    let target = words.last().expect("there is a word");
                    folders.extend([self.cwd, script_folder].map(|folder| resolve(folder, target)));
                    continue;
                }
                Some(program) => on_path(program)
                    .filter(|it| !is_system_file(it))
                    .into_iter()
                    .for_each(|it| self.add(it)),
                None => {}
            }
            // Words that name a folder by its absolute path, such as /tmp, are left out, because
            // such a folder is seldom part of the player.
            let is_shared = |word: &&str| {
                word.split(['=', ':']).any(|it| it.starts_with('/') && Path::new(it).is_dir())
            };
            self.add_arguments(
                &Vec::from_iter(words.into_iter().filter(|it| !is_shared(it))),
                &folders,
            );
        }
    }
}

fn is_system_file(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// Returns the part of a shell word after its last variable or command substitution, as a relative
/// path. For `$(dirname $0)/bin/engine`, that is `bin/engine`.
fn without_variables(word: &str) -> &str {
    match word.rfind(['$', ')', '}', '`']) {
        Some(at) => word[at..].split_once('/').map_or("", |(_, rest)| rest),
        None => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Creates the files, and asserts that the command leads to all of them and to no other file.
    #[track_caller]
    fn assert_finds(command: &str, files: &[(&str, &str)]) {
        let folder = tempfile::tempdir().unwrap();
        let cwd = folder.path().canonicalize().unwrap();
        for (name, text) in files.iter().chain(&[("unused.py", ""), ("notes.txt", "")]) {
            std::fs::create_dir_all(cwd.join(name).parent().unwrap()).unwrap();
            std::fs::write(cwd.join(name), text).unwrap();
        }
        let mut search = PlayerFileSearch::new(&cwd, false);
        search.add_command(&shlex::split(command).unwrap());
        let mut found = search.finish(|_| false).unwrap();
        found.retain(|path| path.is_file());
        found.sort();
        let mut expected = Vec::from_iter(files.iter().map(|(name, _)| cwd.join(name)));
        expected.sort();
        assert_eq!(found, expected);
    }

    #[test]
    fn files_are_found_in_every_form_of_argument() {
        let names = ["bot.js", "net.bin", "a.jar", "b.jar", "nets/old/1.bin"];
        assert_finds(
            "node bot.js --weights=net.bin -cp a.jar:b.jar nets .",
            &names.map(|it| (it, "")),
        );
    }

    #[test]
    fn files_are_found_through_every_form_of_python_import() {
        let bot =
            "import a.b as c; import os, \\\n d\nfrom e import (  # (\n f,\n g,\n)\nif x: import h";
        assert_finds(
            "python3 bot.py",
            &[
                ("bot.py", bot),
                ("a/__init__.py", ""),
                ("a/b/__init__.py", "from ..up import value\r\nfrom . import near"),
                ("a/b/near.py", ""),
                ("a/up.py", ""),
                ("d.py", "# import unused"),
                ("e/f.py", ""),
                ("e/g.py", ""),
                ("h.py", "weights = load(open('data/weights.json'))"),
                ("data/weights.json", ""),
            ],
        );
    }

    #[test]
    fn paths_that_are_built_from_several_strings_or_named_in_settings_are_found() {
        let bot =
            "sys.path.insert(0, join(here, 'lib'))\nimport ev\nopen(here / 'data' / 'cfg.json')";
        let files = [
            ("bot.py", bot),
            ("lib/ev.py", ""),
            ("data/cfg.json", r#"{"net": "a.bin"}"#),
            ("data/a.bin", ""),
            ("b.bin", ""),
        ];
        assert_finds("python3 -c 'import bot' -wb.bin", &files);
    }

    #[test]
    fn the_files_of_a_python_module_or_package_are_found() {
        assert_finds("python3 -m bot", &[("bot.py", "import helper"), ("helper.py", "")]);
        let package = [
            ("bot/__init__.py", ""),
            ("bot/__main__.py", "import helper"),
            ("bot/net", ""),
            ("helper.py", ""),
        ];
        assert_finds("python3 -m bot", &package);
        assert_finds("python3 bot", &[("bot/__main__.py", "import helper"), ("bot/helper.py", "")]);
    }

    #[test]
    fn the_programs_and_files_that_a_shell_script_names_are_found() {
        let script = r#"# notes.txt
            "$(dirname "$0")/first" --net "${DIR}/net.bin" 2>/dev/null
            cd engines && LEVEL=3 exec ./second /tmp"#;
        let files = [
            ("bin/run.sh", script),
            ("bin/first", ""),
            ("bin/net.bin", ""),
            ("engines/second", ""),
        ];
        assert_finds("sh bin/run.sh", &files);
        assert_finds("sh -c 'exec python3 -m bot net.bin'", &[("bot.py", ""), ("net.bin", "")]);
    }
}

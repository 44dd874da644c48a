//! Replaces functions in a Python or JavaScript file by name. A small model can write a function
//! again far more reliably than it can quote the text to search for.
//!
//! A function is found by its indentation, without parsing the language, so that this also works in a
//! file with a syntax error. The syntax of the result is checked afterwards.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::ReplyError;
use crate::replies::clean;

static FIRST_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(?:async\s+)?(?:def|function\*?)\s+([\w$]+)\s*\(")
        .expect("the pattern is valid")
});

struct Function<'a> {
    name: &'a str,
    lines: Range<usize>,
}

/// Returns the names of the functions in a file that are not inside another function.
pub fn names<'a>(file: &str, code: &'a str) -> Vec<&'a str> {
    let has_functions = file.ends_with(".py") || file.ends_with(".js");
    let functions = find(&Vec::from_iter(code.lines().filter(|_| has_functions)));
    functions.into_iter().map(|function| function.name).collect()
}

/// Returns `code` with each function that `new_code` defines in place of the one with its name. A
/// function with a new name is put before the first that is replaced. Other text is ignored.
pub fn replace(file: &str, code: &str, new_code: &str) -> Result<String, ReplyError> {
    let lines = Vec::from_iter(code.lines());
    let new_lines = Vec::from_iter(new_code.lines());
    let old = find(&lines);
    let mut new = find(&new_lines);
    // A model may quote a function before it corrects it, so the last of each name counts.
    new.reverse();
    let mut seen = std::collections::HashSet::new();
    new.retain(|function| seen.insert(function.name));
    let (changed, mut added): (Vec<_>, Vec<_>) =
        new.iter().rev().partition(|function| old.iter().any(|it| it.name == function.name));
    let mut text = String::new();
    let mut copied = 0;
    for function in &old {
        let Some(&replacement) = changed.iter().find(|it| it.name == function.name) else {
            continue;
        };
        if old.iter().filter(|it| it.name == function.name).count() > 1 {
            return Err(ReplyError::AmbiguousFunction {
                file: file.to_owned(),
                name: function.name.to_owned(),
            });
        }
        text.extend(lines[copied..function.lines.start].iter().map(|line| format!("{line}\n")));
        let indent = indentation(lines[function.lines.start]);
        let written = added
            .drain(..)
            .chain([replacement])
            .map(|it| indented(&new_lines[it.lines.clone()], indent));
        text += &Vec::from_iter(written).join("\n");
        copied = function.lines.end;
    }
    if changed.is_empty() {
        return Err(ReplyError::NoFunction {
            file: file.to_owned(),
            names: names(file, code).join(", "),
        });
    }
    text.extend(lines[copied..].iter().map(|line| format!("{line}\n")));
    clean(&text).ok_or(ReplyError::InvalidFile)
}

fn find<'a>(lines: &[&'a str]) -> Vec<Function<'a>> {
    let mut functions = Vec::new();
    let mut at = 0;
    while let Some(first) = lines.get(at) {
        let start = at;
        at += 1;
        let Some(name) = FIRST_LINE.captures(first).and_then(|found| found.get(1)) else {
            continue;
        };
        let depth = indentation(first).len();
        for (index, line) in
            lines.iter().enumerate().skip(at).filter(|(_, it)| !it.trim().is_empty())
        {
            // A bracket at the function's own depth belongs to its parameters or its body.
            let own_depth = indentation(line).len();
            if own_depth < depth
                || (own_depth == depth && !line.trim_start().starts_with([')', '{', '}']))
            {
                break;
            }
            at = index + 1;
        }
        functions.push(Function { name: name.as_str(), lines: start..at });
    }
    functions
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Returns the lines with the indentation of the first one changed to `indent`.
fn indented(lines: &[&str], indent: &str) -> String {
    let own = indentation(lines[0]);
    let moved = |line: &&str| match line.strip_prefix(own).filter(|it| !it.trim().is_empty()) {
        Some(rest) => format!("{indent}{rest}\n"),
        None => format!("{line}\n"),
    };
    lines.iter().map(moved).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_is_replaced_at_its_own_depth_and_a_new_function_comes_before_it() {
        let code = "class A:\n    def f(\n        self,\n    ):\n        a\n\n        b\n\n    def g(self):\n        c\nrun()\n";
        let new = "import os\ndef f(self):\n    old\ndef h():\n    d\ndef f(self):\n    new\n";
        assert_eq!(
            replace("a.py", code, new).unwrap(),
            "class A:\n    def h():\n        d\n\n    def f(self):\n        new\n\n    def g(self):\n        c\nrun()\n"
        );
    }

    #[test]
    fn a_function_of_javascript_ends_at_its_closing_brace() {
        let code = "(() => {\n  function f() {\n    function inner() {}\n  }\n  function g() { a; }\n})();\n";
        assert_eq!(names("a.js", code), ["f", "g"]);
        assert_eq!(
            replace("a.js", code, "async function g() {\n  b;\n}\ng();").unwrap(),
            "(() => {\n  function f() {\n    function inner() {}\n  }\n  async function g() {\n    b;\n  }\n})();\n"
        );
    }

    #[test]
    fn an_unknown_or_repeated_name_is_refused() {
        let error = |code, new| replace("a.py", code, new).unwrap_err().to_string();
        assert!(error("def f(): a\ndef g(): b", "def h(): c").ends_with("which are: f, g"));
        assert!(
            error("def f(): a\ndef f(): b", "def f(): c").contains("several functions named f")
        );
    }
}

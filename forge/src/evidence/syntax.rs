//! Checks the syntax of the files that a model wrote, without running them.

use std::process::Stdio;

use aireversi_tour::toolkit::Diagnostic;
use regex_lite::Regex;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::Checker;

const COMPILE_PYTHON: &str = "\
import sys
try: compile(sys.stdin.buffer.read(), '<file>', 'exec')
except SyntaxError as error:
    line = (error.text or '').strip()[:160]
    print(f'line {error.lineno}: {error.msg}' + (f', in the line `{line}`' if line else ''))
except Exception as error: print(repr(error))";

impl Checker<'_> {
    /// Returns the file's syntax error, or `None` if the file is valid or its type is unknown.
    pub async fn syntax_error(&mut self, name: &str, code: &str) -> anyhow::Result<Option<String>> {
        let error = match name.rsplit('.').next() {
            Some("py") => python(code).await?,
            Some("js") => self.browser().await?.syntax_error(code).await?,
            Some("css") => css(code),
            Some("html") => html(code),
            _ => None,
        };
        Ok(error.map(|error| format!("{name} has a syntax error: {error}")))
    }
}

async fn python(code: &str) -> anyhow::Result<Option<String>> {
    let mut command = Command::new("python3");
    command
        .args(["-I", "-X", "utf8", "-W", "ignore", "-c", COMPILE_PYTHON])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let missing =
        |error| Diagnostic::new(format!("cannot run python3: {error}")).fix("install Python 3");
    let mut child = command.kill_on_drop(true).spawn().map_err(missing)?;
    child.stdin.take().expect("it is piped").write_all(code.as_bytes()).await?;
    let output = child.wait_with_output().await?;
    let message = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    Ok(if output.status.success() {
        Some(message).filter(|it| !it.is_empty())
    } else {
        Some(format!("Python ended ({})", output.status))
    })
}

/// Checks that the text has a tag, so that a model's prose is not taken for a page, and that the tags
/// which must be closed are balanced.
fn html(code: &str) -> Option<String> {
    let code = code.to_lowercase();
    if !Regex::new("<[a-z!]").expect("the pattern is valid").is_match(&code) {
        return Some("it has no HTML tag".to_owned());
    }
    unbalanced(
        &code,
        [("<!--", "-->"), ("<script", "</script"), ("<style", "</style"), ("<body", "</body")],
    )
}

/// Checks that CSS delimiters are balanced. Delimiters inside a comment, a string or a URL, or
/// after a backslash, are ignored.
fn css(code: &str) -> Option<String> {
    let literal = r#"(?s)/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|url\([^"')]*\)|\\."#;
    let code = Regex::new(literal).expect("the pattern is valid").replace_all(code, " ");
    unbalanced(&code, [("/*", "*/"), ("{", "}")])
}

/// Reports the first pair of delimiters whose counts differ. Browsers accept any CSS and HTML, so a
/// parser would find nothing, but a bad edit or a truncated reply usually unbalances a pair.
fn unbalanced<const N: usize>(code: &str, pairs: [(&str, &str); N]) -> Option<String> {
    pairs.into_iter().find_map(|(open, close)| {
        let opened = code.matches(open).count();
        let closed = code.matches(close).count();
        (opened != closed)
            .then(|| format!("it has {opened} of `{open}`, and {closed} of `{close}`"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn css_delimiters_must_be_balanced_except_in_strings_comments_urls_and_escapes() {
        assert_eq!(
            css(r#"a { content: "{\" /*" '}}'; background: url(x{.png) } /* { " */ .b\{ {}"#),
            None
        );
        assert!(css(r#"a { content: "}""#).is_some() && css("a {} /* cut").is_some());
    }
}
